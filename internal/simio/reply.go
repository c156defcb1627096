package simio

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"
)

// WorkerOutput finds an output by its name in a worker's reply, the first line that opens with a brace.
type WorkerOutput string

type workerReply struct {
	line    []byte
	outputs map[string]gjson.Result
}

func (name WorkerOutput) find(folder *Folder, file string, t *tally) error {
	reply, err := parsed(folder, file, parseWorkerReply)
	if err != nil {
		return err
	}
	value, ok := reply.outputs[string(name)]
	if !ok {
		return fmt.Errorf(`the worker's reply, %s, lacks "outputs": {"%s": NUMBER}`, Excerpt(reply.line), name)
	}
	t.add(parseNumber(value.Raw))
	return nil
}

func parseWorkerReply(text []byte) (reply workerReply, err error) {
	for line := range bytes.Lines(text) {
		if line = bytes.TrimSpace(line); !bytes.HasPrefix(line, []byte("{")) {
			continue
		}
		if reply.line = validJSON(line); reply.line == nil {
			return reply, fmt.Errorf("the worker's reply, %s, is not one line of JSON", Excerpt(line))
		}
		if refusal := gjson.GetBytes(reply.line, "error"); refusal.Type != gjson.False && refusal.String() != "" {
			return reply, fmt.Errorf("the worker reports %s", Excerpt(refusal.String()))
		}
		reply.outputs = map[string]gjson.Result{}
		gjson.GetBytes(reply.line, "outputs").ForEach(func(name, value gjson.Result) bool {
			reply.outputs[name.Str] = value
			return len(reply.outputs) < maxMatches
		})
		return reply, nil
	}
	return reply, errors.New("the worker ended without a reply")
}

// UMBridgeOutput finds a value by its position in the vectors of a UM-Bridge reply, taken end to end.
type UMBridgeOutput struct{ Index, Count int }

func (u UMBridgeOutput) find(folder *Folder, file string, t *tally) error {
	values, err := parsed(folder, file, func(text []byte) (values []gjson.Result, err error) {
		gjson.GetBytes(validJSON(text), "output|@flatten").ForEach(func(_, value gjson.Result) bool {
			values = append(values, value)
			return len(values) <= u.Count
		})
		if len(values) != u.Count {
			err = fmt.Errorf("the server's reply, %s, does not have %d values", Excerpt(text), u.Count)
		}
		return values, err
	})
	if err == nil {
		t.add(parseNumber(values[u.Index].Raw))
	}
	return err
}
