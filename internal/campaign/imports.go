package campaign

import (
	"encoding/binary"
	"math"
	"slices"

	"example.com/sonde/internal/store"
	"example.com/sonde/study"
)

// withImports adds the rows of the imported table to the study's own runs. The
// table is the truth about them: change gets what brings the store into line with it.
func (h *history) withImports(own []store.Record, change *store.Change) []store.Record {
	if len(h.file.Imported) == 0 && len(h.own) == len(h.Records) {
		return own
	}
	stored := slices.DeleteFunc(slices.Clone(h.Records), func(r store.Record) bool { return !isImported(r) })
	// A study that imports its own export would otherwise count those runs twice.
	made := map[string]bool{}
	for i := range own {
		made[string(appendValues(nil, &own[i].Run))] = true
	}
	records, last := slices.Grow(slices.Clip(own), len(h.file.Imported)), 0
	if n := len(h.Records); n > 0 {
		last = h.Records[n-1].ID
	}
	for _, run := range h.file.Imported {
		values := appendValues(nil, &run)
		if made[string(values)] {
			continue
		}
		record, current := store.Record{Run: run, Edition: h.number}, false
		if len(stored) > 0 {
			old := &stored[0]
			current = old.Edition == h.number && old.Reason == run.Reason && slices.Equal(values, appendValues(nil, &old.Run))
			record.ID, stored = old.ID, stored[1:]
		} else {
			last++
			record.ID = last
		}
		if records = append(records, record); !current {
			change.Records = append(change.Records, record)
		}
	}
	for _, gone := range stored {
		change.Withdrawn = append(change.Withdrawn, gone.ID)
	}
	slices.SortFunc(records, func(a, b store.Record) int { return a.ID - b.ID })
	return records
}

// appendValues appends bytes that are equal for runs with the same status, inputs and outputs.
func appendValues(bytes []byte, run *study.Run) []byte {
	bytes = append(bytes, run.Status...)
	for _, values := range [][]float64{run.Inputs, run.Outputs} {
		for _, value := range values {
			bytes = binary.LittleEndian.AppendUint64(bytes, math.Float64bits(value))
		}
	}
	return bytes
}
