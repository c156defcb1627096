package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"example.com/sonde/bench/internal/bench"
	"example.com/sonde/dist"
	"example.com/sonde/goal"
	"example.com/sonde/internal/qmc"
	"example.com/sonde/internal/rng"
	"example.com/sonde/risk"
	"example.com/sonde/space"
	"example.com/sonde/study"
)

// A question is asked of the two functions y and z, of four inputs.
type question struct {
	name string
	goal study.Goal
	// keys say the same in a study file.
	keys string
	// chosen is how many inputs an optimiser sets.
	chosen int
	peers  []string
	// result judges an answer, if there are peers.
	result string
	judge  func(study.Answer) float64
}

const questionInputs = 4

func (q question) studyFile(budget int) string {
	var text strings.Builder
	fmt.Fprintf(&text, "seed = %d\nbudget = %d\n[inputs]\n", *seed, budget)
	for k, name := range names(questionInputs) {
		law := `law = "uniform", `
		if k < q.chosen {
			law = ""
		}
		fmt.Fprintf(&text, "%s = { %smin = 0, max = 1 }\n", name, law)
	}
	fmt.Fprintf(&text, "[outputs]\ny = { formula = %q }\nz = { formula = %q }\n", draw(0, questionInputs).formula(), draw(1, questionInputs).formula())
	return text.String() + "[goal]\n" + strings.ReplaceAll(q.keys, "; ", "\n") + "\n"
}

func (q question) solve(budget int) job {
	var inputs []space.Input
	for k, name := range names(questionInputs) {
		inputs = append(inputs, space.Input{Name: name, Law: bench.Must(dist.Uniform(0, 1)), Chosen: k < q.chosen})
	}
	config := study.Config{Space: bench.Must(space.New(inputs...)), Outputs: []string{"y", "z"}, Goal: q.goal, Budget: budget, Seed: *seed}
	y, z := draw(0, questionInputs), draw(1, questionInputs)
	return func() func() float64 {
		answer := bench.Must(study.Solve(ctx, config, func(_ context.Context, run study.Run) ([]float64, error) {
			return []float64{y.at(run.Inputs), z.at(run.Inputs)}, nil
		}))
		if q.judge == nil {
			return nil
		}
		return func() float64 { return q.judge(answer) }
	}
}

func (q question) feature() feature {
	return feature{
		name: q.name + " goal", unit: "runs", sizes: []int{20, 60, 600}, order: 3, peers: q.peers, result: q.result,
		kernels: q.name == "quantile" || q.name == "minimize",
		command: "run study.toml", library: q.solve, reset: forget,
		prepare: func(n int) {
			write("study.toml", q.studyFile(n))
			share(draw(0, questionInputs), draw(1, questionInputs))
		},
	}
}

func forget(int) { bench.Check(os.RemoveAll("study.sonde")) }

// population returns y at many points, from which a tail measure is nearly exact.
func population() []float64 {
	return draw(0, questionInputs).over(bench.Must(qmc.NewSobol(questionInputs, rng.New(1, "population", 0))).Points(0, 1<<18))
}

var (
	sampleQuestion   = question{name: "sample", goal: goal.Sample{Outputs: []string{"y"}, Levels: []float64{0.99}}, keys: `type = "sample"; output = "y"; level = 0.99`}
	quantileQuestion = question{
		name: "quantile", goal: goal.Quantile{Output: "y", Levels: []float64{0.99}}, keys: `type = "quantile"; output = "y"; level = 0.99`,
		peers: []string{"scikit-learn"}, result: "error",
		judge: func(a study.Answer) float64 {
			return math.Abs(a.Results[0].Value - bench.Must(risk.Quantile(population(), 0.99)))
		},
	}
)

func goals() (all []feature) {
	optimisers := []string{"Optuna", "BoTorch"}
	for _, q := range []question{
		quantileQuestion,
		{name: "superquantile", goal: goal.Superquantile{Output: "y", Levels: []float64{0.95}}, keys: `type = "superquantile"; output = "y"; level = 0.95`},
		{
			name: "probability", goal: goal.Probability{Output: "y", Threshold: 2}, keys: `type = "probability"; output = "y"; above = 2`,
			peers: []string{"scikit-learn"}, result: "error",
			judge: func(a study.Answer) float64 {
				y := population()
				all := float64(len(y))
				return math.Abs(a.Results[0].Value - float64(len(slices.DeleteFunc(y, func(y float64) bool { return y <= 2 })))/all)
			},
		},
		{
			name: "minimize", goal: goal.Minimize{Output: "y"}, keys: `type = "minimize"; output = "y"`, chosen: 4,
			peers: append([]string{"OpenTURNS"}, optimisers...), result: "least", judge: func(a study.Answer) float64 { return a.Best[0].Outputs["y"] },
		},
		{
			name: "constrained maximize", goal: goal.Maximize{Output: "y", Constraints: []string{"z <= 1"}},
			keys: `type = "maximize"; output = "y"; constraints = ["z <= 1"]`, chosen: 4, peers: optimisers,
		},
		{
			name: "uncertain minimize", goal: goal.Minimize{Output: "superquantile(y, 0.9)"},
			keys: `type = "minimize"; output = "superquantile(y, 0.9)"`, chosen: 2,
		},
		{name: "pareto", goal: goal.Pareto{Minimize: []string{"y", "z"}}, keys: `type = "pareto"; minimize = ["y", "z"]`, chosen: 4, peers: optimisers},
		{name: "explore", goal: goal.Explore{Outputs: []string{"y"}}, keys: `type = "explore"; output = "y"`},
		{name: "diversity", goal: goal.Diversity{Outputs: []string{"y", "z"}}, keys: `type = "diversity"; outputs = ["y", "z"]`},
		{
			name: "calibrate", keys: `type = "calibrate"; output = "y"; model = "a + b * sin(c * x1 + x2)"; parameters = { a = 1, b = 1, c = 3 }`,
			goal: goal.Calibrate{
				Output: "y", Model: func(x, p []float64) float64 { return p[0] + p[1]*math.Sin(p[2]*x[0]+x[1]) },
				Parameters: []goal.Parameter{{Name: "a", Start: 1}, {Name: "b", Start: 1}, {Name: "c", Start: 3}},
			},
		},
	} {
		all = append(all, q.feature())
	}
	sample := sampleQuestion.feature()
	sample.sizes, sample.order = []int{1000, 100_000, 1_000_000}, 1
	noisy := feature{
		name: "conditional goal", unit: "runs", sizes: []int{200, 1000, 10_000}, order: 1, command: "run study.toml", reset: forget,
		prepare: func(n int) {
			write("study.toml", driven(n, `protocol = "worker", command = "python3 {{study_dir}}/worker.py", stochastic = true`, `type = "conditional", level = 0.95`))
			write("worker.py", worker)
		},
	}
	return append(all, sample, noisy)
}
