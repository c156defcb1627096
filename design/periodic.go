package design

import (
	"math"
	"math/rand/v2"
	"slices"
)

// periodicColumns returns permutations of 0..n−1 that advance by a fixed period,
// modulo n or n+1: those of Husslage, Rennen, van Dam and den Hertog (2011).
// Only the pure lattices among them are taken for a large n, and not all.
func periodicColumns(n int, random *rand.Rand) (columns [][]int32) {
	add := func(value func(i int) int) {
		values := make([]int32, n)
		for i := range values {
			values[i] = int32(value(i))
		}
		columns = append(columns, values)
	}
	for _, period := range random.Perm((n + 1) / 2) {
		if period++; len(columns)*n > 1<<22 {
			break
		}
		if gcd(n+1, period) == 1 {
			add(func(i int) int { return (i+1)*period%(n+1) - 1 })
		}
		// A period that shares a factor with n comes round early, and is then shifted.
		rounds := gcd(n, period)
		shifts := []int{1, -1, 1 - period}
		if rounds == 1 {
			shifts = shifts[:1]
		} else if n > periodicRows {
			continue
		}
		for _, shift := range shifts {
			for _, start := range []int{period - 1, period} {
				add(func(i int) int { return (start + i*period + i/(n/rounds)*shift + n*n) % n })
			}
		}
	}
	return columns
}

// periodicRows is the most rows whose distances a periodic search looks at.
// Beyond it the columns are lattices, in which all rows have like neighbours.
const periodicRows = 200

// A periodicSearch combines periodic columns with a first column of 0..n−1.
type periodicSearch struct {
	n      int
	pool   [][]int32
	chosen [][]int32
	// close lists the pairs of rows that the column being replaced must keep apart.
	close []rowPair
	work  float64
}

type rowPair struct {
	a, b     int32
	distance int
}

// periodic returns the best periodic Latin hypercube that a budget of about so many nanoseconds finds.
func (j *job) periodic(budget float64, random *rand.Rand) [][]float64 {
	s := periodicSearch{n: j.n, pool: periodicColumns(j.n, random), chosen: make([][]int32, j.dim-1)}
	var best [][]int32
	for record := 0; best == nil || s.work < budget && !j.stopped(); {
		for k := range s.chosen {
			s.chosen[k] = s.pool[random.IntN(len(s.pool))]
		}
		separation := 0
		for k, idle := 0, 0; idle < len(s.chosen); k, idle = (k+1)%len(s.chosen), idle+1 {
			if better := s.replace(k, separation); better > separation {
				separation, idle = better, 0
			}
		}
		if separation > record {
			record, best = separation, slices.Clone(s.chosen)
		}
		if j.dim == 2 {
			break
		}
	}
	points := make([][]float64, j.n)
	for i, row := range random.Perm(j.n) {
		points[i] = []float64{(float64(row) + 0.5) / float64(j.n)}
		for _, values := range best {
			points[i] = append(points[i], (float64(values[row])+0.5)/float64(j.n))
		}
	}
	return points
}

// replace puts in place k the column that gives the largest smallest squared
// distance, if that is above the given one, and returns it.
func (s *periodicSearch) replace(k, separation int) int {
	// No design gets further than this: it allows for the points that lie near the faces.
	dim := float64(len(s.chosen) + 1)
	ceiling := int((0.9 + 0.12*dim) * math.Pow(float64(s.n), 2-2/dim))
	s.gather(k, ceiling+2)
	for _, values := range s.pool {
		least, checked := ceiling+2, len(s.close)
		for i, pair := range s.close {
			gap := int(values[pair.a] - values[pair.b])
			if least = min(least, pair.distance+gap*gap); least <= separation {
				// A pair that rules out one column is likely to rule out others.
				s.close[i], s.close[i/4], checked = s.close[i/4], pair, i
				break
			}
		}
		s.work += float64(10 + checked)
		if least > separation {
			separation, s.chosen[k] = least, values
		}
	}
	return separation
}

// gather lists the pairs that are closer than ceiling without column k.
func (s *periodicSearch) gather(k, ceiling int) {
	s.close = s.close[:0]
	step := 1
	if s.n > periodicRows {
		step = s.n / 24
	}
	others := slices.Delete(slices.Clone(s.chosen), k, k+1)
	for lag := 1; lag < s.n && lag*lag < ceiling; lag++ {
		for a := 0; a+lag < s.n; a += step {
			distance := lag * lag
			for _, values := range others {
				gap := int(values[a] - values[a+lag])
				distance += gap * gap
			}
			if distance < ceiling {
				s.close = append(s.close, rowPair{int32(a), int32(a + lag), distance})
			}
		}
		s.work += float64((s.n - lag) / step * (2 + len(others)))
	}
}
