package kriging

import "sync"

// A meter reports progress through stages of work, whose number of steps may be unknown.
type meter struct {
	mutex  sync.Mutex
	report func(share float64)
	// The stage runs from start to end.
	start, done, end float64
}

func newMeter(report func(share float64)) *meter { return &meter{report: report, end: 1} }

// stage ends the last stage, if any, and starts one that takes a part of all that is left.
func (m *meter) stage(part float64) {
	if m.end < 1 {
		m.done = m.end
	}
	m.start, m.end = m.done, m.done+part*(1-m.done)
}

// step covers a part of what is left of the stage.
func (m *meter) step(part float64) { m.move(func() float64 { return m.done + part*(m.end-m.done) }) }

// advance covers a part of the whole stage.
func (m *meter) advance(part float64) {
	m.move(func() float64 { return m.done + part*(m.end-m.start) })
}

// inner returns a meter whose whole work is the stage.
func (m *meter) inner() *meter {
	return newMeter(func(share float64) { m.move(func() float64 { return m.start + share*(m.end-m.start) }) })
}

func (m *meter) move(to func() float64) {
	if m.report == nil {
		return
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.done = min(to(), m.end)
	m.report(m.done)
}
