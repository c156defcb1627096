package tail

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"example.com/sonde/internal/num"
	"example.com/sonde/kriging"
	"example.com/sonde/study"
)

// A noise is the law of a run's output around the model's mean: a sinh-arcsinh
// law, which can be skewed and light or heavy in the tails, whose deviation is
// log-linear in features of the point. The nil noise is none.
type noise struct {
	// unit is the deviation that the kriging model found.
	unit float64
	// columns standardise the model's inputs, and last its mean.
	columns []column
	// theta holds the skew, the logarithm of the tails' lightness, and a coefficient for each feature.
	theta []float64
	// root is the Cholesky factor of theta's posterior precision.
	root *mat.TriDense
}

type column struct{ low, high, centre, sd float64 }

const shapeParameters = 2

// features are 1, and each column with its rounded absolute value. They stay constant beyond the runs.
func (n *noise) features(dst, x []float64, mean float64) []float64 {
	dst = append(dst[:0], 1)
	for k, c := range n.columns {
		value := mean
		if k < len(x) {
			value = x[k]
		}
		u := (min(max(value, c.low), c.high) - c.centre) / c.sd
		dst = append(dst, u, (math.Sqrt(u*u+0.25)-1)*1.5)
	}
	return dst
}

// A shape is a sinh-arcsinh law, brought to mean 0 and variance 1.
type shape struct{ skew, lightness, mean, sd float64 }

func newShape(theta []float64) shape {
	s := shape{skew: theta[0], lightness: math.Exp(theta[1]), sd: 1}
	nodes, weights := hermiteRule()
	values := make([]float64, len(nodes))
	for k, z := range nodes {
		values[k] = s.at(z)
	}
	s.mean, s.sd = stat.PopMeanStdDev(values, weights)
	return s
}

// at is the quantile at the normal score z.
func (s shape) at(z float64) float64 {
	return (math.Sinh((math.Asinh(z)+s.skew)/s.lightness) - s.mean) / s.sd
}

func (s shape) logDensity(e float64) float64 {
	u := s.mean + s.sd*e
	z := math.Sinh(s.lightness*math.Asinh(u) - s.skew)
	return math.Log(s.sd*s.lightness*math.Sqrt((1+z*z)/(1+u*u))) - z*z/2
}

// add adds to each value the noise, under the parameters theta, of a run at x
// whose mean is given and whose normal score is score(j).
func (n *noise) add(values, theta []float64, x [][]float64, mean []float64, score func(j int) float64) {
	if n == nil {
		return
	}
	s := newShape(theta)
	var features []float64
	for j := range values {
		features = n.features(features, x[j], mean[j])
		values[j] += n.unit * math.Exp(floats.Dot(features, theta[shapeParameters:])) * s.at(score(j))
	}
}

// likeliest returns the parameters that fit the runs best.
func (n *noise) likeliest() []float64 {
	if n == nil {
		return nil
	}
	return n.theta
}

// draw returns parameters that the runs do not rule out.
func (n *noise) draw(random *rand.Rand) []float64 {
	if n == nil {
		return nil
	}
	theta := make([]float64, len(n.theta))
	for k := range theta {
		theta[k] = random.NormFloat64()
	}
	step := mat.NewVecDense(len(theta), theta)
	_ = step.SolveVec(n.root, step) // The prior keeps the factor regular.
	floats.Add(theta, n.theta)
	return theta
}

// fitNoise learns the noise from the model's leave-one-out errors. How much its
// deviation may vary is chosen by Laplace's approximation of the evidence.
func fitNoise(ctx context.Context, model *kriging.Model) (*noise, error) {
	if study.NoiseShare(model) == 0 {
		return nil, nil
	}
	x, y := model.Runs()
	mean, variance, err := model.CrossValidate(ctx, nil)
	if err != nil {
		return nil, err
	}
	n := &noise{unit: math.Sqrt(model.Noise())}
	for k := range model.Dim() + 1 {
		values := slices.Clone(mean)
		for i := 0; k < model.Dim() && i < len(x); i++ {
			values[i] = x[i][k]
		}
		centre, sd := stat.PopMeanStdDev(values, nil)
		if sd = max(sd, 0.25); k == model.Dim() {
			// Where the response is flat, a leave-one-out mean mirrors its run's own noise, and must count for little.
			sd = math.Hypot(stat.PopStdDev(values, nil), n.unit)
		}
		n.columns = append(n.columns, column{floats.Min(values), floats.Max(values), centre, sd})
	}
	misses := make([]miss, len(y))
	for i := range misses {
		misses[i] = miss{(y[i] - mean[i]) / n.unit, max(variance[i]/model.Noise()-1, 0), n.features(nil, x[i], mean[i])}
	}
	best := math.Inf(-1)
	for _, variation := range []float64{0.1, 0.3, 0.8} {
		prior := num.Filled(shapeParameters+len(misses[0].features), variation/math.Sqrt(float64(2*len(n.columns))))
		prior[0], prior[1], prior[2] = 0.4, 0.2, 0.7
		if theta, root, evidence := fitMisses(ctx, misses, prior); evidence > best || n.theta == nil {
			n.theta, n.root, best = theta, root, evidence
		}
	}
	return n, ctx.Err()
}

// A miss is a leave-one-out error with the variance that the mean's error gives it, in the noise's unit.
type miss struct {
	size, variance float64
	features       []float64
}

func (m miss) logDensity(s shape, logSD float64) float64 {
	sd := math.Sqrt(math.Exp(2*logSD) + m.variance)
	return s.logDensity(m.size/sd) - math.Log(sd)
}

// fitMisses climbs the posterior by the method of Berndt, Hall, Hall and
// Hausman, under independent centred normal priors of the given deviations.
func fitMisses(ctx context.Context, misses []miss, prior []float64) (theta []float64, root *mat.TriDense, evidence float64) {
	const h = 1e-5
	posterior := func(theta []float64) (sum float64) {
		s := newShape(theta)
		for _, m := range misses {
			sum += m.logDensity(s, floats.Dot(m.features, theta[shapeParameters:]))
		}
		for k, sd := range prior {
			sum -= theta[k]*theta[k]/(2*sd*sd) + math.Log(sd)
		}
		return sum
	}
	p := len(prior)
	theta = make([]float64, p)
	value, scores := posterior(theta), mat.NewDense(len(misses)+p, p, nil)
	var factor mat.Cholesky
	for round, gain := 0, math.Inf(1); round < 30 && gain > 0.01 && ctx.Err() == nil; round++ {
		s, skewed, lighter := newShape(theta), newShape([]float64{theta[0] + h, theta[1]}), newShape([]float64{theta[0], theta[1] + h})
		step := make([]float64, p)
		for i, m := range misses {
			row, logSD := scores.RawRowView(i), floats.Dot(m.features, theta[shapeParameters:])
			at := m.logDensity(s, logSD)
			row[0], row[1] = (m.logDensity(skewed, logSD)-at)/h, (m.logDensity(lighter, logSD)-at)/h
			floats.ScaleTo(row[shapeParameters:], (m.logDensity(s, logSD+h)-at)/h, m.features)
			floats.Add(step, row)
		}
		for k, sd := range prior {
			scores.Set(len(misses)+k, k, 1/sd)
			step[k] -= theta[k] / (sd * sd)
		}
		var precision mat.SymDense
		precision.SymOuterK(1, scores.T())
		if direction := mat.NewVecDense(p, step); !factor.Factorize(&precision) || factor.SolveVecTo(direction, direction) != nil {
			break
		}
		root, evidence, gain = mat.NewTriDense(p, mat.Upper, nil), value-factor.LogDet()/2, 0
		factor.UTo(root)
		for length := 1.0; length > 0.01 && gain == 0; length /= 2 {
			trial := floats.AddScaledTo(make([]float64, p), theta, length, step)
			if next := posterior(trial); next > value {
				theta, value, gain = trial, next, next-value
			}
		}
	}
	if root == nil {
		root, evidence = mat.NewTriDense(p, mat.Upper, nil), math.Inf(-1)
		for k, sd := range prior {
			root.SetTri(k, k, 1/sd)
		}
	}
	return theta, root, evidence
}
