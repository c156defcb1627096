package kriging

import "math"

// A warp is an increasing map from an output to the scale on which it is
// modelled, both in a frame. It is the logarithm of the distance to a pole
// beyond the runs. Well outside them it goes on straight, so it rules out no value
// and no prediction explodes. The zero warp is the identity.
type warp struct {
	// The runs' outputs span Middle ± Half.
	Middle float64 `json:"middle"`
	Half   float64 `json:"half"`
	// Curve is between −1 and 1. The pole is at Middle − Half/Curve.
	Curve float64 `json:"curve"`
}

func (w warp) identity() bool { return w.Curve == 0 }

// curved limits a rise, Curve·(y − Middle)/Half, to where the warp is a logarithm:
// from a quarter of the nearest run's distance to the pole, to twice the farthest's.
func (w warp) curved(rise float64) float64 {
	size := math.Abs(w.Curve)
	return min(max(rise, (1-size)/4-1), 2*(1+size)-1)
}

// forward returns the warped output and its derivative.
func (w warp) forward(y float64) (value, slope float64) {
	if w.identity() {
		return y, 1
	}
	rise := w.Curve * (y - w.Middle) / w.Half
	edge := w.curved(rise)
	return w.Half * (math.Log1p(edge) + (rise-edge)/(1+edge)) / w.Curve, 1 / (1 + edge)
}

// inverse undoes forward, and returns its own derivative.
func (w warp) inverse(value float64) (y, slope float64) {
	if w.identity() {
		return value, 1
	}
	z := w.Curve * value / w.Half
	rise := math.Expm1(z)
	edge := w.curved(rise)
	if edge != rise {
		rise = edge + (1+edge)*(z-math.Log1p(edge))
	}
	return w.Middle + w.Half*rise/w.Curve, 1 + edge
}

// reach is how many deviations to each side the slope of a warp is averaged over.
const reach = 2

// gain returns the factor that takes a deviation on the warped scale back to the output.
func (w warp) gain(mean, variance float64) float64 {
	if w.identity() {
		return 1
	}
	step := w.step(variance)
	high, _ := w.inverse(mean + step)
	low, _ := w.inverse(mean - step)
	return (high - low) / (2 * step)
}

func (w warp) step(variance float64) float64 { return max(reach*math.Sqrt(variance), 1e-6*w.Half) }

// chain turns the gradients of a warped mean and variance into those of the output's.
func (w warp) chain(mean, variance float64, byMean, byVariance []float64) {
	if w.identity() {
		return
	}
	step, gain := w.step(variance), w.gain(mean, variance)
	_, slope := w.inverse(mean)
	_, above := w.inverse(mean + step)
	_, below := w.inverse(mean - step)
	for k := range byMean {
		byVariance[k] = gain * (variance*(above-below)/step*byMean[k] + (above+below)/2*byVariance[k])
		byMean[k] *= slope
	}
}

// apply writes the warped outputs and their derivatives in Curve. It returns the
// logarithm of the Jacobian, and its derivative. The outputs must be within the span.
func (w warp) apply(dst, byCurve, y []float64) (logJacobian, jacobianByCurve float64) {
	for i, output := range y {
		u := (output - w.Middle) / w.Half
		log, slope := math.Log1p(w.Curve*u), 1/(1+w.Curve*u)
		dst[i] = w.Half * log / w.Curve
		byCurve[i] = (w.Half*u*slope - dst[i]) / w.Curve
		logJacobian, jacobianByCurve = logJacobian-log, jacobianByCurve-u*slope
	}
	return logJacobian, jacobianByCurve
}
