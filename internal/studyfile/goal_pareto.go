package studyfile

import (
	"example.com/sonde/goal"
	"example.com/sonde/study"
)

func init() { addGoal("pareto", tradeOffKeys{}) }

type tradeOffKeys struct {
	Minimize  []string  `key:"minimize" doc:"the outputs, formulas or measures of which less is better"`
	Maximize  []string  `key:"maximize" doc:"those of which more is better"`
	Reference reference `key:"reference" doc:"for any of them, the worst value that is still of interest"`
	constraintKeys
}

// reference is a key that holds a number for some of the objectives.
type reference map[string]float64

func (r *reference) decode(n node) error {
	names, err := n.names()
	*r = reference{}
	for i := 0; err == nil && i < len(names); i++ {
		(*r)[names[i]], err = n.child(names[i]).number()
	}
	return err
}

func (k *tradeOffKeys) goal(s *Study, n node) (study.Goal, error) {
	g := goal.Pareto{Minimize: k.Minimize, Maximize: k.Maximize, Reference: k.Reference, Constraints: k.Constraints, Definitions: s.definitions()}
	return g, k.check(s, n, map[string][]string{"minimize": k.Minimize, "maximize": k.Maximize})
}
