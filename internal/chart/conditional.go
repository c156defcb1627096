package chart

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/sonde/conditional"
)

// Conditional shows the first few measures of a result against one input of its
// points: as curves in bands if no other input varies among them, or else as bars.
func Conditional(x, y Axis, points [][]float64, input int, result *conditional.Result) Panel {
	order, alone := make([]int, len(points)), x.Names == nil && len(points) > 2
	for i, point := range points {
		order[i] = i
		for k, value := range point {
			alone = alone && (k == input || value == points[0][k])
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(points[a][input], points[b][input]) })
	panel := Panel{X: x, Y: y}
	for m, measure := range result.Measures[:min(len(result.Measures), 4)] {
		s := Series{Kind: Bars, Name: fmt.Sprintf("%.12g%% %s", 100*measure.Level, measure.Name), Ink: Nth(m)}
		for _, i := range Thin(order, MostMarks) {
			estimate := result.Values[i][m]
			s.Point(points[i][input], estimate.Value, estimate.Low, estimate.High)
		}
		if alone {
			panel = panel.Add(s.Shaded()...)
		} else {
			panel = panel.Add(s)
		}
	}
	return panel
}
