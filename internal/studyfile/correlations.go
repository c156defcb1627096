package studyfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/sonde/space"
)

type correlationKeys struct {
	Inputs node    `key:"inputs,required" doc:"two inputs, or more if each pair of them has this correlation"`
	Value  float64 `key:"value,required" doc:"the correlation of their normal scores, between -1 and 1"`
}

func (s *Study) readCorrelations(n node) error {
	if n.value == nil {
		return nil
	}
	var (
		pairs   []space.Correlation
		entries []node
		texts   []string
		inputs  = s.Space.Names()
	)
reading:
	for _, entry := range n.items() {
		var keys correlationKeys
		if err := entry.decode(&keys); err != nil {
			return err
		}
		var names []string
		for _, item := range keys.Inputs.items() {
			name, err := item.word(inputs)
			if err != nil {
				return err
			}
			for _, other := range names {
				pairs, entries = append(pairs, space.Correlation{A: other, B: name, Value: keys.Value}), append(entries, entry)
				texts = append(texts, fmt.Sprint(min(other, name), " ", max(other, name), " ", keys.Value))
			}
			if names = append(names, name); len(pairs) > len(inputs)*len(inputs)/2 {
				// Some pair is given twice, which Correlate reports.
				break reading
			}
		}
		if len(names) < 2 {
			return keys.Inputs.errorf(`must name two inputs, as in ["a", "b"]`)
		}
	}
	joined, err := s.Space.Correlate(pairs...)
	if problem, ok := errors.AsType[*space.CorrelationError](err); ok {
		return entries[problem.Index].blame(err)
	}
	slices.Sort(texts)
	s.Space, s.Correlations = joined, strings.Join(texts, "; ")
	return err
}
