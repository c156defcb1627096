package simio

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"
)

// NewReply returns a folder that holds one file, in memory, for WorkerOutput.
func NewReply(file string, reply []byte) *Folder {
	return &Folder{texts: map[string][]byte{file: reply}}
}

// WorkerOutput finds an output by its name in a worker's reply, the first line that opens with a brace.
type WorkerOutput string

func (name WorkerOutput) find(folder *Folder, file string, t *tally) error {
	text, err := folder.text(file)
	if err != nil {
		return err
	}
	for line := range bytes.Lines(text) {
		if line = bytes.TrimSpace(line); bytes.HasPrefix(line, []byte("{")) {
			return name.read(line, t)
		}
	}
	return errors.New("the worker ended without a reply")
}

func (name WorkerOutput) read(line []byte, t *tally) error {
	reply := string(line)
	if !gjson.Valid(reply) {
		if reply = string(withoutNonFinite(line)); !gjson.Valid(reply) {
			return fmt.Errorf("the worker's reply, %s, is not one line of JSON", Excerpt(string(line)))
		}
	}
	if refusal := gjson.Get(reply, "error"); refusal.Type != gjson.False && refusal.String() != "" {
		return fmt.Errorf("the worker reports %s", Excerpt(refusal.String()))
	}
	value := gjson.Get(reply, "outputs").Get(string(name))
	if !value.Exists() {
		return fmt.Errorf(`the worker's reply, %s, lacks "outputs": {"%s": NUMBER}`, Excerpt(reply), name)
	}
	t.add(parseNumber(value.Raw))
	return nil
}

// UMBridgeOutput finds a value by its position in the vectors of a UM-Bridge reply, taken end to end.
type UMBridgeOutput struct{ Index, Count int }

func (u UMBridgeOutput) find(folder *Folder, file string, t *tally) error {
	text, err := folder.text(file)
	if err != nil {
		return err
	}
	values := gjson.GetBytes(text, "output|@flatten").Array()
	if !gjson.ValidBytes(text) || len(values) != u.Count {
		return fmt.Errorf("the server's reply, %s, does not have %d values", Excerpt(string(text)), u.Count)
	}
	t.add(parseNumber(values[u.Index].Raw))
	return nil
}
