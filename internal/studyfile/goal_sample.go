package studyfile

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/sonde/goal"
	"example.com/sonde/risk"
	"example.com/sonde/study"
)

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

// generators is a key that names one Bregman generator or a list of them.
type generators []risk.Generator

func (g *generators) decode(n node) error {
	for _, item := range n.items() {
		name, err := item.word(nil)
		if err != nil {
			return err
		}
		generator, err := risk.ParseGenerator(name)
		if err != nil {
			return n.blame(err)
		}
		*g = append(*g, generator)
	}
	return nil
}

// width is a key that holds the width of an interval: a number, or a percentage of the estimate.
type width goal.Width

func (w *width) decode(n node) error {
	text, _ := n.value.(string)
	if percent, ok := strings.CutSuffix(text, "%"); ok {
		number, _ := strconv.ParseFloat(strings.TrimSpace(percent), 64)
		w.Relative = number / 100
	} else {
		w.Absolute, _ = n.number()
	}
	if size := w.Absolute + w.Relative; !(size > 0) || math.IsInf(size, 0) {
		return n.wrongType(`a number above 0 or a percentage such as "2%"`)
	}
	return nil
}
