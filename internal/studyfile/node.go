package studyfile

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// document is a parsed study file.
type document struct {
	path, text string
	root       node
	// order has the keys within each table, by the table's own key, as the file lists them.
	order map[string][]string
	// places is the file parsed again in the way that tells where its keys stand.
	places func() (toml.MetaData, map[string]toml.Primitive)
	// outputs are the names that a goal can use, once [outputs] has been read.
	outputs []string
}

// node is a value with its place in the file. Its value is nil if its key is absent.
type node struct {
	doc   *document
	key   toml.Key
	value any
	// entry counts from 1 the table that holds the value, in a list of tables such as [[correlation]].
	entry int
}

func parseDocument(path string, data []byte) (node, error) {
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	if err != nil {
		return node{}, fmt.Errorf("%s: %w", path, err)
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	if at, err := checkShape(text + "\n"); err != nil {
		return node{}, fmt.Errorf("%s:%d: %w", path, 1+strings.Count(text[:at], "\n"), err)
	}
	values := map[string]any{}
	meta, err := toml.Decode(text, &values)
	if problem, ok := errors.AsType[toml.ParseError](err); ok {
		lines := strings.Split(text, "\n")
		hint := syntaxHint(problem.Message, lines[min(max(problem.Position.Line, 1), len(lines))-1])
		return node{}, fmt.Errorf("%s:%d: %s%s", path, problem.Position.Line, problem.Message, hint)
	}
	doc := &document{path: path, text: text, order: map[string][]string{}}
	doc.root = node{doc: doc, value: values}
	doc.places = sync.OnceValues(func() (meta toml.MetaData, top map[string]toml.Primitive) {
		meta, _ = toml.Decode(text, &top) // It has been parsed once.
		return meta, top
	})
	seen := map[string]bool{}
	for _, key := range meta.Keys() {
		for ; len(key) > 0 && !seen[key.String()]; key = key[:len(key)-1] {
			table := key[:len(key)-1].String()
			doc.order[table], seen[key.String()] = append(doc.order[table], key[len(key)-1]), true
		}
	}
	return doc.root, err
}

func syntaxHint(message, line string) string {
	switch {
	case strings.ContainsAny(line, "“”‘’„«»"):
		return `; write quotes as " or '`
	case strings.ContainsAny(line, "\u00a0\u202f\u2212\u2013"):
		return "; the line has a typographic space or dash: type a plain one"
	case regexp.MustCompile(`=\s*-?\d+,\d`).MatchString(line):
		return "; write numbers as 0.5, 5.0 or 5e-3"
	case strings.Contains(message, "escape"):
		return "; write text that has backslashes in 'single quotes'"
	case strings.Contains(message, "UTF-8"):
		return "; save the file as UTF-8"
	case strings.Contains(message, "expected value but found"):
		return "; text needs quotes"
	case strings.Contains(message, "','"), strings.Contains(message, "float"):
		return "; write numbers as 0.5, 5.0 or 5e-3"
	}
	return ""
}

// child returns the value of a key of a table.
func (n node) child(name string) node {
	table, _ := n.value.(map[string]any)
	return node{n.doc, append(slices.Clip(n.key), name), table[name], n.entry}
}

func (n node) has(name string) bool { return n.child(name).value != nil }

// names returns a table's keys in the file's order.
func (n node) names() ([]string, error) {
	table, ok := n.value.(map[string]any)
	if !ok {
		return nil, n.wrongType("a table, as in { key = value }")
	}
	names, seen := make([]string, 0, len(table)), map[string]bool{}
	for _, name := range n.doc.order[n.key.String()] {
		if table[name] != nil {
			names, seen[name] = append(names, name), true
		}
	}
	// The library does not list the keys of every table within a list.
	for _, name := range slices.Sorted(maps.Keys(table)) {
		if !seen[name] {
			names = append(names, name)
		}
	}
	return names, nil
}

// refuser fails to decode, which is how the TOML library tells where a key stands.
type refuser struct{}

func (*refuser) UnmarshalTOML(any) error { return errors.ErrUnsupported }

// line returns that of the key or else of the nearest table that holds it, or 0.
func (n node) line() int {
	if line := n.entryLine(); line > 0 {
		return line
	}
	line := 0
	meta, table := n.doc.places()
	for _, name := range n.key {
		primitive, ok := table[name]
		if !ok {
			break
		}
		if place, ok := errors.AsType[toml.ParseError](meta.PrimitiveDecode(primitive, &refuser{})); ok {
			line = max(line, place.Position.Line)
		}
		table = nil
		if meta.PrimitiveDecode(primitive, &table) != nil {
			break
		}
	}
	return line
}

// entryLine is line within a list of tables, of which the TOML library places only the last.
func (n node) entryLine() int {
	if n.entry == 0 {
		return 0
	}
	headers := regexp.MustCompile(`(?m)^[ \t]*\[\[\s*`+regexp.QuoteMeta(n.key[0])+`\s*\]\]`).FindAllStringIndex(n.doc.text, n.entry)
	if len(headers) < n.entry {
		return 0
	}
	at := headers[n.entry-1][1]
	if len(n.key) > 1 && n.value != nil {
		if key := regexp.MustCompile(`(?m)^[ \t]*` + regexp.QuoteMeta(n.key[1]) + `\s*=`).FindStringIndex(n.doc.text[at:]); key != nil {
			at += key[0]
		}
	}
	return 1 + strings.Count(n.doc.text[:at], "\n")
}

// errorf returns an error that starts with the file, the line and the key.
func (n node) errorf(format string, args ...any) error {
	place := n.doc.path
	if line := n.line(); line > 0 {
		place += fmt.Sprintf(":%d", line)
	}
	if len(n.key) > 0 {
		place += ": " + n.key.String()
	}
	return fmt.Errorf("%s: %w", place, fmt.Errorf(format, args...))
}

// blame is errorf for an error that may be nil.
func (n node) blame(err error) error {
	if err == nil {
		return nil
	}
	return n.errorf("%w", err)
}

func (n node) wrongType(want string) error {
	got := fmt.Sprint(n.value)
	switch value := n.value.(type) {
	case string:
		got = fmt.Sprintf("the text %q", value)
	case map[string]any:
		got = "a table"
	case []any, []map[string]any:
		got = "a list"
	}
	return n.errorf("must be %s, not %s", want, got)
}

// canonical spells a value in one way, however the file spells it.
func canonical(value any) string {
	switch value := value.(type) {
	case int64:
		return fmt.Sprint(float64(value))
	case string:
		return fmt.Sprintf("%q", value)
	case []any:
		items := make([]string, len(value))
		for i, item := range value {
			items[i] = canonical(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	case map[string]any:
		var items []string
		for name, item := range value {
			items = append(items, name+" = "+canonical(item))
		}
		slices.Sort(items)
		return "{" + strings.Join(items, ", ") + "}"
	}
	return fmt.Sprint(value)
}
