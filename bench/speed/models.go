package main

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"example.com/sonde/bench/internal/bench"
	"example.com/sonde/internal/linalg"
	"example.com/sonde/internal/simd"
	"example.com/sonde/kriging"
	"example.com/sonde/surrogate"
)

// A survey is the runs of a function, and other points at which a model of them is used.
type survey struct{ runs, inputs, points int }

func (s survey) table(purpose string, n int) surrogate.Table {
	t := surrogate.Table{Points: points(purpose, n, s.inputs)}
	t.Outputs = []surrogate.Column{{Name: "y", Values: draw(0, s.inputs).over(t.Points)}}
	for _, name := range names(s.inputs) {
		t.Inputs = append(t.Inputs, surrogate.Input{Name: name})
	}
	return t
}

func (s survey) write() {
	for name, n := range map[string]int{"runs": s.runs, "test": s.points} {
		t := s.table(name, n)
		writeTable(name+".csv", t.Points, t.Outputs[0].Values)
	}
}

func (s survey) save() {
	s.write()
	sonde("fit runs.csv -o model.json")
}

func (s survey) fit() *surrogate.Model {
	return bench.Must(surrogate.Fit(ctx, s.table("runs", s.runs), kriging.Options{}))
}

func models() []feature {
	fitters := []string{"OpenTURNS", "scikit-learn", "DiceKriging", "BoTorch", "SMT"}
	fit := func(name, unit string, sizes []int, order float64, peers []string, of func(n int) survey) feature {
		return feature{
			name: name, unit: unit, sizes: sizes, order: order, peers: peers, result: "error", kernels: name == "fit",
			command: "fit runs.csv -o model.json",
			prepare: func(n int) { of(n).write() },
			library: func(n int) job {
				runs, test := of(n).table("runs", of(n).runs), of(n).table("test", of(n).points)
				return func() func() float64 {
					model := bench.Must(surrogate.Fit(ctx, runs, kriging.Options{}))
					return func() float64 { return rmse(model.Mean(0, test.Points), test.Outputs[0].Values) }
				}
			},
		}
	}
	byRuns := func(n int) survey { return survey{n, 6, 1000} }
	return []feature{
		{
			name: "Cholesky and inverse", unit: "rows", sizes: []int{50, 500, 5000}, order: 3, kernels: true,
			library: cholesky, peers: []string{"OpenBLAS", "gonum"}, flops: func(n float64) float64 { return n * n * n },
		},
		fit("fit", "runs", []int{20, 200, 2000}, 3, fitters, byRuns),
		fit("fit, by inputs", "inputs", []int{2, 15, 150}, 1, fitters, func(n int) survey { return survey{200, n, 1000} }),
		fit("fit, approximate", "runs", []int{6000, 10_000, 100_000}, 1, nil, byRuns),
		{
			name: "predict", unit: "points", sizes: []int{100, 50_000, 500_000}, order: 1, kernels: true,
			command: "predict model.json test.csv", peers: fitters[:4], result: "error",
			prepare: func(n int) { survey{200, 6, n}.save() },
			// One triangular solve a point.
			flops: func(n float64) float64 { return 200 * 200 * n },
			library: func(n int) job {
				s := survey{200, 6, n}
				model, test := s.fit(), s.table("test", n)
				return func() func() float64 {
					mean, _ := model.Predict(0, test.Points)
					return func() float64 { return rmse(mean, test.Outputs[0].Values) }
				}
			},
		},
		{
			name: "sensitivity", unit: "runs", sizes: []int{20, 200, 2000}, order: 2, kernels: true,
			command: "sensitivity model.json", peers: []string{"OpenTURNS"},
			prepare: func(n int) { byRuns(n).save() },
			library: func(n int) job {
				model := byRuns(n).fit()
				return func() func() float64 {
					bench.Must(model.Sensitivity(ctx, 0, surrogate.SensitivityOptions{}))
					return nil
				}
			},
		},
	}
}

// element is of the matrix that the peers factor too.
func element(i, j int) float64 {
	if i == j {
		return 2
	}
	return 1 / (1 + math.Abs(float64(i-j)))
}

// cholesky makes a factor and one triangle of the inverse, which is what LAPACK gives.
func cholesky(n int) job {
	source, result := linalg.NewPanels(n, n), linalg.NewPanels(n, n)
	for i := range n {
		for j := range n {
			source[j/simd.Width][i][j%simd.Width] = element(i, j)
		}
	}
	factor, inverse := linalg.NewCholesky(n), linalg.NewInverse(n)
	return func() func() float64 {
		factor.Factor(func(j int, panel linalg.Panel) bool { return copy(panel, source[j]) > 0 })
		inverse.Invert(factor, func() bool { return false })
		linalg.EachPanel(n, func(j int) {
			for i := range j + 1 {
				lo, hi := linalg.Span(i, n)
				inverse.Block(result[j][lo:hi], i, j)
			}
		})
		return nil
	}
}

func gonumCholesky(n int) job {
	source := mat.NewSymDense(n, nil)
	for i := range n {
		for j := range i + 1 {
			source.SetSym(i, j, element(i, j))
		}
	}
	var factor mat.Cholesky
	var inverse mat.SymDense
	return func() func() float64 {
		factor.Factorize(source)
		bench.Check(factor.InverseTo(&inverse))
		return nil
	}
}
