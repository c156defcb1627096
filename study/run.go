package study

// Status says how far a run has come.
type Status string

// The states of a run.
const (
	Pending Status = "pending"
	Done    Status = "done"
	Failed  Status = "failed"
)

// Origin says how a run's inputs were picked. Only Sampled runs are a sample
// of the input law, so only they may reach an empirical estimator.
type Origin string

// The origins of runs.
const (
	// Initial runs fill the space.
	Initial Origin = "initial"
	// Adaptive runs were chosen by a criterion.
	Adaptive Origin = "adaptive"
	// Sampled runs are independent draws from the study's current laws.
	Sampled Origin = "sample"
	// Stale runs were drawn under laws that the study no longer has.
	Stale Origin = "stale"
	// Imported runs were made elsewhere, and spend no budget.
	Imported Origin = "import"
)

// Run is one call of the simulator.
type Run struct {
	// ID counts from 1, in the order in which runs were chosen.
	ID     int
	Status Status
	Origin Origin
	// Inputs are physical values, in the order of the space.
	Inputs []float64
	// Outputs are finite and in the order of Config.Outputs. Only a Done run has them.
	Outputs []float64
	// Seed is for a stochastic simulator. It is distinct for each run and from 1 to 2³¹ − 1.
	Seed uint64
	// Reason says why a Failed run failed.
	Reason string
}

// Counts are the numbers of runs in each state.
type Counts struct {
	Done    int `json:"done"`
	Failed  int `json:"failed"`
	Pending int `json:"pending"`
}

func (c *Counts) add(status Status, n int) {
	switch status {
	case Done:
		c.Done += n
	case Failed:
		c.Failed += n
	case Pending:
		c.Pending += n
	}
}
