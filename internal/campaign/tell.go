package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/sonde/internal/simio"
	"example.com/sonde/internal/store"
	"example.com/sonde/internal/studyfile"
	"example.com/sonde/internal/table"
	"example.com/sonde/study"
)

// Told counts the rows of a table by what came of them.
type Told struct {
	// Done and Failed rows were news. Known ones had been told before, and Empty ones have no outputs yet.
	Done   int `json:"done"`
	Failed int `json:"failed"`
	Known  int `json:"known"`
	Empty  int `json:"empty"`
}

// Telling is what came of a call of Tell.
type Telling struct {
	Told     Told         `json:"told"`
	Runs     study.Counts `json:"runs"`
	Warnings []string     `json:"warnings"`
}

// Tell records the results in a table: all of them or, if a row is at fault,
// none. Only with replace may a row contradict a run that is done.
func Tell(ctx context.Context, file *studyfile.Study, options Options, reader *table.Reader, replace bool) (Telling, error) {
	rows, err := file.NewRows(reader, true)
	if err != nil {
		return Telling{}, InputError{err}
	}
	if err := rows.NeedInputs(); err != nil && !rows.Numbered() {
		return Telling{}, InputError{fmt.Errorf("%w\nEach row needs the run's number, in a column named run, or else all its inputs", err)}
	}
	// The table is read before the study is locked: it may come through a pipe from 'sonde ask'.
	const maxValues = 10_000_000
	var all []*studyfile.Row
	limit := min(MaxByHand, maxValues/file.Width())
	if err := rows.Each(ctx, func(row studyfile.Row) error {
		if len(all) == limit {
			return fmt.Errorf("%s has more than the limit of %d rows; tell it in parts", reader.Name, limit)
		}
		all = append(all, &row)
		return nil
	}); err != nil {
		return Telling{}, InputError{err}
	}
	if err := stateOf(file, options.Dir).needStore(file); err != nil {
		return Telling{}, err
	}
	return withHand(ctx, file, options, func(w *writer, records []store.Record) (Telling, error) {
		defer w.observer.Busy("finding the rows' runs")()
		w.unsaved.Records = slices.Grow(w.unsaved.Records, len(all))
		t := teller{writer: w, rows: rows, records: records, replace: replace}
		for _, row := range all {
			if err := ctx.Err(); err != nil {
				return Telling{}, err
			}
			if err := t.tell(*row); err != nil {
				return Telling{}, InputError{fmt.Errorf("%w\nNo row of the table was recorded", err)}
			}
		}
		telling := Telling{t.told, count(records), []string{}}
		if names := rows.Ignored(); len(names) > 0 {
			telling.Warnings = append(telling.Warnings, fmt.Sprintf("the study computes %s, so the table's values are not read", strings.Join(names, ", ")))
		}
		return telling, nil
	})
}

type teller struct {
	*writer
	rows    *studyfile.Rows
	records []store.Record
	replace bool
	told    Told
	// sorted holds the runs that were asked for, in the order of the input at key.
	sorted []*store.Record
	key    int
}

func (t *teller) tell(row studyfile.Row) error {
	record, err := t.find(row)
	if err != nil {
		return err
	}
	if row.Status == study.Pending {
		t.told.Empty++
		return nil
	}
	conflict := t.conflict(row, record)
	switch {
	case conflict == nil && record.Status == row.Status:
		t.told.Known++
		return nil
	case isImported(*record):
		return t.rows.ErrorAt(row.Line, -1, fmt.Sprintf("run %d was imported; change it in the imported table", record.ID))
	case conflict != nil && !t.replace:
		return fmt.Errorf("%w; --replace puts the table's result in its place", conflict)
	}
	failure := errors.New(row.Reason)
	if row.Status == study.Done {
		failure = t.file.Compute(record.Inputs, row.Outputs)
	}
	if failure != nil && record.Status == study.Failed {
		t.told.Known++
		return nil
	}
	// The folder of the run's job, if it had one, no longer speaks for it.
	if record.Attempt > 0 {
		t.abandon(record, "its result was told")
	}
	if settle(record, row.Outputs, failure); failure == nil {
		t.told.Done++
	} else {
		t.told.Failed++
	}
	t.record(record)
	return nil
}

// conflict says how a row contradicts a run that is done.
func (t *teller) conflict(row studyfile.Row, record *store.Record) error {
	if record.Status != study.Done || row.Status == study.Pending {
		return nil
	}
	if row.Status == study.Failed {
		return t.rows.ErrorAt(row.Line, -1, fmt.Sprintf("the row says that run %d failed, which conflicts with the outputs that it has", record.ID))
	}
	for i, output := range t.file.Outputs {
		if told, had := row.Outputs[i], record.Outputs[i]; output.Source != nil && !sameOutput(told, had) {
			text := simio.Variable{}.Text
			return t.rows.ErrorAt(row.Line, -1, fmt.Sprintf("%s = %s conflicts with the %s that run %d has", output.Name, text(told), text(had), record.ID))
		}
	}
	return nil
}

// find returns the run that a row tells of.
func (t *teller) find(row studyfile.Row) (*store.Record, error) {
	if !t.rows.Numbered() {
		return t.findByInputs(row)
	}
	i := position(t.records, row.ID)
	if i < 0 {
		return nil, t.rows.ErrorAt(row.Line, -1, fmt.Sprintf("the study has no run %d", row.ID))
	}
	record := &t.records[i]
	if k := t.mismatch(row, record); k >= 0 {
		input := t.file.Inputs[k]
		return nil, t.rows.ErrorAt(row.Line, t.rows.InputColumn(k), fmt.Sprintf("run %d was asked for with %s, not %s; if that is only a coarse rounding, leave the column out; %s",
			row.ID, input.Text(record.Inputs[k]), input.Text(row.Inputs[k]), otherInputs))
	}
	return record, nil
}

const otherInputs = "runs made at inputs of your own go in the study's import table"

// findByInputs takes the one run with the row's inputs. Of runs at the very
// same point, it takes one that has the row's result, or else one that is pending.
func (t *teller) findByInputs(row studyfile.Row) (*store.Record, error) {
	for i, input := range t.file.Inputs {
		if input.Axis >= 0 && math.IsNaN(row.Inputs[i]) {
			return nil, t.rows.ErrorAt(row.Line, t.rows.InputColumn(i), "without a column named run, each input needs a value")
		}
	}
	var best *store.Record
	for _, record := range t.near(row) {
		switch {
		case t.mismatch(row, record) >= 0:
		case best == nil:
			best = record
		case !slices.Equal(best.Inputs, record.Inputs) || t.file.Stochastic:
			return nil, t.rows.ErrorAt(row.Line, -1, fmt.Sprintf("the inputs fit both run %d and run %d; keep the column named run", best.ID, record.ID))
		case best.Status != study.Pending && record.Status == study.Pending:
			best = record
		}
	}
	if best == nil {
		return nil, t.rows.ErrorAt(row.Line, -1, "no run was asked for with these inputs; "+otherInputs)
	}
	return best, nil
}

// near returns the runs whose key input may have been rounded to the row's.
func (t *teller) near(row studyfile.Row) []*store.Record {
	if t.sorted == nil {
		t.key = slices.IndexFunc(t.file.Inputs, func(in studyfile.Input) bool { return in.Axis >= 0 })
		for i := range t.records {
			if !isImported(t.records[i]) {
				t.sorted = append(t.sorted, &t.records[i])
			}
		}
		slices.SortStableFunc(t.sorted, func(a, b *store.Record) int { return cmp.Compare(a.Inputs[t.key], b.Inputs[t.key]) })
	}
	search := func(value float64) int {
		i, _ := slices.BinarySearchFunc(t.sorted, value, func(r *store.Record, value float64) int { return cmp.Compare(r.Inputs[t.key], value) })
		return i
	}
	told := row.Inputs[t.key]
	return t.sorted[search(told-slack(told)):search(told+2*slack(told))]
}

// mismatch returns an input that the row gives and that is no rounding of the run's, or −1.
func (t *teller) mismatch(row studyfile.Row, record *store.Record) int {
	// A rounding that moves an input by more than this share of its range makes another run.
	const coarsest = 0.05
	space, told := t.file.Space, append(make([]float64, 0, 32), record.Inputs...)
	for i, input := range t.file.Inputs {
		value := row.Inputs[i]
		if math.IsNaN(value) || value == told[i] {
			continue
		}
		if input.Labels != nil || math.Abs(value-told[i]) > slack(value) || told[i] == math.Trunc(told[i]) && math.Abs(told[i]) < 1000 {
			return i
		}
		told[i] = value
	}
	if slices.Equal(told, record.Inputs) {
		return -1
	}
	asked, rounded := space.ToModel(nil, t.file.Point(record.Inputs)), space.ToModel(nil, t.file.Point(told))
	return slices.IndexFunc(t.file.Inputs, func(input studyfile.Input) bool {
		if input.Axis < 0 {
			return false
		}
		at, _ := space.ModelRange(input.Axis)
		return math.Abs(asked[at]-rounded[at]) > coarsest
	})
}

// digits returns how many digits a number has, and the size of its last one.
func digits(x float64) (n int, unit float64) {
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(math.Abs(x), 'e', -1, 64), "e")
	power, _ := strconv.Atoi(exponent)
	n = max(1, len(mantissa)-1)
	return n, math.Pow10(power - n + 1)
}

// slack is how far a number may lie from one that was rounded to x, in decimal or in single precision.
func slack(x float64) float64 {
	_, unit := digits(x)
	return 0.51*unit + 1.2e-7*math.Abs(x)
}

// sameOutput reports whether one of two values is the other, rounded to a few digits.
func sameOutput(told, had float64) bool {
	gap := math.Abs(told - had)
	if gap <= min(slack(told), 0.005*math.Abs(had)) {
		return true
	}
	n, _ := digits(had)
	return n >= 4 && gap <= slack(had)
}
