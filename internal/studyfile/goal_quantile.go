package studyfile

import (
	"example.com/sonde/goal"
	"example.com/sonde/study"
)

type quantileKeys struct {
	Output    outputName `key:"output" doc:"the output, which a study with only one does not need"`
	Level     levels     `key:"level,required" doc:"the quantile's probability, such as 0.99"`
	Criterion string     `key:"criterion" oneof:"variance" doc:"how runs are chosen"`
	intervalKeys
}

func (k *quantileKeys) goal(*Study, node) (study.Goal, error) {
	return goal.Quantile{Output: string(k.Output), Levels: k.Level, Confidence: float64(k.Confidence), Sided: k.Sided}, nil
}
