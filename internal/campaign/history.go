package campaign

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"example.com/sonde/internal/store"
	"example.com/sonde/internal/studyfile"
	"example.com/sonde/study"
)

// history is the contents of a store beside the study file as it is now.
type history struct {
	*store.Contents
	// own are the stored runs that were not imported.
	own      []store.Record
	file     *studyfile.Study
	watcher  *studyfile.Watcher
	editions map[int]*edition
	// present is the file's edition. Its number is latest if the store has it already, and else one more.
	present        *edition
	number, latest int
}

func newHistory(ctx context.Context, file *studyfile.Study, contents *store.Contents) (*history, error) {
	watcher, err := file.Watch()
	if err != nil {
		return nil, InputError{err}
	}
	simulator, err := watcher.Fingerprint(ctx)
	if err != nil {
		return nil, InputError{err}
	}
	h, err := readHistory(contents)
	if err != nil {
		return nil, err
	}
	h.file, h.watcher, h.present = file, watcher, newEdition(file, simulator)
	if h.number = h.latest; !reflect.DeepEqual(h.present, h.editions[h.latest]) {
		h.number++
	}
	return h, nil
}

// readHistory is a history without a study file.
func readHistory(contents *store.Contents) (*history, error) {
	h := &history{Contents: contents, own: contents.Records, editions: map[int]*edition{}}
	if slices.ContainsFunc(h.own, isImported) {
		h.own = nil
		for _, r := range contents.Records {
			if !isImported(r) {
				h.own = append(h.own, r)
			}
		}
	}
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
	return h, nil
}

func isImported(r store.Record) bool { return r.Origin == study.Imported }

// edits says how the simulator differs from that of the stored runs.
func (h *history) edits() edits {
	if len(h.own) == 0 {
		return edits{}
	}
	return h.present.editsSince(h.editions[h.latest])
}

// translate returns records in the terms of an edition. Those of the given number are so already.
func (h *history) translate(ctx context.Context, records []store.Record, to *edition, number int, carry func(*translation, store.Record) (store.Record, error)) ([]store.Record, error) {
	if !slices.ContainsFunc(records, func(r store.Record) bool { return r.Edition != number }) {
		return records, nil
	}
	records, translations := slices.Clone(records), map[int]*translation{}
	for i, record := range records {
		if record.Edition == number {
			continue
		}
		if translations[record.Edition] == nil {
			translations[record.Edition] = newTranslation(h.editions[record.Edition], to)
		}
		var err error
		if records[i], err = carry(translations[record.Edition], record); err != nil || ctx.Err() != nil {
			return nil, cmp.Or(err, ctx.Err())
		}
	}
	return records, nil
}

// accepted returns the study's own runs in the terms of its file, unless the
// simulator was edited and the user has not vouched for them.
func (h *history) accepted(ctx context.Context, keepRuns bool) ([]store.Record, error) {
	records, misfit := h.translate(ctx, h.own, h.present, h.number, func(t *translation, r store.Record) (store.Record, error) { return t.adapt(r, h.file) })
	if misfit == nil && (keepRuns || len(h.edits().all()) == 0) {
		return records, nil
	}
	return nil, h.refusal(misfit)
}

// refusal tells of the edits and of the ways to go on. misfit, if not nil, is why the runs cannot be kept.
func (h *history) refusal(misfit error) error {
	const shown = 8
	edits := h.edits()
	message := h.file.Path + ": the study has changed since its runs were made"
	if parts := edits.all(); len(parts) > 0 {
		if len(parts) > shown {
			parts = append(parts[:shown], fmt.Sprintf("%d more", len(parts)-shown))
		}
		message = fmt.Sprintf("%s: the simulator has changed since its runs were made: %s", h.file.Path, strings.Join(parts, ", "))
	}
	command, ways := "run", ""
	if h.file.ByHand() {
		command = "ask"
	} else if len(edits.running) == 0 && len(edits.reading) > 0 {
		ways = "\n  sonde reread           reads the outputs again from the runs' folders, without simulating"
	}
	if misfit == nil {
		ways += "\n  sonde " + command + " --keep-runs  goes on with the runs, if the simulator would still give the same results"
	} else {
		message += fmt.Sprintf("\nThe runs cannot be kept as they are: %v.", misfit)
	}
	ways += "\n  sonde " + command + " --restart    sets the runs aside, where they can still be exported, and begins anew"
	return InputError{fmt.Errorf("%s\nNothing is lost. Undo the edit, or choose:%s", message, ways)}
}

// resume starts the sequential loop on adapted records.
func (h *history) resume(ctx context.Context, records []store.Record, budget int, seed uint64) (*study.Study, error) {
	runs := make([]study.Run, len(records))
	for i, record := range records {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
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

func (h *history) budget() int  { return int(h.setting("budget", uint64(h.file.Budget))) }
func (h *history) seed() uint64 { return h.setting("seed", h.file.Seed) }

// opening is what a writer stores before any run.
func (h *history) opening(budget int, seed uint64) (change store.Change, err error) {
	change.Settings = map[string]string{}
	for key, value := range map[string]any{"budget": budget, "file budget": h.file.Budget, "seed": seed, "file seed": h.file.Seed} {
		if text := fmt.Sprint(value); text != h.Settings[key] {
			change.Settings[key] = text
		}
	}
	if h.Settings[interimSetting] != "" {
		change.Settings[interimSetting] = ""
	}
	if h.number == h.latest {
		return change, nil
	}
	text, err := json.Marshal(h.present)
	change.Editions = map[int]string{h.number: string(text)}
	return change, err
}

func count(records []store.Record) (counts study.Counts) {
	for i := range records {
		switch records[i].Status {
		case study.Done:
			counts.Done++
		case study.Failed:
			counts.Failed++
		case study.Pending:
			counts.Pending++
		}
	}
	return counts
}

// position returns where the run with an ID is among records, or −1.
func position(records []store.Record, id int) int {
	i, found := slices.BinarySearchFunc(records, id, func(r store.Record, id int) int { return r.ID - id })
	if !found {
		return -1
	}
	return i
}
