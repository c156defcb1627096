package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"example.com/sonde/kriging"
)

// speed keeps each side's best of three times, or the one time of a peer that is slow.
func speed() {
	fmt.Println("| Table | Work | Peer | Peer's seconds | Sonde's | Ratio | Gain in log-likelihood |")
	fmt.Println("| --- | --- | --- | --- | --- | --- | --- |")
	for _, p := range wanted(branin20, borehole80, hartmann200, piston300, borehole500, hartmann1000) {
		p.write(*folder).speed()
	}
}

func (t *tables) timePeer(name string) (best result) {
	best.Fit, best.Predict = math.Inf(1), math.Inf(1)
	for range 3 {
		r := t.runPeer(name)
		r.Fit, r.Predict = min(r.Fit, best.Fit), min(r.Predict, best.Predict)
		if best = r; r.Fit > 1 || name == "botorch" {
			break
		}
	}
	return best
}

func (t *tables) timeFit(options kriging.Options) (model *kriging.Model, seconds float64) {
	seconds = fastest(3, func() { model = fit(t.x, t.y, options) })
	return model, seconds
}

func (t *tables) speed() {
	row := func(work, peer string, theirs, ours float64, note string) {
		fmt.Printf("| %s | %s | %s | %.3g | %.3g | %.1f | %s |\n", t.name, work, peer, theirs, ours, theirs/ours, note)
	}
	names, results := []string{"sklearn", "dicekriging", "botorch"}, map[string]result{}
	if len(t.y) <= 200 {
		names = append(names, "openturns")
	}
	for _, name := range names {
		results[name] = t.timePeer(name)
	}
	fitters := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return results[name].failed() })
	for _, name := range fitters {
		if kernel, ok := map[string]kriging.Kernel{"sklearn": kriging.Matern52, "dicekriging": kriging.Matern52Product}[name]; ok {
			model, seconds := t.timeFit(kriging.Options{
				Kernels: []kriging.Kernel{kernel}, Trends: []kriging.Trend{kriging.Constant}, Noise: kriging.NoNoise, Estimator: kriging.Likelihood,
			})
			row("the peer's model", name, results[name].Fit, seconds, fmt.Sprintf("%+.2f", model.LogLikelihood()-results[name].LogLikelihood))
		}
	}
	model, seconds := t.timeFit(kriging.Options{})
	name := slices.MinFunc(fitters, func(a, b string) int { return cmp.Compare(results[a].Fit, results[b].Fit) })
	row("the default fit", name, results[name].Fit, seconds, "")
	name = slices.MinFunc(names, func(a, b string) int { return cmp.Compare(results[a].Predict, results[b].Predict) })
	row("20,000 predictions", name, results[name].Predict, fastest(3, func() { model.PredictRuns(t.testX) }), "")
}
