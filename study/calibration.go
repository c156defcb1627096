package study

// Calibration is what a study knows of a formula, beyond each parameter's interval.
type Calibration struct {
	// Parameters names the rows and the columns of Covariance. Unidentified ones have none.
	Parameters []string    `json:"parameters"`
	Covariance [][]float64 `json:"covariance"`
	// Unidentified names the parameters whose values the runs cannot tell.
	Unidentified []string `json:"unidentified,omitempty"`
	// Residual is the deviation of the runs around the formula.
	Residual float64 `json:"residual_sd"`
	// Fits is false if the runs depart from the formula by more than their noise explains.
	Fits bool `json:"fits"`
	// LackOfFit is the chance of so large a departure if the formula is right. It is nil if the runs are too few to tell.
	LackOfFit *float64 `json:"lack_of_fit_p,omitempty"`
	// Efficiency is a lower bound on the D-efficiency of the runs, at the estimated parameters.
	Efficiency float64 `json:"efficiency,omitempty"`
	// Optimal is the design to which the runs tend.
	Optimal []Support `json:"optimal_design,omitempty"`
}

// Support is a point of an optimal design, with its share of the runs. An input's value is a number or a label.
type Support struct {
	Inputs map[string]any `json:"inputs"`
	Weight float64        `json:"weight"`
}
