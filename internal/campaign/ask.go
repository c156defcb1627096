package campaign

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/sonde/internal/store"
	"example.com/sonde/internal/studyfile"
	"example.com/sonde/study"
)

// MaxByHand bounds the runs of one call of Ask, and the rows of one of Tell.
const MaxByHand = 1_000_000

// Asked is what Ask gives the user to run.
type Asked struct {
	// Runs have the values of every input.
	Runs []store.Record
	// Counts include them. Remaining is what the budget still allows.
	Counts    study.Counts
	Remaining int
}

// withHand opens a study for a user who makes its runs. Such calls take turns.
func withHand[T any](ctx context.Context, file *studyfile.Study, options Options, use func(*writer, []store.Record) (T, error)) (result T, err error) {
	done := options.Observer.Busy("waiting for another 'sonde ask' or 'sonde tell'")
	turn, err := stateOf(file, options.Dir).lock(ctx, handLock)
	if done(); err != nil {
		return result, err
	}
	defer turn.Close()
	w, err := openWriter(ctx, file, options)
	if err != nil {
		return result, err
	}
	defer w.close()
	if options.Restart && len(w.history.own) > 0 {
		if err := w.setAside(ctx); err != nil {
			return result, err
		}
	}
	defer w.observer.Busy("taking up the earlier runs")()
	records, err := w.history.accepted(ctx, options.KeepRuns)
	if err != nil {
		return result, err
	}
	if err := w.begin(options); err != nil {
		return result, err
	}
	if records, err = w.history.withImports(ctx, records, &w.unsaved); err != nil {
		return result, err
	}
	if result, err = use(w, records); err != nil {
		return result, err
	}
	return result, w.save(ctx)
}

// Ask chooses up to n new runs, allowing for those that are pending, and stores them as pending.
func Ask(ctx context.Context, file *studyfile.Study, options Options, n int) (Asked, error) {
	return withHand(ctx, file, options, func(w *writer, records []store.Record) (asked Asked, err error) {
		s, err := w.history.resume(ctx, records, w.budget, w.seed)
		if err != nil {
			return asked, err
		}
		defer w.observer.Busy("choosing runs")()
		for undefined := 0; len(asked.Runs) < n; {
			runs, err := s.Ask(ctx, n-len(asked.Runs))
			if err != nil {
				return asked, err
			}
			if len(runs) == 0 {
				break
			}
			asked.Runs, w.unsaved.Records = slices.Grow(asked.Runs, len(runs)), slices.Grow(w.unsaved.Records, len(runs))
			for _, run := range runs {
				record, err := w.newRecord(run)
				if err = cmp.Or(err, ctx.Err()); err != nil {
					return asked, err
				}
				if failure := file.Undefined(record.Inputs); failure == nil {
					asked.Runs = append(asked.Runs, record)
				} else {
					settle(&record, nil, failure)
					if undefined++; len(asked.Runs) == 0 && (study.Counts{Done: s.Counts().Done, Failed: undefined}).Hopeless() {
						return asked, InputError{fmt.Errorf("%s: no run can be made: %w", file.Path, failure)}
					}
					if err := s.Fail(record.ID, record.Reason); err != nil {
						return asked, err
					}
				}
				w.record(&record)
			}
		}
		asked.Counts, asked.Remaining = s.Counts(), s.Remaining()
		return asked, nil
	})
}
