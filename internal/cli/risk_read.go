package cli

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"example.com/sonde/internal/table"
	"example.com/sonde/risk"
	"example.com/sonde/study"
)

const (
	// maxKeptValues bounds the values of all tails that are in memory together.
	maxKeptValues = 100_000_000
	// keptForPipes is how many are kept, whatever the tails need so far, of input that cannot be read twice.
	keptForPipes = 2_500_000
	// maxRiskResults bounds columns × levels × measures.
	maxRiskResults = 100_000
)

var errTailsTooLarge = fmt.Errorf("the tails have more than the limit of %d values in all; take fewer columns or levels nearer to 0 or 1, or give --stream", maxKeptValues)

// estimator is a risk.Sample or a risk.Stream.
type estimator interface {
	Add(values ...float64)
	AddFailed(count int)
	Kept() int
	Estimates() ([]risk.Estimate, error)
}

// answer reads the table once or, if its largest values come first, twice.
func (r *riskRequest) answer(cmd *cobra.Command) (*riskSummary, error) {
	for rows := 0; ; {
		reader, err := openTableOrStudy(cmd, r.path, r.dir, r.table)
		if err != nil {
			return nil, err
		}
		summary, err := r.read(cmd, reader, max(rows, reader.Rows))
		reader.Close()
		switch {
		case !errors.Is(err, risk.ErrOrder):
			return summary, badInput(err)
		case rows > 0 || !reader.IsFile():
			return nil, badInput(fmt.Errorf("%w; put them in a file, which can be read twice, or give --stream", err))
		}
		rows = summary.N
	}
}

// read measures a table of which the number of rows is known, or else 0.
func (r *riskRequest) read(cmd *cobra.Command, reader *table.Reader, rows int) (*riskSummary, error) {
	columns, err := r.pickColumns(reader)
	if err != nil {
		return nil, err
	}
	estimators, err := r.estimators(reader, len(columns), rows)
	if err != nil {
		return nil, err
	}
	for j := 0; r.plot != "" && j < min(len(estimators), mostPanels); j++ {
		estimators[j] = newSketch(estimators[j])
	}
	feed := riskFeed{reader: reader, columns: columns, estimators: estimators, skipMissing: r.table.SkipMissing}
	if err := feed.run(cmd); err != nil {
		return nil, err
	}
	summary := &riskSummary{N: feed.values, Failed: feed.failed, Warnings: feed.warnings()}
	progress := newProgress(cmd, "measuring")
	defer progress.Clear()
	for j, column := range columns {
		estimates, err := interruptible(cmd.Context(), estimators[j].Estimates)
		if err != nil {
			return summary, fmt.Errorf("%s: column %s: %w", reader.Name, reader.Names[column], err)
		}
		for _, e := range estimates {
			e.Output = reader.Names[column]
			summary.Results = append(summary.Results, e)
		}
		if s, ok := estimators[j].(*sketch); ok {
			summary.panels = append(summary.panels, s.panel(reader.Names[column], estimates))
		}
		estimators[j] = nil // frees its values
		progress.Show(float64(j+1) / float64(len(columns)))
	}
	return summary, nil
}

func (r *riskRequest) pickColumns(reader *table.Reader) ([]int, error) {
	var names []string
	for _, list := range r.columns {
		// A name may itself hold a comma.
		if _, err := reader.Column(list); err == nil {
			names = append(names, list)
		} else {
			names = append(names, strings.Split(list, ",")...)
		}
	}
	_, columns, err := reader.Roles(nil, names)
	if results := len(columns) * len(r.options.Levels) * (2 + len(r.options.Bregman)); results > maxRiskResults {
		return nil, fmt.Errorf("these columns, levels and measures make %d results, and the limit is %d", results, maxRiskResults)
	}
	return columns, err
}

func (r *riskRequest) estimators(reader *table.Reader, columns, rows int) (all []estimator, err error) {
	const many = 1 << 50
	if exact := !r.stream && r.textbook == nil; exact && min(rows, r.options.TailSize(min(rows, many))) > maxKeptValues/columns {
		return nil, fmt.Errorf("%s: %w", reader.Name, errTailsTooLarge)
	}
	switch {
	case reader.IsExport():
		rows = many // how deep the bounds lie depends on the failed runs
	case rows == 0 && !reader.IsFile():
		rows = int(keptForPipes / float64(columns) * many / float64(r.options.TailSize(many)))
	}
	all = make([]estimator, columns)
	for j := 0; j < columns && err == nil; j++ {
		switch {
		case r.textbook != nil:
			all[j], err = r.textbook.NewStream(r.options)
		case r.stream:
			all[j], err = risk.NewStream(r.options)
		default:
			all[j], err = risk.NewSample(r.options, rows)
		}
	}
	return all, err
}

// riskFeed gives each column's values to its estimator. Of an export it gives only the draws of the input law.
type riskFeed struct {
	reader      *table.Reader
	columns     []int
	estimators  []estimator
	skipMissing bool

	values, failed, pending, chosen, skipped int
}

func (f *riskFeed) run(cmd *cobra.Command) error {
	selection, add := table.Selection{Numbers: f.columns}, f.addBlock
	if f.reader.IsExport() {
		selection.Texts, selection.KeepMissing, add = []int{table.StatusColumn, table.OriginColumn}, true, f.addRuns
	}
	progress := newProgress(cmd, "reading")
	defer progress.Clear()
	err := f.reader.Each(cmd.Context(), selection, func(b *table.Block) error {
		err, kept := add(b), 0
		for _, e := range f.estimators {
			kept += e.Kept()
		}
		if kept > 3*maxKeptValues {
			return fmt.Errorf("%s: %w", f.reader.Name, errTailsTooLarge)
		}
		if done := f.reader.Progress(); done > 0 {
			progress.Show(done)
		} else {
			progress.Count(f.values)
		}
		return err
	})
	switch {
	case err != nil:
		return err
	case f.values == 0 && f.reader.IsExport():
		return fmt.Errorf("%s: no finished run was drawn independently from the input law, so the runs are no sample of it; 'sonde status' gives the study's own answer", f.reader.Name)
	case f.values == 0:
		return fmt.Errorf("%s: the table has no values", f.reader.Name)
	}
	for _, e := range f.estimators {
		e.AddFailed(f.failed)
	}
	return nil
}

func (f *riskFeed) addBlock(b *table.Block) error {
	for j, values := range b.Numbers {
		f.estimators[j].Add(values...)
	}
	f.values += b.Len()
	return nil
}

func (f *riskFeed) addRuns(b *table.Block) error {
	var rows []int
	for i := range b.Len() {
		status, origin, gap := study.Status(strings.ToLower(b.Texts[0][i])), study.Origin(strings.ToLower(b.Texts[1][i])), -1
		for j, values := range b.Numbers {
			if gap < 0 && math.IsNaN(values[i]) {
				gap = f.columns[j]
			}
		}
		switch {
		case origin != study.Sampled:
			f.chosen++
		case status == study.Failed:
			f.failed++
		case status == study.Pending:
			f.pending++
		case status != study.Done:
			return f.reader.ErrorAt(b.Line(i), table.StatusColumn, fmt.Sprintf("%q is not done, failed or pending", status))
		case gap < 0:
			rows = append(rows, i)
		case f.skipMissing:
			f.skipped++
		default:
			return f.reader.ErrorAt(b.Line(i), gap, "the run is done but lacks this number; --skip-missing leaves such rows out")
		}
	}
	for j, values := range b.Numbers {
		for k, i := range rows {
			values[k] = values[i]
		}
		f.estimators[j].Add(values[:len(rows)]...)
	}
	f.values += len(rows)
	return nil
}

func (f *riskFeed) warnings() []string {
	f.reader.Skipped += f.skipped
	warnings := leftOut(f.reader)
	if f.chosen > 0 {
		warnings = append(warnings, fmt.Sprintf("runs left out because they were not drawn independently from the input law: %d", f.chosen))
	}
	if f.failed > 0 {
		warnings = append(warnings, fmt.Sprintf("failed runs: %d; the values are those of the other runs, and the intervals allow for any result of the failed ones", f.failed))
	}
	if f.pending > 0 {
		warnings = append(warnings, fmt.Sprintf("pending runs left out: %d", f.pending))
	}
	return warnings
}
