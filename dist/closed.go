package dist

import (
	"cmp"
	"math"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/special"
)

// Uniform is the uniform law from low to high.
func Uniform(low, high float64) (Law, error) { return checked(uniform{low, high}, interval(low, high)) }

type uniform struct{ low, high float64 }

func (l uniform) CDF(x float64) float64           { return num.Clamp((x-l.low)/(l.high-l.low), 0, 1) }
func (l uniform) Survival(x float64) float64      { return num.Clamp((l.high-x)/(l.high-l.low), 0, 1) }
func (l uniform) Quantile(p float64) float64      { return min(l.low+p*(l.high-l.low), l.high) }
func (l uniform) UpperQuantile(q float64) float64 { return max(l.high-q*(l.high-l.low), l.low) }

// Normal is the normal law.
func Normal(mean, sd float64) (Law, error) {
	return checked(normal{mean, sd}, finite("mean", mean), positive("sd", sd))
}

type normal struct{ mean, sd float64 }

func (l normal) CDF(x float64) float64           { return special.NormalCDF((x - l.mean) / l.sd) }
func (l normal) Survival(x float64) float64      { return special.NormalCDF((l.mean - x) / l.sd) }
func (l normal) Quantile(p float64) float64      { return l.fromNormal(special.NormalQuantile(p)) }
func (l normal) UpperQuantile(q float64) float64 { return l.fromNormal(-special.NormalQuantile(q)) }
func (l normal) fromNormal(z float64) float64    { return l.mean + l.sd*z }

// LogUniform is the law from low to high whose logarithm is uniform.
func LogUniform(low, high float64) (Law, error) {
	return checked(exponentiated{uniform{math.Log(low), math.Log(high)}, low, high}, positive("min", low), interval(low, high))
}

// LogNormal is the lognormal law with the given mean and standard deviation of the value itself.
func LogNormal(mean, sd float64) (Law, error) {
	variance := math.Log1p((sd / mean) * (sd / mean))
	if err := cmp.Or(positive("mean", mean), positive("sd", sd), positive("sd", variance)); err != nil {
		return nil, err
	}
	return LogNormalOfLog(math.Log(mean)-variance/2, math.Sqrt(variance))
}

// LogNormalOfLog is the lognormal law with the given mean and standard deviation of the natural logarithm.
func LogNormalOfLog(logMean, logSD float64) (Law, error) {
	law := exponentiated{normal{logMean, logSD}, 0, math.Inf(1)}
	return checked(law, finite("log_mean", logMean), positive("log_sd", logSD))
}

// exponentiated is the law of exp(Y). It keeps its ends, which exp(ln x) can miss by rounding.
type exponentiated struct {
	log       Law
	low, high float64
}

func (l exponentiated) CDF(x float64) float64        { return l.log.CDF(math.Log(max(x, 0))) }
func (l exponentiated) Survival(x float64) float64   { return l.log.Survival(math.Log(max(x, 0))) }
func (l exponentiated) fromNormal(z float64) float64 { return l.exp(FromNormal(l.log, z)) }
func (l exponentiated) exp(y float64) float64        { return num.Clamp(math.Exp(y), l.low, l.high) }

func (l exponentiated) Quantile(p float64) float64 {
	if p == 0 {
		return l.low
	}
	return l.exp(l.log.Quantile(p))
}

func (l exponentiated) UpperQuantile(q float64) float64 {
	if q == 0 {
		return l.high
	}
	return l.exp(l.log.UpperQuantile(q))
}

// Triangular is the law whose density rises from low to mode and falls to high.
func Triangular(low, mode, high float64) (Law, error) {
	var outside error
	if !(low <= mode && mode <= high) {
		outside = impossible("mode", "must lie from min to max, but %v is outside %v to %v", mode, low, high)
	}
	return checked(triangular{low, mode, high}, interval(low, high), outside)
}

type triangular struct{ low, mode, high float64 }

func (l triangular) CDF(x float64) float64 {
	width := l.high - l.low
	switch {
	case x <= l.low:
		return 0
	case x >= l.high:
		return 1
	case x <= l.mode:
		return (x - l.low) / width * ((x - l.low) / (l.mode - l.low))
	}
	return (l.mode-l.low)/width + (x-l.mode)/width*(1+(l.high-x)/(l.high-l.mode))
}

func (l triangular) Quantile(p float64) float64 {
	width := l.high - l.low
	rising := (l.mode - l.low) / width
	if p <= rising {
		return min(l.low+width*math.Sqrt(p*rising), l.high)
	}
	return max(l.high-width*math.Sqrt((1-p)*(1-rising)), l.low)
}

func (l triangular) Survival(x float64) float64      { return l.mirrored().CDF(-x) }
func (l triangular) UpperQuantile(q float64) float64 { return -l.mirrored().Quantile(q) }
func (l triangular) mirrored() triangular            { return triangular{-l.high, -l.mode, -l.low} }

// Exponential is the exponential law from 0 with the given mean.
func Exponential(mean float64) (Law, error) { return checked(weibull{1, mean}, positive("mean", mean)) }

// Weibull is the law with survival function exp(−(x/scale)^shape).
func Weibull(shape, scale float64) (Law, error) {
	return checked(weibull{shape, scale}, positive("shape", shape), positive("scale", scale))
}

type weibull struct{ shape, scale float64 }

func (l weibull) CDF(x float64) float64           { return -math.Expm1(-l.hazard(x)) }
func (l weibull) Survival(x float64) float64      { return math.Exp(-l.hazard(x)) }
func (l weibull) Quantile(p float64) float64      { return l.at(-math.Log1p(-p)) }
func (l weibull) UpperQuantile(q float64) float64 { return l.at(-math.Log(q)) }
func (l weibull) hazard(x float64) float64        { return math.Pow(max(x, 0)/l.scale, l.shape) }

// at takes half the time of math.Pow.
func (l weibull) at(hazard float64) float64 {
	if l.shape == 1 {
		return l.scale * hazard
	}
	return l.scale * math.Exp(math.Log(hazard)/l.shape)
}

// Pareto is the law from scale up with survival function (x/scale)^−shape.
func Pareto(shape, scale float64) (Law, error) {
	law := exponentiated{shifted{weibull{1, 1 / shape}, math.Log(scale)}, scale, math.Inf(1)}
	return checked(law, positive("shape", shape), positive("scale", scale))
}

// Gumbel is the law of maxima with distribution function exp(−exp(−(x − location)/scale)).
func Gumbel(location, scale float64) (Law, error) { return GEV(location, scale, 0) }

// GEV is the generalised extreme-value law. A positive shape gives a heavy
// upper tail and a negative one a bounded tail; SciPy's c has the other sign.
func GEV(location, scale, shape float64) (Law, error) {
	return checked(gev{location, scale, shape}, finite("location", location), positive("scale", scale), finite("shape", shape))
}

type gev struct{ location, scale, shape float64 }

func (l gev) CDF(x float64) float64           { return math.Exp(-l.rate(x)) }
func (l gev) Survival(x float64) float64      { return -math.Expm1(-l.rate(x)) }
func (l gev) Quantile(p float64) float64      { return l.at(-math.Log(p)) }
func (l gev) UpperQuantile(q float64) float64 { return l.at(-math.Log1p(-q)) }

// rate is the expected number of exceedances of x.
func (l gev) rate(x float64) float64 {
	z := (x - l.location) / l.scale
	if l.shape != 0 {
		z = math.Log1p(max(l.shape*z, -1)) / l.shape
	}
	return math.Exp(-z)
}

func (l gev) at(rate float64) float64 {
	z := -math.Log(rate)
	if l.shape != 0 {
		z = math.Expm1(l.shape*z) / l.shape
	}
	return l.location + l.scale*z
}
