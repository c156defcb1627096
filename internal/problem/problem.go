// Package problem reads the objectives and constraints of an optimisation, and
// computes them from runs.
package problem

import (
	"math"
	"slices"

	"example.com/sonde/internal/formula"
	"example.com/sonde/space"
	"example.com/sonde/study"
)

// Measure says what a term takes of its subject over the random inputs.
type Measure string

// The measures. Without random inputs, every term is a Mean.
const (
	Mean          Measure = "mean"
	Quantile      Measure = "quantile"
	Superquantile Measure = "superquantile"
	Probability   Measure = "probability"
)

// A Term is an objective or a constraint. Its subject is a formula of inputs
// and outputs. Sign turns the subject into the term's value, of which less is better.
type Term struct {
	// Name spells the term's measure of its subject, and Text the whole term as it was given.
	Name, Text string
	Subject    string
	Sign       float64
	Measure    Measure
	// Level is that of a quantile or superquantile of the subject.
	Level float64
	// Limit is the most that a constraint's measure of the values may be. For a
	// Probability, it is the value above which lies the unwanted event.
	Limit float64
	// Threshold is the value of the subject at which a Probability's event starts.
	Threshold float64
	// Chance is the most that a constraint allows for the unwanted event.
	Chance float64
	// Wanted says that a Probability was given as that of the opposite, wanted event.
	Wanted bool
	// Simulated says that the subject has an output in it.
	Simulated bool

	// parts are the formulas whose largest, or with least their smallest, is the subject.
	parts []*formula.Formula
	least bool
}

// Problem is what is to be optimised.
type Problem struct {
	Objectives, Constraints []Term
	// Walls are the constraints on the chosen inputs alone, which take no run to check.
	Walls []Term

	space       *space.Space
	variables   []formula.Variable
	definitions []*formula.Formula
	kinds       []kind
}

// A kind is the least knowable thing that a variable or formula depends on.
type kind int

const (
	constant kind = iota
	chosen
	random
	simulated
)

// Terms returns the objectives, then the constraints.
func (p *Problem) Terms() []Term { return slices.Concat(p.Objectives, p.Constraints) }

// Uncertain reports whether some inputs are random.
func (p *Problem) Uncertain() bool { return slices.Contains(p.kinds, random) }

// Uses reports whether any term has the name in it.
func (p *Problem) Uses(name string) bool {
	return slices.ContainsFunc(append(p.Terms(), p.Walls...), func(t Term) bool {
		return slices.ContainsFunc(t.parts, func(part *formula.Formula) bool { return slices.Contains(part.Names(), name) })
	})
}

// row returns the value of every variable. Without outputs it stops before them.
func (p *Problem) row(inputs, outputs []float64) []float64 {
	row := append(make([]float64, 0, len(p.variables)), inputs...)
	for _, definition := range p.definitions {
		row = append(row, definition.Eval(row))
	}
	return append(row, outputs...)
}

// Excess is how far the inputs x are beyond a wall: at most 0 where it holds.
func (p *Problem) Excess(wall *Term, x []float64) float64 {
	return wall.value(p.row(x, nil), nil) - wall.Limit
}

// Allowed reports whether the inputs x are within every wall.
func (p *Problem) Allowed(x []float64) bool {
	for i := range p.Walls {
		if !(p.Excess(&p.Walls[i], x) <= 0) {
			return false
		}
	}
	return true
}

func (t *Term) value(row, scales []float64) float64 {
	subject := 0.0
	for k, part := range t.parts {
		v := part.Eval(row)
		if scales != nil {
			v /= scales[k]
		}
		switch {
		case k == 0:
			subject = v
		case t.least:
			subject = min(subject, v)
		default:
			subject = max(subject, v)
		}
	}
	return t.Sign * subject
}

// scales take the units out of the parts of a compound subject, by their mean sizes in some rows.
func (t *Term) scales(rows [][]float64) []float64 {
	if len(t.parts) == 1 {
		return nil
	}
	scales := make([]float64, len(t.parts))
	for k, part := range t.parts {
		for _, row := range rows {
			if size := math.Abs(part.Eval(row)); size < largest {
				scales[k] += size / float64(len(rows))
			}
		}
		if scales[k] == 0 {
			scales[k] = 1
		}
	}
	return scales
}

// largest is the size beyond which a value cannot be modelled.
const largest = 1e150

// View returns the state with the terms' values in place of the outputs. A run
// at which some term is undefined counts there as failed.
func (p *Problem) View(state *study.State) *study.State {
	view, terms := *state, p.Terms()
	view.Runs, view.Outputs = slices.Clone(state.Runs), nil
	var done []*study.Run
	var rows [][]float64
	for i := range view.Runs {
		if run := &view.Runs[i]; run.Status == study.Done {
			done, rows = append(done, run), append(rows, p.row(run.Inputs, run.Outputs))
			run.Outputs = make([]float64, len(terms))
		}
	}
	for k, t := range terms {
		view.Outputs = append(view.Outputs, t.Subject)
		scales := t.scales(rows[:min(len(rows), state.Initial)])
		for i, run := range done {
			run.Outputs[k] = t.value(rows[i], scales)
		}
	}
	for _, run := range done {
		if slices.ContainsFunc(run.Outputs, func(v float64) bool { return !(math.Abs(v) < largest) }) {
			run.Status, run.Outputs = study.Failed, nil
			view.Counts.Done--
			view.Counts.Failed++
		}
	}
	return &view
}
