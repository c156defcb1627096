package campaign

import (
	"bytes"
	"context"
	"encoding/binary"
	"math"
	"slices"

	"example.com/sonde/internal/store"
	"example.com/sonde/study"
)

// withImports adds the rows of the imported table to the study's own runs. The
// table is the truth about them: change, unless nil, gets what brings the store into line with it.
func (h *history) withImports(ctx context.Context, own []store.Record, change *store.Change) ([]store.Record, error) {
	if len(h.file.Imported) == 0 && len(h.own) == len(h.Records) {
		return own, nil
	}
	// A study that imports its own export would otherwise count those runs twice.
	made := make(map[string]bool, len(own))
	var values, others []byte
	for i := 0; i < len(own) && ctx.Err() == nil; i++ {
		values = appendValues(values[:0], &own[i].Run)
		made[string(values)] = true
	}
	records, stored, last := make([]store.Record, 0, len(own)+len(h.file.Imported)), h.Records, 0
	if n := len(stored); n > 0 {
		last = stored[n-1].ID
	}
	for i := range h.file.Imported {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		record, current := store.Record{Run: h.file.Imported[i], Edition: h.number}, false
		if values = appendValues(values[:0], &record.Run); made[string(values)] {
			continue
		}
		// Each row takes the ID of the next stored import, or else a new one.
		if next := slices.IndexFunc(stored, isImported); next >= 0 {
			old := &stored[next]
			others = appendValues(others[:0], &old.Run)
			current = old.Edition == h.number && old.Reason == record.Reason && bytes.Equal(values, others)
			record.ID, stored = old.ID, stored[next+1:]
		} else {
			last++
			record.ID, stored = last, nil
		}
		for ; len(own) > 0 && own[0].ID < record.ID; own = own[1:] {
			records = append(records, own[0])
		}
		if records = append(records, record); !current && change != nil {
			change.Records = append(slices.Grow(change.Records, len(h.file.Imported)-i), record)
		}
	}
	for _, gone := range stored {
		if isImported(gone) && change != nil {
			change.Withdrawn = append(change.Withdrawn, gone.ID)
		}
	}
	return append(records, own...), nil
}

// appendValues appends bytes that are equal for runs with the same status, inputs and outputs.
func appendValues(text []byte, run *study.Run) []byte {
	text = append(text, run.Status...)
	for _, values := range [][]float64{run.Inputs, run.Outputs} {
		for _, value := range values {
			text = binary.LittleEndian.AppendUint64(text, math.Float64bits(value))
		}
	}
	return text
}
