package risk

import (
	"cmp"
	"math"
)

// pilotTail is how many values of the smaller tail a Stream holds before its recursion starts.
const pilotTail = 1000

const disorderWarning = "the values seem sorted or drifting, so the estimate is rough and its interval was widened; the exact method takes any order"

// Stream estimates tail measures in one pass and in memory that does not depend
// on the tail's size: under 2 MB a level for a trillion values.
//
// Its answers are exact until the tail has 1,000 values, and then come from the
// averaged Recursion. Counts kept beside it bracket the exact answers in any
// order of the values. They give the intervals, and overrule a recursion that strays.
type Stream struct {
	options   Options
	followers []*follower
	err       error
	// The first held values are waiting to be worked on together.
	waiting [batch]float64
	held    uint
}

const batch = 512

// follower tracks one level.
type follower struct {
	level      float64
	tail       Tail
	generators []Generator
	n          int
	// due is the count at which the pilot or the ledger's page ends.
	due int
	// top holds keep values: for the pilot, and then for the tail index.
	top  keeper
	keep int
	// least is the pilot's smallest signed value.
	least     float64
	ledger    *ledger
	textbook  *Textbook
	recursion *Recursion
}

// NewStream returns an empty stream.
func NewStream(options Options) (*Stream, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	s := &Stream{options: options}
	for _, level := range options.Levels {
		tail, pilot := options.Tail.At(level), math.Ceil(pilotTail/min(level, 1-level))
		s.followers = append(s.followers, &follower{
			level: level, tail: tail, generators: options.generators(), due: int(pilot),
			top: keeper{extremes: newExtremes(tail)}, keep: max(mostForIndex+1, int(pilot*tail.share(level))+pilotTail), least: math.Inf(1),
		})
	}
	return s, nil
}

// NewStream returns a stream whose values are those of the plain recursion,
// started at the first value. They are never overruled, but warned about.
func (t Textbook) NewStream(options Options) (*Stream, error) {
	s, err := NewStream(options)
	if err = cmp.Or(err, t.Check()); err != nil {
		return nil, err
	}
	for _, f := range s.followers {
		f.textbook = &t
	}
	return s, nil
}

// Add takes more values. One that is not finite makes Estimates fail.
func (s *Stream) Add(values ...float64) {
	for _, x := range values {
		s.waiting[s.held%batch] = x
		if s.held++; s.held == batch {
			s.flush()
		}
	}
}

func (s *Stream) flush() {
	for _, f := range s.followers {
		for values := s.waiting[:s.held]; len(values) > 0 && s.err == nil; {
			count := min(len(values), f.due-f.n)
			s.err, values = f.add(values[:count]), values[count:]
		}
	}
	s.held = 0
}

// add takes values that do not go past the count that is due.
func (f *follower) add(values []float64) error {
	if !f.top.add(values) {
		return errNotFinite
	}
	f.top.tidy(f.keep)
	if f.recursion == nil && f.textbook != nil {
		f.recursion = f.textbook.Start(values[0], f.level, f.tail, f.generators...)
	}
	if f.recursion != nil {
		f.recursion.Add(values...)
	}
	if f.ledger != nil {
		f.ledger.add(values, f.top.sign)
	} else {
		for _, x := range values {
			if z := f.top.sign * x; z < f.least {
				f.least = z
			}
		}
	}
	if f.n += len(values); f.n == f.due {
		f.advance()
	}
	return nil
}

// advance ends the pilot, or a page of the ledger.
func (f *follower) advance() {
	c := plainCut(f.n, f.level, f.tail)
	f.due *= 2
	if f.ledger != nil {
		f.ledger.turn(c)
		return
	}
	last := min(f.keep, f.n) - 1
	pilot := f.top.rank([]int{last}, last)
	if f.recursion == nil {
		f.recursion = startAveraged(pilot, c, f.generators)
	}
	f.ledger = &ledger{sign: f.top.sign, generators: f.generators}
	if rest := f.n - len(pilot.top); rest > 0 {
		f.ledger.closed = []page{{{tally: tally{rest, f.least, pilot.top[last]}}}}
	}
	spread := c.spread(func(depth int) (float64, float64) { return pilot.at(min(depth, last)) })
	f.ledger.open(pilot.top[c.quantile], spread, pilot.top[0])
	f.ledger.add(pilot.top, 1)
	f.keep, f.top.limit = mostForIndex+1, 0
}

// AddFailed counts draws that gave no value.
func (s *Stream) AddFailed(count int) { s.options.Failed += max(0, count) }

// Kept is the number of values in memory.
func (s *Stream) Kept() (kept int) {
	for _, f := range s.followers {
		kept += len(f.top.above)
	}
	return kept
}

// Estimates returns the estimates so far, in the order and with the errors of Measure.
func (s *Stream) Estimates() (all []Estimate, outside error) {
	if s.flush(); s.err != nil {
		return nil, s.err
	}
	for _, f := range s.followers {
		if f.n == 0 {
			return nil, errEmpty
		}
		estimates, err := f.estimates(s.options.cut(f.n, f.level))
		if f.textbook != nil {
			f.useTextbook(estimates)
		}
		all, outside = append(all, estimates...), cmp.Or(outside, err)
	}
	return all, outside
}

func (f *follower) estimates(c cut) (estimates []Estimate, err error) {
	if f.ledger == nil {
		// Many failed draws can put a near bound deeper than the values that were kept.
		c.kept = f.top.count()
		return exactEstimates(map[Tail]*extremes{f.tail: &f.top.extremes}, []cut{c}, f.generators)
	}
	const method = "streaming"
	all := f.ledger.pages()
	value, rough := f.quantile(c, all)
	quantile := c.quantileBounds(value, all.at)
	estimates = append(estimates, c.quantileEstimate(method, quantile, all.at).warn(rough, disorderWarning))
	top := f.top.rank([]int{indexDepth(f.n)}, indexDepth(f.n)).top
	for i, g := range f.generators {
		b, rough, outside := f.superquantile(c, all, i)
		if outside != nil {
			estimates, err = append(estimates, c.undefined(g, outside)), cmp.Or(err, outside)
			continue
		}
		m := tailMean{g, b, quantile, g.shape(f.top.sign, top), all.depth(c.edge, least) == top[0]}
		estimates = append(estimates, c.superquantileEstimate(method, m).warn(rough, disorderWarning))
	}
	return estimates, err
}

// quantile is the recursion's if the counts put that within half a standard error of the exact one.
func (f *follower) quantile(c cut, all pages) (value float64, rough bool) {
	low, high := all.at(c.quantile)
	near, far := c.around(c.deviation() / 2)
	inner, outer := all.depth(near, most), all.depth(far, least)
	if value = f.top.sign * f.recursion.Quantile(); low == high || !(value >= inner && value <= outer) {
		value = low + (high-low)/2
	}
	return value, high-low > max(0, 2*(outer-inner))
}

// superquantile is likewise the recursion's unless the counts overrule it.
func (f *follower) superquantile(c cut, all pages, i int) (b bounds, rough bool, err error) {
	low, high, err := all.bracket(f.generators[i], i, c)
	if err != nil {
		return b, false, err
	}
	lowest, highest := low.centre(c.mass), high.centre(c.mass)
	slack, _ := low.spread(c)
	b = bounds{math.Inf(-1), f.top.sign * f.recursion.Superquantile(i), high.bound(c, 1-c.farMiss)}
	if !(b.value > low.inverse(highest-slack) && b.value < low.inverse(lowest+slack)) {
		b.value = min(all.depth(0, most), max(low.edge, low.inverse(lowest+(highest-lowest)/2)))
	}
	if every := c.withFailed(); c.exists(every.edge) {
		if low, _, err := all.bracket(f.generators[i], i, every); err == nil {
			b.near = low.bound(every, c.nearMiss)
		}
	}
	return b, highest-lowest > slack, nil
}

// useTextbook puts in the plain recursion's values, and stretches each interval to hold its value.
func (f *follower) useTextbook(estimates []Estimate) {
	for i := range estimates {
		e, value := &estimates[i], f.recursion.Quantile()
		if i > 0 {
			value = f.recursion.Superquantile(i - 1)
		}
		if math.IsNaN(e.Value) {
			continue
		}
		e.Alternative = &Alternative{Method: e.Method, Value: e.Value}
		*e = e.warn(!(value >= e.Low && value <= e.High), "the recursion has not converged: its constant does not suit these values, or they are not in random order")
		if e.Value, e.Method = value, "Robbins–Monro"; !math.IsNaN(value) {
			e.Low, e.High = min(e.Low, value), max(e.High, value)
		}
	}
}

func (e Estimate) warn(condition bool, warning string) Estimate {
	if condition {
		e.Warnings = append(e.Warnings, warning)
	}
	return e
}
