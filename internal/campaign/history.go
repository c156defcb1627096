package campaign

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"example.com/sonde/internal/store"
	"example.com/sonde/internal/studyfile"
	"example.com/sonde/study"
)

// history is the contents of a store beside the study file as it is now.
type history struct {
	*store.Contents
	file     *studyfile.Study
	watcher  *studyfile.Watcher
	editions map[int]*edition
	// present is the file's edition. Its number is latest if the store has it already, and else one more.
	present        *edition
	number, latest int
}

func newHistory(file *studyfile.Study, contents *store.Contents) (*history, error) {
	watcher, err := file.Watch()
	if err != nil {
		return nil, InputError{err}
	}
	simulator, err := watcher.Fingerprint()
	if err != nil {
		return nil, InputError{err}
	}
	h := &history{Contents: contents, file: file, watcher: watcher, editions: map[int]*edition{}, present: newEdition(file, simulator)}
	for number, text := range contents.Editions {
		e := &edition{}
		if err := json.Unmarshal([]byte(text), e); err != nil {
			return nil, fmt.Errorf("the store is damaged: edition %d: %w", number, err)
		}
		h.editions[number], h.latest = e, max(h.latest, number)
	}
	for _, r := range contents.Records {
		if e := h.editions[r.Edition]; e == nil || len(r.Inputs) != len(e.Inputs) || r.Status == study.Done && len(r.Outputs) != len(e.Outputs) {
			return nil, fmt.Errorf("the store is damaged: run %d does not have the values that it should", r.ID)
		}
	}
	if h.number = h.latest; !reflect.DeepEqual(h.present, h.editions[h.latest]) {
		h.number++
	}
	return h, nil
}

// edits lists how the simulator differs from that of the stored runs.
func (h *history) edits() []string {
	if len(h.Records) == 0 {
		return nil
	}
	return h.present.editsSince(h.editions[h.latest])
}

// translate returns the records in the terms of an edition. Those of the given number are so already.
func (h *history) translate(to *edition, number int, carry func(*translation, store.Record) (store.Record, error)) ([]store.Record, error) {
	if !slices.ContainsFunc(h.Records, func(r store.Record) bool { return r.Edition != number }) {
		return h.Records, nil
	}
	records, translations := slices.Clone(h.Records), map[int]*translation{}
	for i, record := range records {
		if record.Edition == number {
			continue
		}
		if translations[record.Edition] == nil {
			translations[record.Edition] = newTranslation(h.editions[record.Edition], to)
		}
		var err error
		if records[i], err = carry(translations[record.Edition], record); err != nil {
			return nil, err
		}
	}
	return records, nil
}

// adapted returns the records in the terms of the study file, or why one does not fit it.
func (h *history) adapted() ([]store.Record, error) {
	return h.translate(h.present, h.number, func(t *translation, r store.Record) (store.Record, error) { return t.adapt(r, h.file) })
}

// resume starts the sequential loop on adapted records.
func (h *history) resume(records []store.Record, budget int, seed uint64) (*study.Study, error) {
	runs := make([]study.Run, len(records))
	for i, record := range records {
		runs[i] = record.Run
		runs[i].Inputs = h.file.Point(record.Inputs)
	}
	s, err := study.New(h.file.Config(budget, seed), runs...)
	if err != nil {
		return nil, InputError{err}
	}
	return s, nil
}

// setting returns the value that the last driver used for a key of the study
// file, since a flag may have set it. An edit of the key overrules that.
func (h *history) setting(key string, inFile uint64) uint64 {
	used, err := strconv.ParseUint(h.Settings[key], 10, 64)
	if err != nil || h.Settings["file "+key] != strconv.FormatUint(inFile, 10) {
		return inFile
	}
	return used
}

// opening is what a driver stores before its first run.
func (h *history) opening(budget int, seed uint64) (change store.Change, err error) {
	change.Settings = map[string]string{}
	for key, value := range map[string]any{"budget": budget, "file budget": h.file.Budget, "seed": seed, "file seed": h.file.Seed} {
		if text := fmt.Sprint(value); text != h.Settings[key] {
			change.Settings[key] = text
		}
	}
	if h.number == h.latest {
		return change, nil
	}
	text, err := json.Marshal(h.present)
	change.Editions = map[int]string{h.number: string(text)}
	return change, err
}

func count(records []store.Record, status study.Status) (n int) {
	for i := range records {
		if records[i].Status == status {
			n++
		}
	}
	return n
}
