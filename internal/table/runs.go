package table

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/spell"
)

// maxMagnitude bounds the values that a model is given, so that their squares stay finite.
const maxMagnitude = 1e150

// Labels numbers the texts of an input that has no order.
type Labels struct {
	Texts []string
	// Most is how many there may be, as new ones are learnt. If it is 0, a new one is refused.
	Most int
	// Counts says how many rows have had each text.
	Counts []int

	spellings map[string]int
}

func (l *Labels) number(text string) (float64, error) {
	i, known := l.spellings[text]
	if !known {
		var err error
		if i, err = l.find(norm.NFC.String(strings.TrimSpace(text))); err != nil {
			return 0, err
		}
		if l.spellings == nil {
			l.spellings = map[string]int{}
		}
		if len(l.spellings) < 4*len(l.Texts) {
			l.spellings[strings.Clone(text)] = i
		}
		l.Counts = append(l.Counts, make([]int, len(l.Texts)-len(l.Counts))...)
	}
	l.Counts[i]++
	return float64(i), nil
}

func (l *Labels) find(label string) (int, error) {
	i := slices.Index(l.Texts, label)
	// Among new labels, letter case tells only short ones apart, such as Co and CO.
	if i < 0 && (l.Most == 0 || len(label) > 2) {
		i = slices.IndexFunc(l.Texts, func(other string) bool { return strings.EqualFold(label, other) })
	}
	switch {
	case i >= 0:
		return i, nil
	case l.Most == 0:
		return 0, fmt.Errorf("no run has %q%s", brief(label), spell.Hint(label, l.Texts))
	case len(l.Texts) == l.Most:
		return 0, fmt.Errorf("the column has more than the limit of %d different texts; --inputs chooses the columns that are inputs", l.Most)
	}
	l.Texts = append(l.Texts, strings.Clone(label))
	return len(l.Texts) - 1, nil
}

// RunColumns says which columns make up a run, and which runs of an export are wanted.
type RunColumns struct {
	Inputs, Outputs, Texts []int
	// Labels is nil, or has an entry for each input: nil for one that is a number.
	Labels []*Labels
	// Origin, unless it is empty, leaves out the runs that have another.
	Origin string
	// KeepFailed gives the failed runs too, with NaN for their outputs.
	KeepFailed bool
}

// TextLabels returns empty labels for those of the columns that hold text, and nil for the others.
func (r *Reader) TextLabels(columns []int, most int) []*Labels {
	labels := make([]*Labels, len(columns))
	for k, column := range columns {
		if r.isText(column) {
			labels[k] = &Labels{Most: most}
		}
	}
	return labels
}

// Runs is Each for rows that are runs. It gives their inputs as points, which use
// may keep, and a block of their outputs and texts. If outputs are asked for,
// an export's runs that have none are counted and left out.
func (r *Reader) Runs(ctx context.Context, c RunColumns, use func(points [][]float64, rest *Block) error) error {
	f := runFilter{Reader: r, RunColumns: c, sorts: r.IsExport() && len(c.Outputs) > 0}
	if f.Labels == nil {
		f.Labels = make([]*Labels, len(c.Inputs))
	}
	s := Selection{Numbers: slices.Clone(c.Outputs), Texts: slices.Clone(c.Texts), KeepMissing: f.sorts}
	for k, column := range c.Inputs {
		list := &s.Numbers
		if f.Labels[k] != nil {
			list = &s.Texts
		}
		f.places, *list = append(f.places, len(*list)), append(*list, column)
	}
	if f.sorts {
		s.Texts = append(s.Texts, originColumn, statusColumn)
	}
	return r.Each(ctx, s, func(b *Block) error {
		if len(c.Inputs) == 0 && !f.sorts {
			return use(nil, b)
		}
		points, kept := num.Zeros(b.Len(), len(c.Inputs)), 0
		for row := range b.Len() {
			if ok, err := f.read(points[kept], b, row); err != nil {
				return err
			} else if ok {
				b.move(kept, row)
				kept++
			}
		}
		b.truncate(kept)
		return use(points[:kept], &Block{Numbers: b.Numbers[:len(c.Outputs)], Texts: b.Texts[:len(c.Texts)], lines: b.lines, linesBefore: b.linesBefore})
	})
}

type runFilter struct {
	*Reader
	RunColumns
	// sorts says that a block's last two texts are each run's origin and status.
	sorts bool
	// places gives each input's place among a block's numbers or texts.
	places []int
}

// read writes a row's point, and reports whether the row is wanted.
func (f *runFilter) read(point []float64, b *Block, row int) (ok bool, err error) {
	outputs, failed := b.Numbers[:len(f.Outputs)], false
	if f.sorts {
		origin, status := b.Texts[len(b.Texts)-2][row], b.Texts[len(b.Texts)-1][row]
		switch outcome := Outcome(status); {
		case f.Origin != "" && !strings.EqualFold(origin, f.Origin):
			f.Foreign++
			return false, nil
		case outcome == "":
			return false, f.ErrorAt(b.Line(row), statusColumn, fmt.Sprintf("%q is not done, failed or pending", status))
		case outcome == "failed":
			if f.Failed++; !f.KeepFailed {
				return false, nil
			}
			failed = true
		// Users fill in exports, so outputs overrule the status.
		case outcome == "pending" && slices.ContainsFunc(outputs, func(values []float64) bool { return math.IsNaN(values[row]) }):
			f.Pending++
			return false, nil
		}
	}
	for j, values := range outputs {
		if failed {
			values[row] = math.NaN()
		} else if !f.takes(values[row]) {
			return false, f.reject(values[row], b.Line(row), f.Outputs[j])
		}
	}
	for k, place := range f.places {
		if f.Labels[k] == nil {
			point[k] = b.Numbers[place][row]
		} else if text := b.Texts[place][row]; strings.TrimSpace(text) == "" {
			point[k] = math.NaN()
		} else if point[k], err = f.Labels[k].number(text); err != nil {
			return false, f.ErrorAt(b.Line(row), f.Inputs[k], err.Error())
		}
		if !f.takes(point[k]) {
			return false, f.reject(point[k], b.Line(row), f.Inputs[k])
		}
	}
	return true, nil
}

func (f *runFilter) takes(value float64) bool {
	return math.Abs(value) <= maxMagnitude || len(f.places) == 0 && !math.IsNaN(value)
}

// reject returns the error about a value, or nil if its row is merely left out.
func (f *runFilter) reject(value float64, line, column int) error {
	switch {
	case !math.IsNaN(value):
		return f.ErrorAt(line, column, fmt.Sprintf("%v is larger than the limit of %v", value, maxMagnitude))
	case !f.options.SkipMissing:
		return f.ErrorAt(line, column, "the value is missing"+f.options.advice(skipAdvice))
	}
	f.Skipped++
	return nil
}

// Outcome returns done, failed or pending for the words in which tables say how a run went, and else "".
func Outcome(word string) string {
	switch strings.ToLower(word) {
	case "done", "ok", "success", "succeeded", "completed", "finished":
		return "done"
	case "failed", "fail", "failure", "error", "crashed", "diverged", "timeout":
		return "failed"
	case "pending", "running", "queued":
		return "pending"
	}
	return ""
}

// ReadAll returns some columns of all the rows, of which there may be none, but for an export's unfinished runs.
func (r *Reader) ReadAll(ctx context.Context, s Selection) (*Block, error) {
	all := new(Block)
	all.reset(s)
	err := r.Runs(ctx, RunColumns{Outputs: s.Numbers, Texts: s.Texts}, func(_ [][]float64, b *Block) error {
		for j := range b.Numbers {
			all.Numbers[j] = append(all.Numbers[j], b.Numbers[j]...)
		}
		for j := range b.Texts {
			all.Texts[j] = append(all.Texts[j], b.Texts[j]...)
		}
		for i := range b.Len() {
			all.lines = append(all.lines, int32(b.Line(i)))
		}
		if r.Exceeds(all.Len(), maxReadAll/max(1, len(s.Numbers)+len(s.Texts))) {
			return fmt.Errorf("%s has more than the limit of %d values", r.Name, maxReadAll)
		}
		return nil
	})
	return all, err
}
