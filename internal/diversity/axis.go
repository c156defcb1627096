package diversity

import (
	"context"
	"slices"
	"sync"

	"example.com/sonde/internal/num"
	"example.com/sonde/kriging"
)

// An axis is one output, on the scale from 0 to 1 of its range so far.
type axis struct {
	model     *kriging.Model
	low, span float64
	// jumps are the middles of the gaps that the output skips. If there are any,
	// model only tells between which of them a point lies, and pieces models each part.
	jumps  []float64
	pieces []*kriging.Model
}

// predict returns the mean of a run's scaled output at each point, and its variance if that is wanted.
func (a *axis) predict(points [][]float64, withVariance bool) (mean, variance []float64) {
	laws := func(model *kriging.Model) (mean, variance []float64) {
		if withVariance {
			return model.PredictRuns(points)
		}
		return model.Mean(points), make([]float64, len(points))
	}
	mean, variance = laws(a.model)
	rough := slices.Clone(mean)
	for p, piece := range a.pieces {
		own, doubt := laws(piece)
		for i, y := range rough {
			if a.part(y) == p {
				mean[i], variance[i] = own[i], doubt[i]
			}
		}
	}
	for i := range mean {
		mean[i], variance[i] = (mean[i]-a.low)/a.span, variance[i]/a.span/a.span
	}
	return mean, variance
}

func (a *axis) part(y float64) int {
	part, _ := slices.BinarySearch(a.jumps, y)
	return part
}

// split looks for wide gaps between outputs, in which the model expected several of the runs.
// One model passes smoothly through a jump, and every run would go to look for the values in it.
func (a *axis) split(ctx context.Context) error {
	const wide, misses, mostRuns = 0.1, 4, 300
	x, y := a.model.Runs()
	sorted := slices.Sorted(slices.Values(y))
	expected := sync.OnceValue(func() []float64 { means, _ := a.model.LeaveOneOut(); return means })
	for i, high := range sorted[1:] {
		width := high - sorted[i]
		outside := func(mean float64) bool { return mean < sorted[i]+width/5 || mean > high-width/5 }
		if width > wide*a.span && len(slices.DeleteFunc(slices.Clone(expected()), outside)) >= misses+a.model.Dim() {
			a.jumps = append(a.jumps, high-width/2)
		}
	}
	for p := 0; a.jumps != nil && p <= len(a.jumps); p++ {
		var points [][]float64
		var values []float64
		for i := len(y) - 1; i >= 0 && len(values) < mostRuns; i-- {
			if a.part(y[i]) == p {
				points, values = append(points, x[i]), append(values, y[i])
			}
		}
		piece, err := kriging.Fit(ctx, points, values, kriging.Options{
			Kernels: []kriging.Kernel{kriging.Matern52}, Trends: []kriging.Trend{kriging.Constant}, Scale: num.Filled(a.model.Dim(), 1), PlugIn: true, Starts: 1,
		})
		if err != nil {
			return err
		}
		a.pieces = append(a.pieces, piece)
	}
	return nil
}
