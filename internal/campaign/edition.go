package campaign

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"example.com/sonde/internal/simio"
	"example.com/sonde/internal/store"
	"example.com/sonde/internal/studyfile"
	"example.com/sonde/study"
)

// Role says where a column's values come from.
type Role string

// The roles of inputs and outputs.
const (
	Varying  Role = "varying"
	Constant Role = "constant"
	Computed Role = "computed"
	Read     Role = "read"
)

// Column is an input or an output of the stored runs.
type Column struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
	// Labels are the texts that the values index, if they are no numbers.
	Labels     []string `json:"labels,omitempty"`
	Definition string   `json:"definition"`
}

// Text writes a value of the column.
func (c Column) Text(value float64) string { return simio.Variable{Labels: c.Labels}.Text(value) }

// edition is what the store keeps of a study file. Its JSON is part of the store's format.
type edition struct {
	Inputs       []Column              `json:"inputs"`
	Outputs      []Column              `json:"outputs"`
	Simulator    studyfile.Fingerprint `json:"simulator"`
	Correlations string                `json:"correlations,omitempty"`
}

func newEdition(file *studyfile.Study, simulator studyfile.Fingerprint) *edition {
	e := &edition{Simulator: simulator, Correlations: file.Correlations}
	for _, input := range file.Inputs {
		role := Computed
		if input.Axis >= 0 {
			role = Varying
		} else if input.Constant() {
			role = Constant
		}
		e.Inputs = append(e.Inputs, Column{input.Name, role, input.Labels, input.Definition})
	}
	for _, output := range file.Outputs {
		role := Computed
		if output.Source != nil {
			role = Read
		}
		e.Outputs = append(e.Outputs, Column{output.Name, role, nil, output.Definition})
	}
	return e
}

// finder returns a function that gives the position of a column by its name, or −1.
func finder(columns []Column) func(name string) int {
	numbers := make(map[string]int, len(columns))
	for i, c := range columns {
		numbers[c.Name] = i + 1
	}
	return func(name string) int { return numbers[name] - 1 }
}

// edits are those after which a run might give other outputs. Edits of laws and of the goal are not among them.
type edits struct {
	// running change what the simulator does, and reading only what is taken from its files.
	running, reading []string
}

func (e edits) all() []string { return slices.Concat(e.running, e.reading) }

func (e *edition) editsSince(old *edition) (found edits) {
	oldInput, oldOutput, input := finder(old.Inputs), finder(old.Outputs), finder(e.Inputs)
	for _, part := range e.Simulator.Changes(old.Simulator) {
		if part == "the success pattern" || part == "the failure pattern" {
			found.reading = append(found.reading, part)
		} else {
			found.running = append(found.running, part)
		}
	}
	for _, c := range e.Inputs {
		if i := oldInput(c.Name); i < 0 && c.Role == Varying || i >= 0 && c.Role != Varying && c.Definition != old.Inputs[i].Definition {
			found.running = append(found.running, "the input "+c.Name)
		}
	}
	for _, c := range old.Inputs {
		if c.Role == Varying && input(c.Name) < 0 {
			found.running = append(found.running, "the input "+c.Name)
		}
	}
	// Formulas of what a simulator gave are computed anew. Without one they are the simulator.
	simulated := slices.ContainsFunc(e.Outputs, func(c Column) bool { return c.Role == Read })
	for _, c := range e.Outputs {
		i := oldOutput(c.Name)
		switch changed := i >= 0 && c.Definition != old.Outputs[i].Definition; {
		case c.Role == Read && (i < 0 || changed):
			found.reading = append(found.reading, "the output "+c.Name)
		case changed && !simulated:
			found.running = append(found.running, "the output "+c.Name)
		}
	}
	return found
}

func (e *edition) laws() map[string]string {
	laws := map[string]string{"": e.Correlations}
	for _, c := range e.Inputs {
		if c.Role == Varying {
			laws[c.Name] = c.Definition
		}
	}
	return laws
}

// translation carries runs from one edition to another, by the names of their values.
type translation struct {
	from, to        *edition
	inputs, outputs []int
	otherLaws       bool
}

func newTranslation(from, to *edition) *translation {
	t := &translation{from: from, to: to, otherLaws: !maps.Equal(from.laws(), to.laws())}
	input, output := finder(from.Inputs), finder(from.Outputs)
	for _, c := range to.Inputs {
		t.inputs = append(t.inputs, input(c.Name))
	}
	for _, c := range to.Outputs {
		t.outputs = append(t.outputs, output(c.Name))
	}
	return t
}

// carry gives NaN for a value that the run does not have.
func (t *translation) carry(record store.Record) store.Record {
	record.Inputs = carryValues(record.Inputs, t.inputs, t.from.Inputs, t.to.Inputs)
	if record.Status == study.Done {
		record.Outputs = carryValues(record.Outputs, t.outputs, t.from.Outputs, t.to.Outputs)
	}
	if record.Origin == study.Sampled && t.otherLaws {
		record.Origin = study.Stale
	}
	return record
}

func carryValues(values []float64, positions []int, from, to []Column) []float64 {
	carried := make([]float64, len(to))
	for i, position := range positions {
		carried[i] = math.NaN()
		if position < 0 {
			continue
		}
		if labels := from[position].Labels; labels == nil && to[i].Labels == nil {
			carried[i] = values[position]
		} else if labels != nil && values[position] >= 0 && int(values[position]) < len(labels) {
			if index := slices.Index(to[i].Labels, labels[int(values[position])]); index >= 0 {
				carried[i] = float64(index)
			}
		}
	}
	return carried
}

// adaptInputs carries a run to the edition of file, or says why its inputs do not fit.
func (t *translation) adaptInputs(record store.Record, file *studyfile.Study) (store.Record, error) {
	old := record
	record = t.carry(record)
	for i, c := range t.to.Inputs {
		switch position := t.inputs[i]; {
		case position < 0 && c.Role == Varying:
			return record, fmt.Errorf("run %d has no value of the input %s", record.ID, c.Name)
		case position < 0:
		case c.Role == Varying && math.IsNaN(record.Inputs[i]):
			return record, fmt.Errorf("run %d has %s = %q, which its values no longer list (it can stay there with a weight of 0)",
				record.ID, c.Name, t.from.Inputs[position].Text(old.Inputs[position]))
		case c.Role != Varying && t.from.Inputs[position].Role == Varying && file.Simulated():
			return record, fmt.Errorf("the input %s varied in run %d and no longer does", c.Name, record.ID)
		}
	}
	file.Refresh(record.Inputs)
	return record, nil
}

// adapt is adaptInputs with the outputs, whose formulas it computes anew.
func (t *translation) adapt(record store.Record, file *studyfile.Study) (store.Record, error) {
	record, err := t.adaptInputs(record, file)
	if err != nil || record.Status != study.Done {
		return record, err
	}
	for i, c := range t.to.Outputs {
		if c.Role == Read && t.outputs[i] < 0 {
			return record, fmt.Errorf("run %d has no value of the output %s", record.ID, c.Name)
		}
	}
	if err := file.Compute(record.Inputs, record.Outputs); err != nil {
		record.Status, record.Outputs, record.Reason = study.Failed, nil, err.Error()
	}
	return record, nil
}
