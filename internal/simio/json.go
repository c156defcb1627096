package simio

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

type jsonFinder struct{ text, path string }

var pathStep = lazyRegex(`^(?:\.([^.\[\]]+)|\.?\[(\d+|\*)\]|\.?\["([^"]*)"\]|\.?\['([^']*)'\])`)

// JSONPath finds a number, or a list of them, by a path such as "a.b[0].c" or "$.steps[*].stress".
func JSONPath(text string) (Finder, error) {
	if len(text) > maxRegexBytes {
		return nil, fmt.Errorf("it is longer than the limit of %d characters", maxRegexBytes)
	}
	rest := strings.TrimPrefix(text, "$")
	if rest != "" && rest[0] != '.' && rest[0] != '[' {
		rest = "." + rest
	}
	steps := []string{"@this"}
	for rest != "" {
		match := pathStep().FindStringSubmatch(rest)
		if match == nil {
			return nil, fmt.Errorf("cannot read the path at %q; write it like a.b[0].c or steps[*].stress", rest)
		}
		if rest = rest[len(match[0]):]; match[2] != "*" {
			steps = append(steps, gjson.Escape(cmp.Or(match[1:]...)))
		} else if rest != "" {
			steps = append(steps, "#")
		}
	}
	return &jsonFinder{text, strings.Join(steps, ".")}, nil
}

var nonFinite = lazyRegex(`(?i)([:,\[]\s*)-?(?:nan|inf|infinity)\b`)

// validJSON returns a document with null for Python's NaN and Infinity, which JSON lacks, so that they
// spoil only the outputs that they are. It is nil for no document. gjson's own check recurses without bound.
func validJSON(text []byte) []byte {
	if json.Valid(text) {
		return text
	}
	if bytes.ContainsAny(text, "nN") {
		if text = nonFinite().ReplaceAll(text, []byte("${1}null")); json.Valid(text) {
			return text
		}
	}
	return nil
}

// document is valid JSON.
type document []byte

func (j *jsonFinder) find(folder *Folder, t *tally) error {
	file := t.File
	text, err := parsed(folder, file, func(text []byte) (document, error) {
		if text = validJSON(text); text == nil {
			return nil, fmt.Errorf("%s is not one whole JSON document, at most 10,000 levels deep", file)
		}
		return text, nil
	})
	if err != nil {
		return err
	}
	var add func(gjson.Result)
	add = func(result gjson.Result) {
		switch {
		case result.IsArray():
			result.ForEach(func(_, item gjson.Result) bool {
				add(item)
				return true
			})
		case result.Type == gjson.String:
			t.add(parseNumber(result.Str))
		case result.Exists():
			t.add(parseNumber(result.Raw))
		}
	}
	if add(gjson.GetBytes(text, j.path)); t.count == 0 {
		return fmt.Errorf("%s has nothing at %s", file, j.text)
	}
	return nil
}

// WorkerOutput finds an output by its name in a worker's reply, the first line that opens with a brace.
type WorkerOutput string

type workerReply struct {
	line    []byte
	outputs map[string]gjson.Result
}

func (name WorkerOutput) find(folder *Folder, t *tally) error {
	reply, err := parsed(folder, t.File, parseWorkerReply)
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

func (u UMBridgeOutput) find(folder *Folder, t *tally) error {
	values, err := parsed(folder, t.File, func(text []byte) (values []gjson.Result, err error) {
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
