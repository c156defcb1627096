package studyfile

import (
	"example.com/sonde/goal"
	"example.com/sonde/study"
)

type exploreKeys struct {
	Output    outputNames `key:"output" doc:"the output or a list of them, all unless set"`
	Criterion string      `key:"criterion" oneof:"local integrated variance committee bootstrap" doc:"how runs are chosen, local unless set"`
	Q2        probability `key:"q2" doc:"stop once the surrogate predicts this share of the variance, such as 0.99"`
}

func (k *exploreKeys) goal(*Study, node) (study.Goal, error) {
	return goal.Explore{Outputs: k.Output, Criterion: k.Criterion, Q2: float64(k.Q2)}, nil
}

// outputNames is a key that names one of the study's outputs, or a list of them.
type outputNames []string

func (o *outputNames) decode(n node) error {
	for _, item := range n.items() {
		name, err := item.word(n.doc.outputs)
		if err != nil {
			return err
		}
		*o = append(*o, name)
	}
	if len(*o) == 0 {
		return n.errorf("it names no output")
	}
	return nil
}
