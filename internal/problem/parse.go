package problem

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/sonde/internal/formula"
	"example.com/sonde/study"
)

const (
	// MaxConstraints is the most comparisons that a problem's constraints can have.
	MaxConstraints = 100
	// FarthestLevel is the smallest tail that a measure can have.
	FarthestLevel = 1e-9
)

// Definition is a constant or a computed input that terms can use.
type Definition struct {
	Name string
	// Formula uses the inputs and earlier definitions.
	Formula string
	// Labels are the strings into which the value is an index, if it is no plain number.
	Labels []string
}

// New returns a problem with no terms yet, over a study's inputs and outputs.
func New(config study.Config, definitions []Definition) (*Problem, error) {
	p := &Problem{space: config.Space}
	for i, input := range config.Space.Inputs() {
		p.variables, p.kinds = append(p.variables, formula.Variable{Name: input.Name, Labels: input.Labels}), append(p.kinds, random)
		if input.Chosen {
			p.kinds[i] = chosen
			if !config.Space.Independent(i) {
				return nil, fmt.Errorf("%s is chosen, not random, so it cannot be correlated with another input", input.Name)
			}
		}
	}
	if !slices.Contains(p.kinds, chosen) {
		return nil, errors.New("there is no input to choose: an input with a law or weights is random, so give those to optimise only min and max, or values")
	}
	for _, d := range definitions {
		f, err := formula.Parse(d.Formula, p.variables)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", d.Name, err)
		}
		p.definitions, p.kinds = append(p.definitions, f), append(p.kinds, p.kind(f))
		p.variables = append(p.variables, formula.Variable{Name: d.Name, Labels: d.Labels})
	}
	p.variables = append(p.variables, formula.Variables(config.Outputs...)...)
	p.kinds = append(p.kinds, slices.Repeat([]kind{simulated}, len(config.Outputs))...)
	return p, nil
}

func (p *Problem) kind(parts ...*formula.Formula) (k kind) {
	for _, f := range parts {
		for _, used := range f.Uses() {
			k = max(k, p.kinds[used])
		}
	}
	return k
}

// number returns the value of text, if it is a formula that depends on nothing.
func (p *Problem) number(text string) (float64, bool) {
	f, err := formula.Parse(text, p.variables)
	if err != nil || p.kind(f) != constant {
		return 0, false
	}
	value := f.Eval(p.row(make([]float64, p.space.Dim()), nil))
	return value, math.Abs(value) < largest
}

// AddObjective adds a term to minimise, with sign 1, or to maximise, with −1.
// Empty text stands for the only output.
func (p *Problem) AddObjective(text string, sign float64) error {
	if first := slices.Index(p.kinds, simulated); text == "" && first == len(p.kinds)-1 {
		text = p.variables[first].Name
	} else if text == "" {
		return errors.New("the study has several outputs, so the goal must say which is the output to optimise")
	}
	t, err := p.measured(text, sign)
	switch {
	case err != nil:
		return err
	case p.kind(t.parts...) == constant:
		return fmt.Errorf("%q is a constant, so there is nothing to optimise", text)
	case slices.ContainsFunc(p.Objectives, func(other Term) bool { return other.Name == t.Name }):
		return fmt.Errorf("%s is an objective twice", t.Name)
	}
	t.Text, t.Simulated = strings.TrimSpace(text), p.kind(t.parts...) == simulated
	p.Objectives = append(p.Objectives, t)
	return nil
}

// AddConstraint adds a term for each comparison that must hold.
func (p *Problem) AddConstraint(text string) error {
	if len(text) > formula.MaxLength {
		return fmt.Errorf("a constraint is longer than the limit of %d characters", formula.MaxLength)
	}
	comparisons, all := clauses(text)
	if !all || comparisons == nil {
		t, err := p.event(text)
		if err != nil {
			return err
		}
		return p.constrain(t.opposite(), text)
	}
	for _, c := range comparisons {
		t, err := p.bounded(c)
		if err == nil {
			err = p.constrain(t, text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Problem) constrain(t Term, text string) error {
	t.Text, t.Simulated = strings.TrimSpace(text), p.kind(t.parts...) == simulated
	switch kind := p.kind(t.parts...); {
	case len(p.Constraints)+len(p.Walls) == MaxConstraints:
		return fmt.Errorf("there are more constraints than the limit of %d", MaxConstraints)
	case kind == constant:
		return fmt.Errorf("the constraint %q depends on no input or output", text)
	case kind == chosen && t.Measure == Mean:
		p.Walls = append(p.Walls, t)
	default:
		p.Constraints = append(p.Constraints, t)
	}
	return nil
}

// sides picks the subject of a comparison: the side that varies, or else the
// difference of the two. The comparison says that sign × subject is at most sign × bound.
func (p *Problem) sides(c comparison) (subject string, sign, bound float64) {
	if bound, ok := p.number(c.large); ok {
		return c.small, 1, bound
	}
	if bound, ok := p.number(c.small); ok {
		return c.large, -1, bound
	}
	return difference(c.small, c.large), 1, 0
}

func (p *Problem) bounded(c comparison) (Term, error) {
	subject, sign, bound := p.sides(c)
	t, err := p.measured(subject, sign)
	switch {
	case err != nil:
		return t, err
	case t.Measure != Probability:
		if t.Limit = sign * bound; c.strict {
			t.Limit = math.Nextafter(t.Limit, math.Inf(-1))
		}
		return t, nil
	case t.Wanted:
		t.Chance = 1 - bound
	default:
		t.Chance = bound
	}
	return t, checkLevel("the bound of a probability", bound)
}

func checkLevel(what string, level float64) error {
	switch {
	case level > 1 && level < 100:
		return fmt.Errorf("%s must lie between 0 and 1: for %v%%, write %.12g", what, level, level/100)
	case !(level > 0 && level < 1):
		return fmt.Errorf("%s must lie strictly between 0 and 1, not %v", what, level)
	case min(level, 1-level) < 0.999*FarthestLevel:
		return fmt.Errorf("%s is nearer to 0 or 1 than the limit of %v", what, FarthestLevel)
	}
	return nil
}

var measures = []Measure{Mean, Quantile, Superquantile, Probability}

// measured reads a formula, or one measure of a formula.
func (p *Problem) measured(text string, sign float64) (t Term, err error) {
	if len(text) > formula.MaxLength {
		return t, fmt.Errorf("a formula is longer than the limit of %d characters", formula.MaxLength)
	}
	text = bare(text)
	name, inside, ok := call(text)
	measure := Measure(strings.ToLower(name))
	if !ok || !slices.Contains(measures, measure) {
		return p.plain(text, sign)
	}
	if measure != Mean && !p.Uncertain() {
		return t, fmt.Errorf("%s is taken over the random inputs, and there are none: give a law to those that are not chosen", text)
	}
	switch arguments, _ := split(inside, ","); {
	case measure == Mean && len(arguments) == 1:
		t, err = p.plain(inside, sign)
	case measure == Probability && len(arguments) == 1:
		if t, err = p.event(inside); sign < 0 {
			t = t.opposite()
			t.Wanted = true
		}
	case measure == Mean || measure == Probability:
		err = fmt.Errorf("in %q: %s takes one argument; write decimals with a point", text, measure)
	case len(arguments) != 2:
		err = fmt.Errorf("in %q: %s takes an output and a level, as in %[2]s(cost, 0.95)", text, measure)
	default:
		if t, err = p.plain(arguments[0], sign); err != nil {
			return t, err
		}
		if t.Level, ok = p.number(arguments[1]); !ok {
			return t, fmt.Errorf("in %q: the level must be a number, such as 0.95", text)
		}
		err = checkLevel("the level of "+text, t.Level)
	}
	t.Name, t.Measure = text, measure
	return t, err
}

func (p *Problem) plain(text string, sign float64) (Term, error) {
	source := text
	if slices.ContainsFunc(p.variables, func(v formula.Variable) bool { return v.Name == text }) && len(tokens().FindAllString(text, 2)) > 1 {
		source = fmt.Sprintf("%q", text)
	}
	f, err := p.parse(source, formula.Parse)
	return Term{Name: text, Subject: text, Sign: sign, Measure: Mean, parts: []*formula.Formula{f}}, err
}

// parse reads a formula in which no measure may stand.
func (p *Problem) parse(text string, parse func(string, []formula.Variable) (*formula.Formula, error)) (*formula.Formula, error) {
	words := tokens().FindAllString(text, -1)
	for i := 1; i < len(words); i++ {
		if words[i] == "(" && slices.Contains(measures, Measure(strings.ToLower(words[i-1]))) {
			return nil, fmt.Errorf("in %q: a %s must be a whole objective, or one side of an inequality with a number on the other, "+
				`as in "probability(stress > yield) <= 0.001"`, text, words[i-1])
		}
	}
	return parse(text, p.variables)
}

// event reads a condition as a term whose value is above its Limit where the condition holds.
func (p *Problem) event(text string) (Term, error) {
	margin, err := p.parse(text, formula.ParseInequality)
	if err != nil {
		return Term{}, err
	}
	comparisons, all := clauses(text)
	if len(comparisons) == 1 {
		c := comparisons[0]
		subject, sign, bound := p.sides(comparison{small: c.large, large: c.small})
		t, err := p.plain(subject, sign)
		if t.Threshold, t.Limit = bound, sign*bound; !c.strict {
			t.Limit = math.Nextafter(t.Limit, math.Inf(-1))
		}
		return t, err
	}
	name := "the margin of " + bare(text)
	t := Term{Name: name, Subject: name, Sign: 1, Measure: Mean, Limit: -math.SmallestNonzeroFloat64, least: all}
	for _, c := range comparisons {
		operator := map[bool]string{true: " < ", false: " <= "}[c.strict]
		part, err := formula.ParseInequality("("+c.small+")"+operator+"("+c.large+")", p.variables)
		if err != nil {
			return t, err
		}
		t.parts = append(t.parts, part)
	}
	if t.parts == nil {
		t.parts = append(t.parts, margin)
	}
	return t, nil
}

// opposite returns the event that holds where t does not.
func (t Term) opposite() Term {
	t.Sign, t.Limit = -t.Sign, math.Nextafter(-t.Limit, math.Inf(-1))
	return t
}
