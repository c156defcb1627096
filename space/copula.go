package space

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Correlation is one entry of a Gaussian copula: the correlation between the
// normal scores of two inputs. For normal inputs it is their own correlation.
type Correlation struct {
	A, B  string
	Value float64
}

// CorrelationError names the correlations that cannot hold.
type CorrelationError struct {
	// Index is the position of the last Correlation at fault.
	Index   int
	Problem string
}

func (e *CorrelationError) Error() string { return e.Problem }

// Correlate returns the same inputs joined by a Gaussian copula. Pairs that are
// not listed have correlation 0. Its errors are of type *CorrelationError.
func (s *Space) Correlate(correlations ...Correlation) (*Space, error) {
	d := len(s.inputs)
	matrix := mat.NewSymDense(d, nil)
	all := make([]int, d)
	for i := range all {
		all[i] = i
		matrix.SetSym(i, i, 1)
	}
	given := map[[2]int]bool{}
	for k, c := range correlations {
		if problem := s.checkCorrelation(c); problem != "" {
			return nil, &CorrelationError{k, problem}
		}
		a, b := s.Index(c.A), s.Index(c.B)
		if given[[2]int{a, b}] || given[[2]int{b, a}] {
			return nil, &CorrelationError{k, fmt.Sprintf("the correlation of %s and %s is given twice", c.A, c.B)}
		}
		given[[2]int{a, b}] = true
		matrix.SetSym(a, b, c.Value)
	}
	cholesky, ok := factorize(matrix, all)
	if !ok {
		return nil, s.blame(matrix, correlations)
	}
	joined := *s
	joined.factor = nil
	if len(correlations) > 0 {
		lower := cholesky.RawU().T()
		for i := range d {
			joined.factor = append(joined.factor, mat.Row(nil, i, lower)[:i+1])
		}
	}
	return &joined, nil
}

func (s *Space) checkCorrelation(c Correlation) (problem string) {
	for _, name := range []string{c.A, c.B} {
		switch i := s.Index(name); {
		case i < 0:
			return fmt.Sprintf("%q is not an input that varies; those are %s", name, strings.Join(s.Names(), ", "))
		case s.inputs[i].Labels != nil:
			return fmt.Sprintf("the values of %s have no order, so it cannot be correlated", name)
		}
	}
	switch {
	case c.A == c.B:
		return fmt.Sprintf("%s cannot be correlated with itself", c.A)
	case !(c.Value > -1 && c.Value < 1):
		return fmt.Sprintf("the correlation of %s and %s must lie strictly between -1 and 1, not %v", c.A, c.B, c.Value)
	}
	return ""
}

func factorize(matrix *mat.SymDense, subset []int) (*mat.Cholesky, bool) {
	var part mat.SymDense
	part.SubsetSym(matrix, subset)
	var cholesky mat.Cholesky
	return &cholesky, cholesky.Factorize(&part) && cholesky.Cond() < 1e14
}

// blame finds a set of inputs whose correlations are impossible, and from which none can be left out.
func (s *Space) blame(matrix *mat.SymDense, correlations []Correlation) error {
	var faulty []int
	for _, c := range correlations {
		faulty = append(faulty, s.Index(c.A), s.Index(c.B))
	}
	slices.Sort(faulty)
	faulty = slices.Compact(faulty)
	for i := len(faulty) - 1; i >= 0; i-- {
		rest := slices.Delete(slices.Clone(faulty), i, i+1)
		if _, ok := factorize(matrix, rest); !ok {
			faulty = rest
		}
	}
	var names []string
	for _, i := range faulty {
		names = append(names, s.inputs[i].Name)
	}
	err := &CorrelationError{Problem: fmt.Sprintf(
		"the correlations among %s cannot all hold (their matrix is not positive definite; pairs not listed count as 0)",
		strings.Join(names, ", "))}
	for k, c := range correlations {
		if slices.Contains(names, c.A) && slices.Contains(names, c.B) {
			err.Index = k
		}
	}
	return err
}

// scores writes the inputs' normal scores for independent normal numbers z; dst may be z.
func (s *Space) scores(dst, z []float64) []float64 {
	copy(dst, z)
	for i, row := range slices.Backward(s.factor) {
		dst[i] = floats.Dot(row, dst[:i+1])
	}
	return dst
}
