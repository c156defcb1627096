package study

import "example.com/sonde/kriging"

// Finished returns the model coordinates of the runs that are done, and one of their outputs.
func (s *State) Finished(output int) (x [][]float64, y []float64) {
	d := s.data(output)
	return d.x, d.y
}

// Believe returns the model with a run under way at x. It takes the model's own
// mean for the output, which leaves every mean as it is and lowers the variances as the run will.
func Believe(model *kriging.Model, x []float64) (*kriging.Model, error) {
	return model.Condition([][]float64{x}, model.Mean([][]float64{x}), nil)
}
