package goal_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/sonde/dist"
	"example.com/sonde/goal"
	"example.com/sonde/internal/rng"
	"example.com/sonde/space"
	"example.com/sonde/study"
	"example.com/sonde/testfunc"
)

func unknowns(model func(x, p []float64) float64, names ...string) goal.Calibrate {
	g := goal.Calibrate{Model: model}
	for _, name := range names {
		g.Parameters = append(g.Parameters, goal.Parameter{Name: name, Start: 1})
	}
	return g
}

func saturating(x, p []float64) float64 { return p[0] * x[0] / (p[1] + x[0]) }

// measured calibrates on inputs from 0 to top. The truth is told a normal draw.
func measured(t *testing.T, g goal.Calibrate, top float64, config study.Config, truth func(x, z float64) float64) (x, y []float64, answer study.Answer) {
	t.Helper()
	law, _ := dist.Uniform(0, top)
	config.Space, _ = space.New(space.Input{Name: "x", Law: law})
	config.Goal, config.Stochastic = g, true
	noise := rng.New(config.Seed, "test", 0)
	_, answer = surveyed(t, config, study.Func(func(point []float64) float64 {
		x, y = append(x, point[0]), append(y, truth(point[0], noise.NormFloat64()))
		return y[len(y)-1]
	}))
	if _, err := json.Marshal(answer); err != nil {
		t.Fatal(err)
	}
	return x, y, answer
}

func TestCalibratingALineIsLinearRegression(t *testing.T) {
	line := unknowns(func(x, p []float64) float64 { return p[0] + p[1]*x[0] }, "a", "b")
	x, y, answer := measured(t, line, 1, study.Config{Budget: 16}, func(x, z float64) float64 { return 3 - 2*x + 0.1*z })
	a, b := stat.LinearRegression(x, y, nil, false)
	noise := stat.Variance(y, nil) * 15 * (1 - stat.RSquared(x, y, nil, a, b)) / 14
	mean, slopeVariance := stat.Mean(x, nil), noise/(15*stat.Variance(x, nil))
	half := distuv.StudentsT{Sigma: 1, Nu: 14}.Quantile(0.975) * math.Sqrt(slopeVariance)
	slope, c := answer.Results[1], answer.Calibration
	got := []float64{answer.Results[0].Value, slope.Value, slope.Low, slope.High, c.Residual, c.Covariance[1][1] / slopeVariance, c.Covariance[0][1] / slopeVariance, c.Efficiency}
	want := []float64{a, b, b - half, b + half, math.Sqrt(noise), 1, -mean, 2 * stat.PopStdDev(x, nil)}
	if !floats.EqualApprox(got, want, 1e-5) || len(answer.Warnings) > 0 {
		t.Errorf("got %v, want %v; warnings %q", got, want, answer.Warnings)
	}
}

func TestCalibrationTendsToTheOptimalDesignInAnyUnits(t *testing.T) {
	for _, unit := range [][2]float64{{1, 1}, {1e-7, 1e9}} {
		vmax, km, top := 2*unit[1], 1.5*unit[0], 10*unit[0]
		x, _, answer := measured(t, unknowns(saturating, "vmax", "km"), top, study.Config{Budget: 30}, func(x, z float64) float64 { return vmax * (x/(km+x) + 0.002*z) })
		inner, near := km*top/(2*km+top), 0
		for _, v := range x[10:] {
			if math.Abs(v/inner-1) < 0.1 {
				near++
			} else if v != top {
				t.Errorf("a run is at %v, far from %v and %v", v, inner, top)
			}
		}
		if near < 9 || near > 11 || answer.Calibration.Efficiency < 0.94 || math.Abs(answer.Results[1].Value/km-1) > 0.01 {
			t.Errorf("%d of 20 runs are at the inner point: %+v, %+v", near, answer.Results, answer.Calibration)
		}
	}
}

func TestProfileEndsRaiseTheSquaresByTheAllowance(t *testing.T) {
	x, y, answer := measured(t, unknowns(saturating, "vmax", "km"), 10, study.Config{Budget: 12}, func(x, z float64) float64 { return 2*x/(5+x) + 0.1*z })
	least := func(km float64) float64 {
		shape := make([]float64, len(x))
		for i, v := range x {
			shape[i] = v / (km + v)
		}
		return floats.Dot(y, y) - math.Pow(floats.Dot(shape, y), 2)/floats.Dot(shape, shape)
	}
	km, want := answer.Results[1], distuv.StudentsT{Sigma: 1, Nu: 10}.Quantile(0.975)
	for _, end := range []float64{km.Low, km.High} {
		if got := math.Sqrt(10 * (least(end)/least(km.Value) - 1)); math.Abs(got-want) > 0.005 {
			t.Errorf("at %v the statistic is %v, want %v", end, got, want)
		}
	}
}

func TestCalibrationIntervalsCover(t *testing.T) {
	skipIfShort(t)
	const studies = 60
	covered := 0
	for seed := range uint64(studies) {
		_, _, answer := measured(t, unknowns(saturating, "vmax", "km"), 10, study.Config{Budget: 12, Seed: seed}, func(x, z float64) float64 { return 2*x/(1.5+x) + 0.1*z })
		if km := answer.Results[1]; km.Low < 1.5 && 1.5 < km.High {
			covered++
		}
	}
	if covered < 52 {
		t.Errorf("%d of %d intervals cover", covered, studies)
	}
}

func TestCalibrationSaysWhatIsWrong(t *testing.T) {
	bounded := unknowns(saturating, "vmax", "km")
	bounded.Parameters[1].Max = 1.2
	enzyme := func(x, z float64) float64 { return 2*x/(1.5+x) + 0.02*z }
	for want, c := range map[string]struct {
		goal         goal.Calibrate
		truth        func(x, z float64) float64
		unidentified []string
	}{
		"does not fit":              {unknowns(func(x, p []float64) float64 { return p[0] + p[1]*x[0] }, "a", "b"), enzyme, nil},
		"a, b cannot be identified": {unknowns(func(x, p []float64) float64 { return p[0] * p[1] * x[0] / (p[2] + x[0]) }, "a", "b", "km"), enzyme, []string{"a", "b"}},
		"it has no effect":          {unknowns(saturating, "vmax", "km", "idle"), enzyme, []string{"idle"}},
		"leave the interval open":   {unknowns(saturating, "vmax", "km"), func(x, z float64) float64 { return 2*x/(300+x) + 0.005*z }, []string{"vmax", "km"}},
		"at its bound of 1.2":       {bounded, enzyme, nil},
		"undefined at some run":     {unknowns(func(x, p []float64) float64 { return p[0] * math.Log(x[0]-5) }, "a"), enzyme, nil},
	} {
		_, _, answer := measured(t, c.goal, 10, study.Config{Budget: 16}, c.truth)
		if !warns(answer, want) || answer.Calibration != nil && !slices.Equal(answer.Calibration.Unidentified, c.unidentified) {
			t.Errorf("want %q and %v, got %q and %+v", want, c.unidentified, answer.Warnings, answer.Calibration)
		}
	}
}

func TestCalibrationGivesNoIntervalThatItCannotKeep(t *testing.T) {
	line := unknowns(func(x, p []float64) float64 { return p[0] * x[0] }, "a")
	_, _, answer := measured(t, line, 10, study.Config{Budget: 16}, func(x, z float64) float64 { return x*x + z })
	if e := answer.Results[0]; !math.IsInf(e.Low, -1) || !math.IsInf(e.High, 1) || answer.Calibration.Unidentified != nil {
		t.Errorf("a formula that does not fit gave %+v", answer)
	}
	// The sign of a shows only faintly, so both signs fit.
	faint := unknowns(func(x, p []float64) float64 { return p[0]*p[0]*x[0] + 0.001*p[0] }, "a")
	_, _, answer = measured(t, faint, 10, study.Config{Budget: 16}, func(x, z float64) float64 { return 4*x + 0.1*z })
	if e := answer.Results[0]; e.Low > -2 || e.High < 2 || e.High > 2.1 {
		t.Errorf("got %+v", answer)
	}
}

func TestCalibrationKeepsTermsInTheOrderOfTheirStarts(t *testing.T) {
	g := unknowns(func(x, p []float64) float64 { return p[0]*math.Exp(-p[1]*x[0]) + p[2]*math.Exp(-p[3]*x[0]) }, "a", "k", "b", "l")
	g.Parameters[1].Start, g.Parameters[3].Start = 0.01, 30
	_, _, answer := measured(t, g, 10, study.Config{Budget: 12}, func(x, _ float64) float64 { return math.Exp(-0.3*x) + 2*math.Exp(-2*x) })
	for k, want := range []float64{1, 0.3, 2, 2} {
		if got := answer.Results[k].Value; math.Abs(got-want) > 1e-8 || len(answer.Warnings) > 0 {
			t.Errorf("%s is %v, want %v; warnings %q", answer.Results[k].Name, got, want, answer.Warnings)
		}
	}
}

func ExampleCalibrate() {
	decay := goal.Calibrate{
		Model:      func(x, p []float64) float64 { return p[0] * math.Exp(-p[1]*x[0]) },
		Parameters: []goal.Parameter{{Name: "height", Start: 1}, {Name: "rate", Start: 1}},
	}
	config := study.Config{Space: testfunc.Cube(1), Goal: decay, Budget: 12, Seed: 1}
	answer, err := study.Solve(context.Background(), config, study.Func(func(x []float64) float64 { return 3 * math.Exp(-4*x[0]) }))
	if err != nil {
		panic(err)
	}
	for _, result := range answer.Results {
		fmt.Printf("%s = %.3f\n", result.Name, result.Value)
	}
	for _, support := range answer.Calibration.Optimal {
		fmt.Printf("%.0f%% of the runs at %.2f\n", 100*support.Weight, support.Inputs["x1"])
	}
	// Output:
	// height = 3.000
	// rate = 4.000
	// 50% of the runs at 0.00
	// 50% of the runs at 0.25
}
