package studyfile

import (
	"slices"

	"example.com/sonde/goal"
	"example.com/sonde/risk"
	"example.com/sonde/study"
)

func init() { addGoal("sample", sampleKeys{}) }

type sampleKeys struct {
	Output  []outputName `key:"output" doc:"the output or a list of them, all unless set"`
	Level   levels       `key:"level,required" doc:"the probability of the quantile, such as 0.99, or a list"`
	Tail    risk.Tail    `key:"tail" oneof:"upper lower" doc:"the tail that is averaged, the nearer one unless set"`
	Bregman generators   `key:"bregman" doc:"more means of the tail: geometric, harmonic, power:P or exponential:SCALE"`
	Width   width        `key:"width" doc:"stop once the intervals are this narrow, in the output's units or as in \"2%\""`
	intervalKeys
}

func (k *sampleKeys) goal(*Study, node) (study.Goal, error) {
	g := goal.Sample{Levels: k.Level, Tail: k.Tail, Bregman: k.Bregman, Confidence: float64(k.Confidence), Sided: k.Sided, Width: goal.Width(k.Width)}
	for _, name := range k.Output {
		if !slices.Contains(g.Outputs, string(name)) {
			g.Outputs = append(g.Outputs, string(name))
		}
	}
	return g, nil
}
