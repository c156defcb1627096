package conditional

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/parallel"
	"example.com/sonde/internal/rng"
	"example.com/sonde/risk"
)

const (
	// maxKept is the most neighbours that a Stream keeps over all its points, and maxFollowed the most points times measures.
	maxKept, maxFollowed = 20_000_000, 1_000_000
	// A Stream fits a Model to so many of its first runs, or to as many as have so many numbers.
	referenceRuns, referenceNumbers = 40_000, 2_000_000
)

// ErrOrder is the error of a Stream whose runs did not come in random order.
var ErrOrder = errors.New("the runs are sorted or drift, and the recursion needs them in random order")

// A Stream runs the nearest-neighbour Robbins–Monro recursion at fixed points. It
// sees each run once, and keeps only its first runs and each point's nearest.
//
// A recursion cannot tell its own bias, so the intervals come from a Model of the first runs.
// With the method Auto, that model's value also replaces one that strays from its interval.
//
// It is not safe for concurrent use.
type Stream struct {
	options Options
	// auto says that no method was asked for.
	auto     bool
	tuning   Recursion
	question *question
	points   [][]float64
	// trackers are those of the points, and then those of the held-out runs, whose outputs are in heldOut.
	trackers  []tracker
	heldOut   []float64
	toHoldOut int
	// firstOwn, unless it is 0, says that the points are the runs from that number on, each to be held out.
	firstOwn int

	// pilot holds the first runs until there are enough. From then on there is a frame.
	pilot runs
	frame frame
	// firstX and firstY are the runs of the reference model, failed ones too.
	firstX [][]float64
	firstY []float64
	// count is the number of runs taken, and expected how many of them a point should have found near.
	count    int
	expected float64
	// pilotAbove and above count the outputs above the pilot's median, in the pilot and in all.
	median            float64
	pilotAbove, above int
}

// NewStream returns a stream that estimates at each point the measures that are asked
// for. The method is ScaleFree unless it is Textbook.
func NewStream(points [][]float64, asked risk.Options, options Options) (*Stream, error) {
	if len(points) == 0 {
		return nil, errors.New("a stream needs at least one point")
	}
	auto := options.Method == Auto
	options.Method = cmp.Or(options.Method, ScaleFree)
	dim := len(points[0])
	if err := options.complete(dim); err != nil {
		return nil, err
	} else if !options.Method.streams() {
		return nil, fmt.Errorf("only the methods scale-free and textbook stream, not %s", options.Method)
	}
	if values := len(points) * len(asked.Levels) * (2 + len(asked.Bregman)); values > maxFollowed {
		return nil, fmt.Errorf("the points and measures make %d values, and a recursion's limit is %d", values, maxFollowed)
	}
	q, _, err := ask(points, dim, asked)
	if err != nil {
		return nil, err
	}
	return &Stream{
		options: options, auto: auto, tuning: options.Recursion.resolve(options.Method, dim), question: q,
		points: points, pilot: runs{columns: make([][]float64, dim)},
	}, nil
}

// makeRoom checks that the points' neighbours among n runs can be kept, and gives up held-out runs to that end.
func (s *Stream) makeRoom(n int) error {
	room := maxKept/s.tuning.kept(n) - len(s.points)
	if room < 0 {
		return fmt.Errorf("%d points would keep more than the limit of %d neighbours in all: ask at fewer points", len(s.points), maxKept)
	}
	s.heldOut = s.heldOut[:min(len(s.heldOut), room)]
	s.trackers = slices.Delete(s.trackers, min(len(s.trackers), len(s.points)+len(s.heldOut)), len(s.trackers))
	return nil
}

// HoldOut gives the stream's Result a Calibration. Unless the method is Auto, it follows for that the
// inputs of up to count runs of its pilot as well, each without that run. Call it before Add.
func (s *Stream) HoldOut(count int) { s.toHoldOut = max(0, count) }

// Describe says in a few words how the stream estimates.
func (s *Stream) Describe() string {
	if s.auto {
		return fmt.Sprintf("%s, held within the intervals of a model of the first %d runs", s.options.Method.describe(), len(s.firstY))
	}
	return s.options.Method.describe()
}

// Method returns the one in use.
func (s *Stream) Method() Method { return s.options.Method }

// Len returns the number of runs so far.
func (s *Stream) Len() int { return s.count + len(s.pilot.y) }

// Add takes more runs. An output of NaN marks a failed one. After an error the stream is of no further use.
func (s *Stream) Add(ctx context.Context, x [][]float64, y []float64) error {
	if len(x) != len(y) {
		return fmt.Errorf("there are %d points and %d outputs", len(x), len(y))
	}
	if err := cmp.Or(checkPoints("run", x, len(s.points[0])), checkOutputs(y)); err != nil || len(y) == 0 {
		return err
	}
	wanted := min(len(y), min(referenceRuns, referenceNumbers/len(x[0]))-len(s.firstY))
	s.firstX, s.firstY = append(s.firstX, num.Clone(x[:wanted])...), append(s.firstY, y[:wanted]...)
	done, _ := split(x, y)
	return s.add(ctx, gather(x, y, done))
}

func (s *Stream) add(ctx context.Context, r runs) error {
	if s.frame == nil {
		wanted := min(len(r.y), s.tuning.Pilot-len(s.pilot.y))
		s.pilot.y = append(s.pilot.y, r.y[:wanted]...)
		for j, column := range r.columns {
			s.pilot.columns[j] = append(s.pilot.columns[j], column[:wanted]...)
		}
		if len(s.pilot.y) < s.tuning.Pilot {
			return nil
		}
		if err := s.begin(ctx); err != nil {
			return err
		}
		r = runs{sliceColumns(r.columns, wanted, len(r.y)), r.y[wanted:]}
	}
	return s.feed(ctx, r)
}

// begin sets the inputs' scales from the pilot, and takes its runs.
func (s *Stream) begin(ctx context.Context) error {
	pilot := s.pilot
	f, err := newFrame(pilot.columns, s.options.Unordered)
	if err != nil {
		return err
	}
	s.frame, s.median, s.pilot = f, typical(pilot.y), runs{}
	if !s.auto {
		s.heldOut = pilot.y[:min(s.toHoldOut, len(pilot.y))]
	}
	if err := s.makeRoom(len(pilot.y)); err != nil {
		return err
	}
	s.trackers = make([]tracker, len(s.points)+len(s.heldOut))
	columns := num.Transpose(s.points)
	for i := range s.trackers {
		t := &s.trackers[i]
		if run := i - len(s.points); run >= 0 {
			t.point, t.own = f.point(pilot.columns, run), run+1
		} else if t.point = f.point(columns, i); s.firstOwn > 0 {
			t.own = s.firstOwn + i
		}
		if t.near = newNearest(); s.tuning.SuperBeta != s.tuning.Beta {
			t.superNear = new(newNearest())
		}
	}
	start := func() error { return s.eachTracker(ctx, func(_ int, t *tracker) error { return t.start(s) }) }
	if s.options.Method == Textbook {
		err = cmp.Or(start(), s.feed(ctx, pilot))
	} else {
		err = cmp.Or(s.feed(ctx, pilot), start())
	}
	s.pilotAbove = s.above
	return err
}

func (s *Stream) eachTracker(ctx context.Context, visit func(i int, t *tracker) error) error {
	errs := make([]error, len(s.trackers))
	parallel.Chunks(len(s.trackers), 8, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			if errs[i] = ctx.Err(); errs[i] == nil {
				errs[i] = visit(i, &s.trackers[i])
			}
		}
	})
	return cmp.Or(errs...)
}

// A batch is consecutive runs, with the sizes of the neighbourhoods at each.
type batch struct {
	// first is the number of the first run, counted from 1.
	first     int
	points    cloud
	y         []float64
	k, superK []int
}

const (
	// batchRuns keeps a batch in the processor's cache while every point looks at it.
	batchRuns = 1024
	// batchesAtOnce keeps a point's neighbours there while it looks at several.
	batchesAtOnce = 16
)

func (s *Stream) feed(ctx context.Context, r runs) error {
	var batches []batch
	for lo := 0; lo < len(r.y); lo += batchRuns {
		hi := min(len(r.y), lo+batchRuns)
		batches = append(batches, s.batch(runs{sliceColumns(r.columns, lo, hi), r.y[lo:hi]}))
		if len(batches) < batchesAtOnce && hi < len(r.y) {
			continue
		}
		if err := s.makeRoom(s.count); err != nil {
			return err
		}
		err := s.eachTracker(ctx, func(i int, t *tracker) error {
			salt := rng.Seed(s.options.Seed, "ties", i)
			for b := range batches {
				s.scan(t, &batches[b], salt)
			}
			return nil
		})
		if batches = batches[:0]; err != nil {
			return err
		}
	}
	return nil
}

// batch counts the runs as taken.
func (s *Stream) batch(r runs) batch {
	b := batch{first: s.count + 1, points: s.frame.cloud(r.columns), y: r.y}
	b.k, b.superK = neighbourCounts(b.first, len(r.y), s.tuning.Beta), neighbourCounts(b.first, len(r.y), s.tuning.SuperBeta)
	for i, y := range r.y {
		s.count++
		s.expected += float64(b.k[i]) / float64(s.count)
		if y > s.median {
			s.above++
		}
	}
	return b
}

// neighbourCounts returns ⌊n^beta⌋ for size values of n from first on, with one power for each that differs.
func neighbourCounts(first, size int, beta float64) []int {
	counts := make([]int, size)
	for i, next := 0, 0.0; i < size; i++ {
		if float64(first+i) < next {
			counts[i] = counts[i-1]
			continue
		}
		counts[i] = neighbourCount(first+i, beta)
		next = math.Pow(float64(counts[i]+1), 1/beta) * (1 - 1e-9)
	}
	return counts
}

func (s *Stream) scan(t *tracker, b *batch, salt uint64) {
	var buffer [batchRuns]float32
	slacks, floor := b.points.slacks(buffer[:], t.point), t.floor()
	for i := 0; ; i++ {
		if i += firstAtLeast(slacks[i:], floor); i == len(slacks) {
			return
		}
		if n := b.first + i; n != t.own {
			t.take(s, neighbour{neighbourKey(slacks[i], salt+uint64(n)), b.y[i]}, n, b.k[i], b.superK[i])
			floor = t.floor()
		}
	}
}

// firstAtLeast returns the position of the first value that reaches the floor, or their number.
func firstAtLeast(values []float32, floor float32) int {
	i := 0
	for ; i+4 <= len(values); i += 4 {
		if four := values[i : i+4 : i+4]; four[0] >= floor || four[1] >= floor || four[2] >= floor || four[3] >= floor {
			break
		}
	}
	for i < len(values) && values[i] < floor {
		i++
	}
	return i
}

// ordered reports whether chance cannot explain how many runs some point found near, or how the outputs moved.
func (s *Stream) ordered() bool {
	for i := range s.trackers {
		if math.Abs(float64(s.trackers[i].accepted)-s.expected) > 6*math.Sqrt(s.expected)+6 {
			return true
		}
	}
	pilot, rest := float64(s.tuning.Pilot), float64(s.count-s.tuning.Pilot)
	return rest > 0 && math.Abs(float64(s.pilotAbove)/pilot-float64(s.above-s.pilotAbove)/rest) > 3*math.Sqrt(1/pilot+1/rest)
}

// settled returns a stream whose recursions have taken all the runs so far.
func (s *Stream) settled(ctx context.Context) (*Stream, error) {
	if s.Len() < MinRuns {
		return nil, fmt.Errorf("it takes at least %d runs, and there are %d", MinRuns, s.Len())
	}
	if s.frame == nil {
		// The runs so far serve as the pilot of a copy, so that more can follow.
		early := *s
		early.tuning.Pilot = s.Len()
		if err := early.begin(ctx); err != nil {
			return nil, err
		}
		s = &early
	}
	// ScaleFree takes its pilot as a set, in whatever order.
	if (s.count > s.tuning.Pilot || s.options.Method == Textbook) && s.ordered() {
		return nil, ErrOrder
	}
	return s, nil
}

// Values returns the recursions' own estimates so far, in the order of a Result's. It fits no model, and so is quick.
func (s *Stream) Values(ctx context.Context) ([][]float64, error) {
	s, err := s.settled(ctx)
	if err != nil {
		return nil, err
	}
	values := make([][]float64, len(s.points))
	for i := range values {
		values[i] = s.trackers[i].values()
	}
	return values, nil
}

// Result returns the estimates so far, with their intervals.
func (s *Stream) Result(ctx context.Context) (*Result, error) {
	s, err := s.settled(ctx)
	if err != nil {
		return nil, err
	}
	reference, err := Fit(ctx, s.firstX, s.firstY, Options{Unordered: s.options.Unordered, Seed: s.options.Seed, Progress: s.options.Progress})
	if err != nil {
		return nil, err
	}
	result, err := reference.at(ctx, s.points, s.question.Options, func(result *Result) { s.fill(result.Values) })
	if err != nil {
		return nil, err
	}
	if s.auto && s.toHoldOut > 0 {
		result.Calibration, err = reference.Calibrate(ctx, s.question.Levels)
	}
	for k := 0; len(s.heldOut) > 0 && k < len(s.question.Levels); k++ {
		quantiles := make([]float64, len(s.heldOut))
		for run := range quantiles {
			quantiles[run] = s.trackers[len(s.points)+run].followers[k].quantile.Quantile()
		}
		result.Calibration = append(result.Calibration, calibrate(s.question.Levels[k], quantiles, s.heldOut))
	}
	return result, err
}

// fill puts the recursions' values among another method's intervals.
func (s *Stream) fill(rows [][]Interval) {
	for i, row := range rows {
		for m, value := range s.trackers[i].values() {
			if v := &row[m]; !s.auto || value >= v.Low && value <= v.High && num.Finite(v.High-v.Low) {
				v.Value = value
			}
		}
	}
}
