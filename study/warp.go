package study

import (
	"math"
	"slices"
)

// Warp is an increasing map from an output to the scale on which it is
// modelled. It is a logarithm of the distance to a pole beyond the runs, or the
// identity, as the zero Warp is. Past the run nearest to the pole it bends back
// to a straight line, so that it rules out no value.
type Warp struct {
	// side is 1 with the pole below the runs, −1 with it above, and 0 for the identity.
	side float64
	// edge is the output nearest to the pole, and gap its distance from it.
	edge, gap float64
}

// knee is the fraction of the gap that the logarithm still covers.
const knee = 0.25

// Forward maps an output to the model's scale.
func (w Warp) Forward(y float64) float64 {
	if w.side == 0 {
		return y
	}
	r := w.side * (y - w.edge) / w.gap
	if r < knee-1 {
		return w.side * (math.Log(knee) + (r+1-knee)/knee)
	}
	return w.side * math.Log1p(r)
}

// Inverse maps a value on the model's scale back to the output's units.
func (w Warp) Inverse(v float64) float64 {
	if w.side == 0 {
		return v
	}
	r := math.Expm1(w.side * v)
	if r < knee-1 {
		r = knee*(w.side*v-math.Log(knee)) + knee - 1
	}
	return w.edge + w.side*w.gap*r
}

// apply returns the warped outputs and the logarithm of the Jacobian.
func (w Warp) apply(y []float64) (warped []float64, logJacobian float64) {
	warped = make([]float64, len(y))
	for i, value := range y {
		warped[i] = w.Forward(value)
		if w.side != 0 {
			logJacobian -= math.Log(max(w.gap+w.side*(value-w.edge), knee*w.gap))
		}
	}
	return warped, logJacobian
}

// warpRange returns the edge of the outputs on one side, and the gaps worth
// trying. The likelihood grows without bound as the pole nears a run, so the
// gap stays above a fraction of the spacing of the outermost outputs.
// Outputs that tie at the edge, even to rounding, allow no pole there.
func warpRange(y []float64, side float64) (edge, narrowest, widest float64, ok bool) {
	sorted := slices.Sorted(slices.Values(y))
	if side < 0 {
		slices.Reverse(sorted)
	}
	if len(sorted) < 6 {
		return 0, 0, 0, false
	}
	edge = sorted[0]
	narrowest, widest = math.Abs(sorted[2]-edge)/20, 5*math.Abs(sorted[len(sorted)-1]-edge)
	return edge, narrowest, widest, math.Abs(sorted[1]-edge) > 1e-14*widest
}

// crowdedGap is the least gap of a warp when outputs crowd at their edge: a fifth
// of the median distance of those that are not on it. A nearer pole would
// flatten all the others, and still be the likeliest.
func crowdedGap(y []float64, edge float64) float64 {
	var distances []float64
	for _, value := range y {
		distances = append(distances, math.Abs(value-edge))
	}
	slices.Sort(distances)
	onEdge, _ := slices.BinarySearch(distances, 1e-9*distances[len(y)-1])
	return distances[(onEdge+len(y))/2] / 5
}
