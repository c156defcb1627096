package conditional

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/num"
)

// A drift is how the mean of the residuals' tail changes with each coordinate, beyond what
// the local laws follow. The neighbourhood is chosen on quantiles, which do not see the far tail.
type drift struct{ centres, slopes []float64 }

func (d drift) at(point []float32) (sum float64) {
	for k, slope := range d.slopes {
		sum += slope * (float64(point[k]) - d.centres[k])
	}
	return sum
}

// drifts returns that of each level. A slope that chance explains is zero.
func (e *shaper) drifts(q *question) []drift {
	count := min(len(e.z), 2*searchRuns, checkedValues/len(q.Levels), 50*checkedValues/len(q.Levels)/len(e.frame))
	// A run's miss is its excess over its quantile, less the excess that its law expects.
	misses := num.Zeros(len(q.Levels), count)
	e.eachLaw(count, func(l *law, runs []int32) {
		for k, level := range q.Levels {
			edge, sign, mean := l.quantile(level), 1.0, l.mean(level, 1)
			if !q.upper(level) {
				sign, mean = -1, l.mean(0, level)
			}
			for _, run := range runs {
				misses[k][run] = edge + sign*max(0, sign*(e.z[run]-edge))/q.share(level) - mean
			}
		}
	})
	drifts, centres, values := make([]drift, len(q.Levels)), make([]float64, len(e.frame)), make([]float64, count)
	for j, c := range e.frame {
		for i := range values {
			values[i] = c.at(e.runs.columns[c.input][i])
		}
		centres[j] = floats.Sum(values) / float64(count)
		floats.AddConst(-centres[j], values)
		for k := range drifts {
			var g gain
			for i, value := range values {
				g.add(value * misses[k][i])
			}
			slope := 0.0
			if chance := (2 + 2*math.Log(float64(len(e.frame)))) * g.squares; g.sum*g.sum > chance {
				slope = (g.sum - chance/g.sum) / floats.Dot(values, values)
			}
			drifts[k] = drift{centres, append(drifts[k].slopes, slope)}
		}
	}
	return drifts
}
