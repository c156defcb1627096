package tail

import "math"

// An atom is a value with a probability mass.
type atom struct{ value, weight float64 }

// cut returns the largest value that has at least the given mass at or above
// it, or the smallest value if all of them weigh less. It reorders the atoms.
func cut(atoms []atom, mass float64) float64 {
	if len(atoms) == 0 {
		return math.NaN()
	}
	for len(atoms) > 1 {
		a, b, c := atoms[0].value, atoms[len(atoms)/2].value, atoms[len(atoms)-1].value
		pivot := max(min(a, b), min(max(a, b), c))
		above, weight := gather(atoms, pivot)
		if above > 0 && weight >= mass {
			atoms = atoms[:above]
			continue
		}
		if above == 0 {
			// The pivot is the largest value, so only taking its ties makes progress.
			above, weight = gather(atoms, math.Nextafter(pivot, math.Inf(-1)))
			if weight >= mass || above == len(atoms) || above == 0 {
				return pivot
			}
		}
		atoms, mass = atoms[above:], mass-weight
	}
	return atoms[0].value
}

// gather moves the atoms above the pivot to the front, without a branch on the
// data, and returns their number and mass.
func gather(atoms []atom, pivot float64) (count int, weight float64) {
	for i, a := range atoms {
		atoms[i] = atoms[count]
		atoms[count] = a
		step := 0
		if a.value > pivot {
			step = 1
		}
		count += step
	}
	for _, a := range atoms[:count] {
		weight += a.weight
	}
	return count, weight
}

// massAbove is the mass of the atoms strictly above a threshold.
func massAbove(atoms []atom, threshold float64) (mass float64) {
	for _, a := range atoms {
		if a.value > threshold {
			mass += a.weight
		}
	}
	return mass
}

// A pick is an index kept by resample, with the factor that makes up for those left out.
type pick struct {
	index  int
	factor float64
}

// resample keeps at most n indices, each with a chance in proportion to its
// importance or else for certain. offset is a uniform number.
func resample(importance []float64, n int, offset float64) []pick {
	// Find the importance from which an index is kept for certain.
	bar := math.Inf(1)
	for range 20 {
		rest, certain := 0.0, 0
		for _, v := range importance {
			if v >= bar {
				certain++
			} else if v > 0 {
				rest += v
			}
		}
		next := rest / float64(max(n-certain, 1))
		if !(next < 0.99*bar) {
			break
		}
		bar = next
	}
	picks := make([]pick, 0, n)
	for i, v := range importance {
		if !(v > 0) {
			continue
		}
		chance := min(1, v/bar)
		if offset += chance; offset >= 1 {
			offset--
			picks = append(picks, pick{i, 1 / chance})
		}
	}
	return picks
}
