package studyfile

import (
	"example.com/sonde/conditional"
	"example.com/sonde/goal"
	"example.com/sonde/risk"
	"example.com/sonde/study"
)

func init() { addGoal("conditional", conditionalKeys{}) }

type conditionalKeys struct {
	Output  outputName `key:"output" doc:"the output, which a study with only one does not need"`
	Level   levels     `key:"level,required" doc:"the probability of the quantile, such as 0.95, or a list"`
	Tail    risk.Tail  `key:"tail" oneof:"upper lower" doc:"the tail that is averaged, the nearer one unless set"`
	Bregman generators `key:"bregman" doc:"more means of the tail: geometric, harmonic, power:P or exponential:SCALE"`
	Method  string     `key:"method" oneof:"auto location-scale kriging neighbours scale-free textbook" doc:"the estimator, chosen on held-out runs unless set"`
	intervalKeys
}

func (k *conditionalKeys) goal(s *Study, n node) (study.Goal, error) {
	method, err := conditional.ParseMethod(k.Method)
	// The question makes sense only of a simulator whose output varies.
	s.Stochastic = true
	return goal.Conditional{
		Output: string(k.Output), Levels: k.Level, Tail: k.Tail, Bregman: k.Bregman,
		Confidence: float64(k.Confidence), Sided: k.Sided, Method: method,
	}, n.blame(err)
}
