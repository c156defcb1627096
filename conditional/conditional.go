// Package conditional estimates the quantiles and superquantiles of a stochastic
// simulator's output at any input, from one run at each of many inputs.
//
// Fit chooses a method from the runs and returns a Model that answers for any
// level. A Stream answers for fixed points without keeping the runs.
package conditional

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/parallel"
	"example.com/sonde/internal/rng"
	"example.com/sonde/internal/spell"
	"example.com/sonde/risk"
)

// Limits on the runs and on a question.
const (
	MinRuns        = 10
	MaxKrigingRuns = 3000
	MaxInputs      = 200
	// MaxChoices is the most values of an unordered input.
	MaxChoices = 100
	// maxCoordinates bounds the inputs with each choice counted as one, and maxCells that number times the runs.
	maxCoordinates, maxCells = 1000, 200_000_000
	// maxMagnitude is the largest size of an input or an output.
	maxMagnitude = 1e150
	// maxValues is the most points times measures in one Result.
	maxValues = 20_000_000
)

// A Method is a way to estimate.
type Method string

const (
	// Auto takes the method with the least pinball loss on held-out runs. It never takes Textbook.
	Auto Method = ""
	// LocationScale removes a location and a scale that are sparse series, and takes the nearby residuals.
	LocationScale Method = "location-scale"
	// Kriging is LocationScale with a location from kriging, whose noise varies with the scale.
	Kriging Method = "kriging"
	// Neighbours takes the nearby outputs themselves.
	Neighbours Method = "neighbours"
	// ScaleFree is the nearest-neighbour Robbins–Monro recursion, averaged and started from a pilot.
	ScaleFree Method = "scale-free"
	// Textbook is that recursion as it was published. Its result depends on the output's units.
	Textbook Method = "textbook"
)

// MethodNames lists what ParseMethod reads.
func MethodNames() []string {
	return []string{"auto", string(LocationScale), string(Kriging), string(Neighbours), string(ScaleFree), string(Textbook)}
}

// ParseMethod reads a method's name.
func ParseMethod(name string) (Method, error) {
	if name == "auto" || name == "" {
		return Auto, nil
	} else if !slices.Contains(MethodNames(), name) {
		return Auto, fmt.Errorf("no method is named %q%s", name, spell.Hint(name, MethodNames()))
	}
	return Method(name), nil
}

// describe returns the method's name, with what it stands for if it is a recursion.
func (m Method) describe() string {
	if m.streams() {
		return string(m) + ", the nearest-neighbour Robbins-Monro recursion"
	}
	return string(m)
}

func (m Method) streams() bool { return m == ScaleFree || m == Textbook }

// Options steer Fit and NewStream. The zero value chooses everything from the runs.
type Options struct {
	Method Method
	// Unordered marks the inputs whose values only name choices. It may be nil.
	Unordered []bool
	// Recursion tunes the methods ScaleFree and Textbook.
	Recursion Recursion
	// Seed decides which runs are held out together, and breaks ties.
	Seed uint64
	// Progress, if set, is told what share of Fit's work is done, from one goroutine at a time.
	Progress func(share float64)
}

// complete checks the options for a number of inputs, and fills in Unordered.
func (o *Options) complete(inputs int) (err error) {
	if o.Unordered == nil {
		o.Unordered = make([]bool, inputs)
	}
	switch {
	case inputs == 0:
		return errors.New("there are no inputs")
	case inputs > MaxInputs:
		return fmt.Errorf("there are %d inputs, and the limit is %d", inputs, MaxInputs)
	case len(o.Unordered) != inputs:
		return fmt.Errorf("there are %d inputs, and Unordered has %d", inputs, len(o.Unordered))
	}
	if o.Method, err = ParseMethod(string(o.Method)); err != nil {
		return err
	}
	return o.Recursion.Check(o.Method)
}

// A Model is the law of the output at every input. It never changes, and is safe for concurrent use.
type Model struct {
	runs      runs
	estimator estimator
	support   *support
	choice    Choice
	progress  func(share float64)
}

// A Choice says how a model estimates, and why.
type Choice struct {
	Method Method `json:"method"`
	// Log says that the location and the scale are those of the output's logarithm.
	Log bool `json:"log,omitempty"`
	// Neighbours is the number of nearby runs whose tail is taken. If it is all of
	// them, the noise has the same shape everywhere. A recursion has none.
	Neighbours int `json:"neighbours,omitempty"`
	// Weights are each input's share in the distance between runs, where that is used.
	Weights []float64 `json:"weights,omitempty"`
	Trials  []Trial   `json:"trials,omitempty"`
}

// A Trial is how well a method predicted held-out runs.
type Trial struct {
	Method Method `json:"method"`
	Log    bool   `json:"log,omitempty"`
	// Loss is a mean of the pinball loss at nine levels from 0.02 to 0.98, in the output's units.
	Loss    float64 `json:"loss"`
	HeldOut int     `json:"held_out"`
}

// Name returns that of the method, and says if it took logarithms.
func (t Trial) Name() string {
	if t.Log {
		return string(t.Method) + " on logarithms"
	}
	return string(t.Method)
}

// Fit returns the model of the outputs y at the points x, in any order. An
// output of NaN marks a failed run, for which the intervals near it allow.
func Fit(ctx context.Context, x [][]float64, y []float64, options Options) (*Model, error) {
	if len(x) != len(y) {
		return nil, fmt.Errorf("there are %d points and %d outputs", len(x), len(y))
	}
	if done := len(y) - floats.Count(math.IsNaN, y); done < MinRuns {
		return nil, fmt.Errorf("it takes at least %d runs with an output, and there are %d", MinRuns, done)
	}
	if err := errors.Join(options.complete(len(x[0])), checkPoints("run", x, len(x[0])), checkOutputs(y)); err != nil {
		return nil, err
	}
	order, failed := split(x, y)
	rng.New(options.Seed, "conditional", 0).Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	done := gather(x, y, order)
	f, err := newFrame(done.columns, options.Unordered)
	if err != nil {
		return nil, err
	}
	m := &Model{runs: done, support: newSupport(f, done.columns, failed)}
	if err := newWorkshop(done, f, options).choose(ctx, m); err != nil {
		return nil, err
	}
	if e, ok := m.estimator.(*shaper); ok {
		if m.choice.Neighbours = e.neighbours; e.weights != nil {
			m.choice.Weights = floats.ScaleTo(make([]float64, len(e.weights)), 1/floats.Sum(e.weights), e.weights)
		}
	}
	return m, nil
}

// CheckRuns refuses too many runs for a number of inputs, in which an unordered one counts once for each choice.
func CheckRuns(runs, inputs int) error {
	if inputs > maxCoordinates || inputs*runs > maxCells {
		return fmt.Errorf("counting each choice there are %d inputs; the limit is %d, and %d for runs × inputs", inputs, maxCoordinates, maxCells)
	}
	return nil
}

func checkOutputs(y []float64) error {
	for i, value := range y {
		if err := checkValue(value); err != nil && !math.IsNaN(value) {
			return fmt.Errorf("the output of run %d %w", i+1, err)
		}
	}
	return nil
}

// Len returns the number of runs that have an output.
func (m *Model) Len() int { return len(m.runs.y) }

// Choice says which method the model uses. The caller must not change its slices.
func (m *Model) Choice() Choice { return m.choice }

// Describe says in a few words how the model estimates.
func (m *Model) Describe() string {
	name, what := Trial{Method: m.choice.Method, Log: m.choice.Log}.Name(), "residuals"
	switch m.choice.Method {
	case ScaleFree, Textbook:
		return m.choice.Method.describe()
	case Neighbours:
		what = "outputs"
	}
	if m.choice.Neighbours == m.Len() {
		return fmt.Sprintf("%s, with the tail of all %d %s", name, m.Len(), what)
	}
	return fmt.Sprintf("%s, with the tail of the nearest %d %s", name, m.choice.Neighbours, what)
}

// WithProgress returns the same model, whose At tells show what share of its work is done, from one goroutine at a time.
func (m *Model) WithProgress(show func(share float64)) *Model {
	told := *m
	told.progress = show
	return &told
}

// At estimates at each point the measures that the options name. Their Failed is not used.
func (m *Model) At(ctx context.Context, points [][]float64, options risk.Options) (*Result, error) {
	return m.at(ctx, points, options, func(*Result) {})
}

// at is At, with a chance to change the values before they are put in order.
func (m *Model) at(ctx context.Context, points [][]float64, options risk.Options, change func(*Result)) (*Result, error) {
	q, result, err := ask(points, len(m.runs.columns), options)
	if err != nil || len(points) == 0 {
		return result, err
	}
	q.meter = parallel.NewMeter(m.progress)
	if result.Far, q.failed, err = m.support.judge(ctx, points); err != nil {
		return nil, err
	}
	if err := m.estimator.answer(ctx, q, points, result); err != nil {
		return nil, err
	}
	change(result)
	q.finish(result)
	return result, nil
}
