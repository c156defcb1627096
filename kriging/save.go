package kriging

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
)

// formatVersion is that of the JSON of a model. Every earlier one must still be read.
const formatVersion = 1

// saved is the JSON of a model: its runs and parameters, from which the equations are solved again.
type saved struct {
	Version     int          `json:"version"`
	Frame       frame        `json:"frame"`
	Processes   []parameters `json:"processes"`
	Calibration float64      `json:"calibration"`
	HeldOut     float64      `json:"held_out,omitempty"`
	Runs        runs         `json:"runs"`
	Local       *savedLocal  `json:"local,omitempty"`
}

type savedLocal struct {
	Process   parameters `json:"process"`
	Neighbors int        `json:"neighbors"`
	Anchors   []int      `json:"anchors"`
	Runs      runs       `json:"runs"`
}

// MarshalJSON writes the model so that UnmarshalJSON gives the same predictions.
func (m *Model) MarshalJSON() ([]byte, error) {
	s := saved{Version: formatVersion, Frame: m.frame, Calibration: m.calibration, HeldOut: m.heldOut, Runs: m.runs}
	for _, p := range m.processes() {
		s.Processes = append(s.Processes, p.parameters)
	}
	if l := m.local; l != nil {
		s.Local = &savedLocal{l.parameters, l.neighbors, l.anchors, l.runs}
	}
	return json.Marshal(s)
}

// UnmarshalJSON reads what MarshalJSON wrote, in this or any earlier version.
func (m *Model) UnmarshalJSON(text []byte) error {
	loaded, err := Load(context.Background(), text)
	if err == nil {
		*m = *loaded
	}
	return err
}

// Load is UnmarshalJSON for a caller that may stop it. It takes as long as one step of Fit's search.
func Load(ctx context.Context, text []byte) (*Model, error) {
	var s saved
	err := json.Unmarshal(text, &s)
	if s.Version > formatVersion {
		return nil, fmt.Errorf("the model has version %d, and this program reads up to %d", s.Version, formatVersion)
	}
	if err := cmp.Or(err, s.check()); err != nil {
		return nil, err
	}
	m, err := newModel(ctx, s.Frame, s.Runs, s.Processes)
	if err != nil {
		return nil, err
	}
	m.calibration, m.heldOut = s.Calibration, s.HeldOut
	if l := s.Local; l != nil {
		m.local = newLocal(ctx, m, l.Runs, l.Process, l.Neighbors, l.Anchors)
		n := len(m.local.sites.y)
		if l.Neighbors >= n || len(l.Anchors) != len(m.sites.y) || slices.Min(l.Anchors) < 0 || slices.Max(l.Anchors) >= n {
			return nil, errors.New("the model's anchors or neighbors do not fit its runs")
		}
	}
	return m, ctx.Err()
}

func (s *saved) check() error {
	f, d := &s.Frame, len(s.Frame.Scale)
	switch {
	case s.Version < 1 || len(s.Processes) == 0 || len(s.Processes) > mostMembers:
		return errors.New("the model lacks its version or its parameters")
	case len(f.Center) != d || slices.ContainsFunc(f.Scale, notSize) || !(f.Spread > 0) || !moderate(f.Spread/10) || !moderate(f.Offset),
		math.Abs(f.Warp.Curve) >= 1 || !f.Warp.identity() && !(f.Warp.Half > 0):
		return errors.New("the model's frame is not valid")
	case !(s.Calibration > 0) || s.HeldOut < 0:
		return errors.New("the model's calibration is not positive")
	}
	if err := s.Runs.check(d); err != nil {
		return err
	}
	if n := len(newSites(f, s.Runs.X, s.Runs.Y, nil).y); n*len(s.Processes) > 2*MaxExactLimit {
		return fmt.Errorf("an exact model of %d points is past the limit", n)
	}
	for _, p := range s.Processes {
		if err := p.check(d); err != nil {
			return err
		}
	}
	l := s.Local
	if l == nil {
		return nil
	}
	if l.Neighbors < 1 || l.Neighbors > 1000 || l.Process.Bends != nil {
		return errors.New("the model's local part is not valid")
	}
	return cmp.Or(l.Process.check(d), l.Runs.check(d))
}

func (r runs) check(d int) error {
	if len(r.X) == 0 || r.Noise == nil {
		return errors.New("the model lacks its runs")
	}
	return cmp.Or(checkRuns(r.X, r.Y, d), checkNoise(r.Noise, len(r.Y)))
}

func (p *parameters) check(d int) error {
	outside := func(t term) bool { return min(t[0], t[1]) < -1 || max(t[0], t[1]) >= d }
	switch {
	case !p.Kernel.defined() || p.Trend == 0 || len(p.Terms) > MaxTerms || slices.ContainsFunc(p.Terms, outside):
		return errors.New("the model's kernel or trend is not valid")
	case len(p.Ranges) != d || slices.ContainsFunc(p.Ranges, func(r float64) bool { return !(r > 1e-60) }),
		p.Bends != nil && len(p.Bends) != d || slices.ContainsFunc(p.Bends, func(b float64) bool { return math.Abs(b) >= 1 }):
		return errors.New("the model's ranges or bends are not valid")
	case p.Variance < 0 || p.Noise < 0 || !(p.Jitter >= 0x1p-60 && p.Jitter < 1e-3) || p.Weight <= 0 || p.Weight > 1:
		return errors.New("the model's variance, noise, jitter or weight is not valid")
	}
	return nil
}
