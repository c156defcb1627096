package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"example.com/sonde/internal/table"
	"example.com/sonde/risk"
	"example.com/sonde/study"
)

const (
	// maxTailValues bounds all the tails together. Up to twice as many values are in memory.
	maxTailValues = 60_000_000
	// maxUnforeseen bounds the values in memory where the number of rows cannot be told beforehand.
	// Several columns get half, since the room of each may be twice what it holds.
	maxUnforeseen = 16_000_000
	// keptForPipes is how many are kept, whatever the tails need so far, of input that cannot be read twice.
	keptForPipes = 2_500_000
	// maxRiskResults bounds columns × levels × measures, and maxStreamResults does in a stream, where each takes up to 100 kB.
	maxRiskResults, maxStreamResults = 100_000, 5000
)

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
		reader, _, err := openRuns(cmd, r.path, r.dir, r.table)
		if err != nil {
			return nil, err
		}
		summary, err := r.read(cmd, reader, cmp.Or(rows, reader.Rows, reader.LikelyRows+reader.LikelyRows/50))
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

// read measures a table of which the number of rows is about known, or else 0.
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
	summary, mostKept := &riskSummary{}, 3*maxTailValues
	if r.stream {
		mostKept = maxUnforeseen
	} else if rows == 0 {
		mostKept = maxUnforeseen / min(2, len(columns))
	}
	if summary.N, err = feedEstimators(cmd, reader, columns, estimators, mostKept); err != nil {
		return nil, err
	}
	if summary.Failed, summary.Warnings = reader.Failed, leftOut(reader, false); summary.Failed > 0 {
		summary.Warnings = append(summary.Warnings, fmt.Sprintf("failed runs: %d; the values are those of the other runs, and the intervals allow for any result of the failed ones", summary.Failed))
	}
	_, err = await(cmd, "measuring", func(tell func(float64)) (any, error) {
		for j, name := range reader.NamesOf(columns) {
			estimates, err := estimators[j].Estimates()
			if err != nil {
				return nil, fmt.Errorf("%s: column %s: %w", reader.Name, name, err)
			}
			for _, e := range estimates {
				e.Output = name
				summary.Results = append(summary.Results, e)
			}
			if s, ok := estimators[j].(*sketch); ok {
				summary.panels = append(summary.panels, s.panel(name, estimates))
			}
			estimators[j] = nil // frees its values
			tell(float64(j+1) / float64(len(columns)))
		}
		return nil, nil
	})
	return summary, err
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
	limit := maxRiskResults
	if r.stream {
		limit = maxStreamResults
	}
	if results := len(columns) * len(r.options.Levels) * (2 + len(r.options.Bregman)); results > limit {
		return nil, fmt.Errorf("these columns, levels and measures make %d results, and the limit is %d", results, limit)
	}
	return columns, err
}

func (r *riskRequest) estimators(reader *table.Reader, columns, rows int) (all []estimator, err error) {
	const many = 1 << 50
	if !r.stream && min(rows, r.options.TailSize(min(rows, many))) > maxTailValues/columns {
		return nil, fmt.Errorf("%s: the tails have more than the limit of %d values in all; take fewer columns or levels nearer to 0 or 1, or give --stream", reader.Name, maxTailValues)
	}
	switch {
	case reader.IsExport():
		rows = many // how deep the bounds lie depends on the failed runs
	case reader.Rows == 0 && !reader.IsFile():
		rows = max(rows, int(keptForPipes/float64(columns)*many/float64(r.options.TailSize(many))))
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

// feedEstimators gives each column's values to its estimator, and counts them. Of an export it gives only the draws of the input law.
func feedEstimators(cmd *cobra.Command, reader *table.Reader, columns []int, estimators []estimator, mostKept int) (n int, err error) {
	err = reader.Runs(cmd.Context(), table.RunColumns{Outputs: columns, Origin: string(study.Sampled)}, func(_ [][]float64, b *table.Block) error {
		kept := 0
		for j, e := range estimators {
			e.Add(b.Numbers[j]...)
			kept += e.Kept()
		}
		if n += b.Len(); kept > mostKept {
			return fmt.Errorf("%s: the tails take more than the limit of %d values in memory; give a plain file or --stream, fewer columns, or levels nearer to 0 or 1", reader.Name, mostKept)
		}
		return nil
	})
	switch {
	case err != nil:
		return 0, err
	case n == 0 && reader.IsExport():
		return 0, fmt.Errorf("%s: no finished run was drawn independently from the input law, so the runs are no sample of it; 'sonde status' gives the study's own answer", reader.Name)
	case n == 0:
		return 0, fmt.Errorf("%s: the table has no values", reader.Name)
	}
	for _, e := range estimators {
		e.AddFailed(reader.Failed)
	}
	return n, nil
}
