package space

// Named returns the physical values x by name: a label where the input has labels, and else a number.
func (s *Space) Named(x []float64) map[string]any {
	named := make(map[string]any, len(s.inputs))
	for i, input := range s.inputs {
		if named[input.Name] = x[i]; len(input.Labels) > 0 {
			named[input.Name] = input.Labels[int(x[i])]
		}
	}
	return named
}
