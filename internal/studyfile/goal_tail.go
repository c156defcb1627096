package studyfile

import (
	"example.com/sonde/goal"
	"example.com/sonde/risk"
	"example.com/sonde/study"
)

func init() {
	addGoal("quantile", quantileKeys{})
	addGoal("superquantile", superquantileKeys{})
	addGoal("probability", probabilityKeys{})
}

// tailKeys are those of every goal that asks about the tail of an expensive simulator.
type tailKeys struct {
	Output    outputName     `key:"output" doc:"the output, which a study with only one does not need"`
	Estimator goal.Estimator `key:"estimator" oneof:"simulation mean" doc:"report the mean over conditional simulations, or the measure of the kriging mean"`
	Width     width          `key:"width" doc:"stop once the intervals have kept this narrow, in the measure's units or as in \"2%\""`
	intervalKeys
}

type quantileKeys struct {
	Level     levels `key:"level,required" doc:"the quantile's probability, such as 0.99, or a list"`
	Criterion string `key:"criterion" oneof:"variance probability" doc:"how runs are chosen"`
	tailKeys
}

func (k *quantileKeys) goal(*Study, node) (study.Goal, error) {
	return goal.Quantile{
		Output: string(k.Output), Levels: k.Level, Criterion: k.Criterion,
		Estimator: k.Estimator, Confidence: float64(k.Confidence), Sided: k.Sided, Width: goal.Width(k.Width),
	}, nil
}

type superquantileKeys struct {
	Level   levels     `key:"level,required" doc:"the probability at which the tail starts, such as 0.99, or a list"`
	Tail    risk.Tail  `key:"tail" oneof:"upper lower" doc:"the tail that is averaged, the nearer one unless set"`
	Bregman generators `key:"bregman" doc:"the means wanted: classical unless set, geometric, harmonic, power:P or exponential:SCALE"`
	tailKeys
}

func (k *superquantileKeys) goal(*Study, node) (study.Goal, error) {
	return goal.Superquantile{
		Output: string(k.Output), Levels: k.Level, Tail: k.Tail, Bregman: k.Bregman,
		Estimator: k.Estimator, Confidence: float64(k.Confidence), Sided: k.Sided, Width: goal.Width(k.Width),
	}, nil
}

type probabilityKeys struct {
	Above *float64 `key:"above" doc:"the threshold that the output exceeds"`
	Below *float64 `key:"below" doc:"the threshold that the output falls under"`
	tailKeys
}

func (k *probabilityKeys) goal(_ *Study, n node) (study.Goal, error) {
	if (k.Above == nil) == (k.Below == nil) {
		return nil, n.errorf(`a probability needs one threshold: either "above" or "below"`)
	}
	threshold := k.Above
	if threshold == nil {
		threshold = k.Below
	}
	return goal.Probability{
		Output: string(k.Output), Threshold: *threshold, Below: k.Below != nil,
		Estimator: k.Estimator, Confidence: float64(k.Confidence), Sided: k.Sided, Width: goal.Width(k.Width),
	}, nil
}
