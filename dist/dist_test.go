package dist_test

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/sonde/dist"
)

func must(law dist.Law, err error) dist.Law {
	if err != nil {
		panic(err)
	}
	return law
}

func Example() {
	load, _ := dist.Gumbel(1013, 558)
	load, _ = dist.Truncate(load, 500, 3000)
	fmt.Printf("%.0f %.0f\n", load.Quantile(0.5), load.UpperQuantile(0))
	// Output: 1261 3000
}

func TestContinuousLaws(t *testing.T) {
	inf := math.Inf(1)
	for name, c := range map[string]struct {
		law dist.Law
		cdf func(float64) float64
	}{
		"uniform":     {must(dist.Uniform(0, 3)), distuv.Uniform{Max: 3}.CDF},
		"loguniform":  {must(dist.LogUniform(1e-3, 10)), func(x float64) float64 { return (math.Log10(x) + 3) / 4 }},
		"normal":      {must(dist.Normal(2, 3)), distuv.Normal{Mu: 2, Sigma: 3}.CDF},
		"lognormal":   {must(dist.LogNormal(math.Exp(0.5), math.Sqrt(math.E*(math.E-1)))), distuv.LogNormal{Sigma: 1}.CDF},
		"triangular":  {must(dist.Triangular(0, 1, 4)), distuv.NewTriangle(0, 4, 1, nil).CDF},
		"ramp":        {must(dist.Triangular(0, 2, 2)), func(x float64) float64 { return x * x / 4 }},
		"beta":        {must(dist.Beta(2.5, 0.8, 0, 1)), distuv.Beta{Alpha: 2.5, Beta: 0.8}.CDF},
		"gamma":       {must(dist.Gamma(0.4, 2)), distuv.Gamma{Alpha: 0.4, Beta: 0.5}.CDF},
		"large gamma": {must(dist.Gamma(400, 2)), distuv.Gamma{Alpha: 400, Beta: 0.5}.CDF},
		"exponential": {must(dist.Exponential(4)), distuv.Exponential{Rate: 0.25}.CDF},
		"weibull":     {must(dist.Weibull(1.7, 3)), distuv.Weibull{K: 1.7, Lambda: 3}.CDF},
		"gumbel":      {must(dist.Gumbel(1, 2)), distuv.GumbelRight{Mu: 1, Beta: 2}.CDF},
		"gev":         {must(dist.GEV(2, 1, 0.5)), func(x float64) float64 { return math.Exp(-4 / (x * x)) }},
		"pareto":      {must(dist.Pareto(2.5, 3)), distuv.Pareto{Xm: 3, Alpha: 2.5}.CDF},
		"student":     {must(dist.Student(3, 1, 2)), distuv.StudentsT{Mu: 1, Sigma: 2, Nu: 3}.CDF},
		"histogram":   {must(dist.Histogram([]float64{-1, 0, 1, 3}, []float64{0, 3, 2})), func(x float64) float64 { return min(0.6*x, 0.4+0.2*x) }},
		"far tail": {must(dist.Truncate(must(dist.Exponential(1)), 100, inf)),
			func(x float64) float64 { return -math.Expm1(100 - x) }},
	} {
		for _, p := range []float64{0.001, 0.2, 0.5, 0.77, 0.999} {
			x := c.law.Quantile(p)
			for _, got := range []float64{c.cdf(x), c.law.CDF(x), 1 - c.law.Survival(x), c.cdf(c.law.UpperQuantile(1 - p))} {
				if !scalar.EqualWithinAbs(got, p, 1e-10) {
					t.Errorf("%s: level %g comes back as %g", name, p, got)
				}
			}
		}
		low, high := c.law.Quantile(0), c.law.UpperQuantile(0)
		if c.law.CDF(low) > 1e-15 || c.law.Survival(high) > 1e-15 || c.law.CDF(-inf) != 0 || c.law.CDF(inf) != 1 || !(low < high) {
			t.Errorf("%s: wrong at the ends %g and %g", name, low, high)
		}
		const far = 1e-25
		if got := c.law.CDF(c.law.Quantile(far)); (low == 0 || low == -inf) && !scalar.EqualWithinRel(got/far, 1, 1e-9) {
			t.Errorf("%s: the far lower tail comes back as %g", name, got)
		}
		if got := c.law.Survival(c.law.UpperQuantile(far)); high == inf && !scalar.EqualWithinRel(got/far, 1, 1e-9) {
			t.Errorf("%s: the far upper tail comes back as %g", name, got)
		}
	}
}

func TestDiscreteLaws(t *testing.T) {
	weighted := must(dist.Values([]float64{7, 1, 3, 9}, []float64{1, 2, 1, 0}))
	for name, c := range map[string]struct {
		law  dist.Law
		want map[float64]int
	}{
		"integers":  {must(dist.Integers(1, 4)), map[float64]int{1: 30, 2: 30, 3: 30, 4: 30}},
		"weighted":  {weighted, map[float64]int{1: 60, 3: 30, 7: 30}},
		"truncated": {must(dist.Truncate(weighted, 3, 100)), map[float64]int{3: 60, 7: 60}},
		"empirical": {must(dist.Values([]float64{2, 5, 2}, nil)), map[float64]int{2: 80, 5: 40}},
		"rounded":   {must(dist.Round(must(dist.Uniform(0.5, 3.5)))), map[float64]int{1: 40, 2: 40, 3: 40}},
	} {
		got, law := map[float64]int{}, c.law.(dist.Discrete)
		for i := range 120 {
			p := (float64(i) + 0.5) / 120
			x := law.Quantile(p)
			got[x]++
			if x != law.UpperQuantile(1-p) || law.CDF(x) < p || law.Survival(x-0.1) < 1-p || law.Nearest(x+0.3) != x {
				t.Errorf("%s: the functions disagree at level %g", name, p)
			}
		}
		if fmt.Sprint(got) != fmt.Sprint(c.want) || law.Count() != float64(len(c.want)) || law.Value(0) != law.Quantile(0) {
			t.Errorf("%s: frequencies %v, want %v", name, got, c.want)
		}
	}
}

func TestImpossibleLawsNameTheirParameter(t *testing.T) {
	blamed := func(_ dist.Law, err error) string {
		if problem, ok := errors.AsType[*dist.ParameterError](err); ok {
			return problem.Parameter
		}
		return fmt.Sprint(err)
	}
	for i, c := range [][2]string{
		{blamed(dist.Uniform(2, 2)), "max"},
		{blamed(dist.Normal(0, -1)), "sd"},
		{blamed(dist.Normal(math.NaN(), 1)), "mean"},
		{blamed(dist.LogUniform(0, 1)), "min"},
		{blamed(dist.LogNormal(-1, 1)), "mean"},
		{blamed(dist.Triangular(0, 5, 1)), "mode"},
		{blamed(dist.Integers(0.2, 0.8)), "min"},
		{blamed(dist.Values([]float64{1, 2}, []float64{1})), "weights"},
		{blamed(dist.Histogram([]float64{0, 2, 1}, []float64{1, 1})), "edges"},
		{blamed(dist.Truncate(must(dist.Exponential(1)), math.Inf(-1), -1)), "max"},
	} {
		if c[0] != c[1] {
			t.Errorf("case %d blames %s, want %s", i, c[0], c[1])
		}
	}
}

func TestInterpolatedQuantilesInvertTheTails(t *testing.T) {
	for _, shape := range []float64{0.1, 0.6, 1, 2.5, 30, 2000} {
		for i, law := range []dist.Law{must(dist.Gamma(shape, 3)), must(dist.Beta(shape, 1.5, 0, 2)), must(dist.Student(1+shape, 0, 2))} {
			for p := 0.4999; p > 1e-22; p *= 0.93 {
				if got := law.CDF(law.Quantile(p)); !scalar.EqualWithinRel(got/p, 1, 1e-9) {
					t.Fatalf("law %d of shape %g: level %g comes back as %g", i, shape, p, got)
				}
			}
		}
	}
}

func BenchmarkQuantile(b *testing.B) {
	for name, law := range map[string]dist.Law{
		"normal": must(dist.Normal(0, 1)), "weibull": must(dist.Weibull(1.7, 2)), "gumbel": must(dist.Gumbel(0, 1)),
		"gamma": must(dist.Gamma(2.5, 1)), "beta": must(dist.Beta(2, 3.5, 0, 1)), "student": must(dist.Student(4.5, 0, 1)),
	} {
		b.Run(name, func(b *testing.B) {
			for p := 0.5; b.Loop(); p = math.Mod(p+math.Phi, 1) {
				law.Quantile(p)
			}
		})
	}
}
