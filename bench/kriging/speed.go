package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/sonde/kriging"
)

// speed times each side three times, or once if that takes over a second, and keeps the best.
func speed() error {
	fmt.Println("| Table | Work | Peer | Peer's seconds | Sonde's | Ratio | Gain in log-likelihood |")
	fmt.Println("| --- | --- | --- | --- | --- | --- | --- |")
	for _, p := range []problem{borehole80, hartmann200, piston300, borehole500, hartmann1000} {
		if !wanted(p.String()) {
			continue
		}
		t, err := p.write(*folder)
		if err == nil {
			err = t.speed()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *tables) timePeer(name string) (best result, err error) {
	best.Fit, best.Predict = math.Inf(1), math.Inf(1)
	for range 3 {
		r, err := t.runPeer(name)
		if err != nil {
			return r, err
		}
		r.Fit, r.Predict = min(r.Fit, best.Fit), min(r.Predict, best.Predict)
		if best = r; r.Fit > 1 {
			break
		}
	}
	return best, nil
}

func (t *tables) timeFit(options kriging.Options) (model *kriging.Model, seconds float64, err error) {
	seconds = fastest(3, func() { model, err = kriging.Fit(context.Background(), t.x, t.y, options) })
	return model, seconds, err
}

func (t *tables) speed() error {
	row := func(work, peer string, theirs, ours float64, note string) {
		fmt.Printf("| %s | %s | %s | %.3g | %.3g | %.1f | %s |\n", t.name, work, peer, theirs, ours, theirs/ours, note)
	}
	names, results := []string{"sklearn", "dicekriging", "botorch"}, map[string]result{}
	for _, name := range names {
		var err error
		if results[name], err = t.timePeer(name); err != nil {
			return err
		}
	}
	// Of the first two peers, one has a radial kernel and the other a product.
	fitters := slices.DeleteFunc(slices.Clone(names[:2]), func(name string) bool { return results[name].failed() })
	for _, name := range fitters {
		kernel := map[string]kriging.Kernel{"sklearn": kriging.Matern52, "dicekriging": kriging.Matern52Product}[name]
		model, seconds, err := t.timeFit(kriging.Options{
			Kernels: []kriging.Kernel{kernel}, Trends: []kriging.Trend{kriging.Constant}, Noise: kriging.NoNoise, Estimator: kriging.Likelihood,
		})
		if err != nil {
			return err
		}
		row("the peer's model", name, results[name].Fit, seconds, fmt.Sprintf("%+.2f", model.LogLikelihood()-results[name].LogLikelihood))
	}
	model, seconds, err := t.timeFit(kriging.Options{})
	if err != nil {
		return err
	}
	name := slices.MinFunc(fitters, func(a, b string) int { return cmp.Compare(results[a].Fit, results[b].Fit) })
	row("the default fit", name, results[name].Fit, seconds, "")
	name = slices.MinFunc(names, func(a, b string) int { return cmp.Compare(results[a].Predict, results[b].Predict) })
	row("20,000 predictions", name, results[name].Predict, fastest(3, func() { model.PredictRuns(t.testX) }), "")
	return nil
}
