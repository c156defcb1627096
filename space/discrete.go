package space

import "example.com/sonde/dist"

// Discrete reports whether the input takes separate values only.
func (in Input) Discrete() bool {
	_, separate := in.Law.(dist.Discrete)
	return separate || len(in.Labels) > 0
}
