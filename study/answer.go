package study

import "example.com/sonde/risk"

// Answer is what a study has found so far.
type Answer struct {
	Goal string `json:"goal"`
	Runs Counts `json:"runs"`
	// Results whose Confidence and bounds are left at zero have no interval.
	Results []risk.Estimate `json:"results"`
	// Best holds the optimum or the Pareto set.
	Best []Best `json:"best,omitempty"`
	// Calibration goes with results that are the parameters of a formula.
	Calibration *Calibration `json:"calibration,omitempty"`
	// Failing is the probability of the region where the simulator fails.
	Failing float64 `json:"failing_probability,omitempty"`
	// Outside is the share of a tail that lies beyond the runs' range in some input.
	Outside float64 `json:"tail_outside_runs,omitempty"`
	// MoreRuns estimates what the width wanted would take beyond a spent budget.
	MoreRuns int `json:"more_runs,omitempty"`
	// Notes say how the answer was reached; Warnings say why it may be wrong.
	Notes    []string `json:"notes,omitempty"`
	Warnings []string `json:"warnings"`
}

// Best is an input that a goal recommends. An input's value is a number or a label.
type Best struct {
	// Run is 0 for inputs that were never run.
	Run int `json:"run,omitempty"`
	// Predicted says that the outputs are the model's.
	Predicted bool               `json:"predicted,omitempty"`
	Inputs    map[string]any     `json:"inputs"`
	Outputs   map[string]float64 `json:"outputs"`
}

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
