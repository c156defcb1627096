package studyfile

import (
	"example.com/sonde/risk"
	"example.com/sonde/study"
)

// goalKeys are the keys of one goal. n is the [goal] table, for placing errors.
type goalKeys interface {
	goal(s *Study, n node) (study.Goal, error)
}

// goals gives each goal's keys with their defaults.
func goals() map[string]goalKeys {
	return map[string]goalKeys{
		// One line a goal.
		"minimize":      &minimizeKeys{},
		"maximize":      &minimizeKeys{maximize: true},
		"pareto":        &tradeOffKeys{},
		"explore":       &exploreKeys{},
		"diversity":     &diversityKeys{},
		"calibrate":     &calibrateKeys{},
		"sample":        &sampleKeys{},
		"conditional":   &conditionalKeys{},
		"quantile":      &quantileKeys{},
		"superquantile": &superquantileKeys{},
		"probability":   &probabilityKeys{},
	}
}

type commonGoalKeys struct {
	Type string `key:"type,required" doc:"the kind of question"`
}

func (s *Study) readGoal(n node) error {
	if _, err := n.names(); err != nil {
		return err
	}
	keys, err := pick(n.child("type"), goals())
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
