package studyfile

import (
	"slices"

	"example.com/sonde/goal"
	"example.com/sonde/study"
)

func init() { addGoal("diversity", diversityKeys{}) }

type diversityKeys struct {
	Outputs outputNames `key:"outputs" doc:"the outputs that should differ from run to run, all unless set"`
	Output  outputNames `key:"output" doc:"the same as outputs"`
}

func (k *diversityKeys) goal(*Study, node) (study.Goal, error) {
	return goal.Diversity{Outputs: slices.Concat(k.Outputs, k.Output)}, nil
}
