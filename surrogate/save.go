package surrogate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"example.com/sonde/kriging"
)

const (
	format = "sonde model"
	// formatVersion is that of the file. Every earlier one must still be read.
	formatVersion = 1
)

type saved[T any] struct {
	Format    string           `json:"format"`
	Version   int              `json:"version"`
	Inputs    []Input          `json:"inputs"`
	Dependent []string         `json:"dependent,omitempty"`
	Outputs   []savedOutput[T] `json:"outputs"`
}

type savedOutput[T any] struct {
	Name    string `json:"name"`
	Kriging T      `json:"kriging"`
}

// Save writes the model as JSON, from which Load gives the same predictions.
func (m *Model) Save(w io.Writer) error {
	s := saved[*kriging.Model]{Format: format, Version: formatVersion, Inputs: m.Inputs, Dependent: m.Dependent}
	for _, output := range m.Outputs {
		s.Outputs = append(s.Outputs, savedOutput[*kriging.Model](output))
	}
	return json.NewEncoder(w).Encode(s)
}

// Load reads what Save wrote, in this or any earlier version.
func Load(ctx context.Context, r io.Reader) (*Model, error) {
	var s saved[json.RawMessage]
	err := json.NewDecoder(r).Decode(&s)
	switch {
	case s.Format == format && s.Version > formatVersion:
		return nil, fmt.Errorf("the model has version %d, and this program reads up to %d", s.Version, formatVersion)
	case err != nil:
		return nil, fmt.Errorf("not a model that 'sonde fit' saved, or a damaged one: %w", err)
	case s.Format != format || s.Version < 1 || len(s.Outputs) == 0 || len(s.Outputs) > MaxOutputs:
		return nil, errors.New("not a model that 'sonde fit' saved")
	}
	m := &Model{Inputs: s.Inputs, Dependent: s.Dependent}
	for _, in := range m.Inputs {
		_, err := in.Law.law()
		if err != nil || in.Logarithmic && !(in.Low > 0) || in.Labels != nil && len(in.Labels) == 0 || slices.ContainsFunc(in.Law.Values, func(v float64) bool { return in.Check(v) != nil }) {
			return nil, fmt.Errorf("input %q of the model is damaged", in.Name)
		}
	}
	for _, output := range s.Outputs {
		loaded, err := kriging.Load(ctx, output.Kriging)
		if err != nil {
			return nil, fmt.Errorf("output %q: %w", output.Name, err)
		}
		if loaded.Dim() != dim(m.Inputs) {
			return nil, fmt.Errorf("output %q: its model does not fit the inputs", output.Name)
		}
		m.Outputs = append(m.Outputs, Output{output.Name, loaded})
	}
	m.cloud = sync.OnceValue(m.newCloud)
	return m, nil
}
