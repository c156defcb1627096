package studyfile

import (
	"math"
	"strconv"
	"strings"

	"example.com/sonde/goal"
	"example.com/sonde/risk"
	"example.com/sonde/study"
)

// goalKeys are the keys of one goal. n is the [goal] table, for placing errors.
type goalKeys interface {
	goal(s *Study, n node) (study.Goal, error)
}

// goals makes each goal's keys, with their defaults. A goal's own file adds it, with addGoal.
var goals = map[string]func() goalKeys{}

// addGoal makes a goal known to the reader and the schema, under its type's name in a study file.
func addGoal[K any, P interface {
	*K
	goalKeys
}](name string, defaults K) {
	goals[name] = func() goalKeys { return P(new(defaults)) }
}

// allGoalKeys returns fresh keys for every goal.
func allGoalKeys() map[string]goalKeys {
	all := map[string]goalKeys{}
	for name, fresh := range goals {
		all[name] = fresh()
	}
	return all
}

type commonGoalKeys struct {
	Type string `key:"type,required" doc:"the kind of question"`
}

func (s *Study) readGoal(n node) error {
	if _, err := n.names(); err != nil {
		return err
	}
	keys, err := pick(n.child("type"), allGoalKeys())
	if err != nil {
		return err
	}
	if err := n.decode(&commonGoalKeys{}, keys); err != nil {
		return err
	}
	if s.Goal, err = keys.goal(s, n); err != nil {
		return err
	}
	return n.blame(s.Goal.Check(s.Config(s.Budget, s.Seed)))
}

// outputName is a key that names one of the study's outputs.
type outputName string

func (o *outputName) decode(n node) error {
	name, err := n.word(n.doc.outputs)
	*o = outputName(name)
	return err
}

// probability is a key that lies strictly between 0 and 1.
type probability float64

func (p *probability) decode(n node) error {
	value, err := n.number()
	switch {
	case err != nil:
		return err
	case value > 1 && value < 100:
		return n.errorf("must lie between 0 and 1: for %v%%, write %.12g", value, value/100)
	case value <= 0 || value >= 1:
		return n.errorf("must lie strictly between 0 and 1, such as 0.99, not %v", value)
	}
	*p = probability(value)
	return nil
}

// levels is a key that holds one probability or a list of them.
type levels []float64

func (l *levels) decode(n node) error {
	for _, item := range n.items() {
		var level probability
		if err := level.decode(item); err != nil {
			return err
		}
		*l = append(*l, float64(level))
	}
	return nil
}

// intervalKeys are those of every goal whose answer has an interval.
type intervalKeys struct {
	Confidence probability `key:"confidence" doc:"the confidence of the interval, 0.95 unless set"`
	Sided      risk.Sided  `key:"sided" oneof:"both upper lower" doc:"which bounds the interval has"`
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
