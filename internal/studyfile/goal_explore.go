package studyfile

import (
	"example.com/sonde/goal"
	"example.com/sonde/study"
)

func init() { addGoal("explore", exploreKeys{}) }

type exploreKeys struct {
	Output    outputNames `key:"output" doc:"the output or a list of them, all unless set"`
	Criterion string      `key:"criterion" oneof:"local integrated variance committee bootstrap" doc:"how runs are chosen, local unless set"`
	Q2        probability `key:"q2" doc:"stop once the surrogate predicts this share of the variance, such as 0.99"`
}

func (k *exploreKeys) goal(*Study, node) (study.Goal, error) {
	return goal.Explore{Outputs: k.Output, Criterion: k.Criterion, Q2: float64(k.Q2)}, nil
}
