package studyfile

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"example.com/sonde/internal/spell"
)

// The keys of each table are the fields of a struct, with these tags:
//
//	key    the key's name, and ",required" if it must be there
//	doc    what it means
//	oneof  the words that it can be, if it is one of a few
//
// A pointer is a key whose absence matters. A slice also takes a single value.
// A node is left to its owner, and a type that is a decoder reads itself. So does
// a toml.Unmarshaler of another package, whose error says what the value must be.
type decoder interface{ decode(n node) error }

// decode reads a table into pointers to structs, and refuses any key that none of them has.
func (n node) decode(targets ...any) error {
	present, err := n.names()
	if err != nil {
		return err
	}
	type slot struct {
		field reflect.StructField
		value reflect.Value
	}
	var (
		known []string
		slots []slot
	)
	for _, target := range targets {
		value := reflect.ValueOf(target).Elem()
		for _, field := range reflect.VisibleFields(value.Type()) {
			if name, _, _ := strings.Cut(field.Tag.Get("key"), ","); name != "" {
				known, slots = append(known, name), append(slots, slot{field, value.FieldByIndex(field.Index)})
			}
		}
	}
	for _, name := range present {
		if !slices.Contains(known, name) {
			return n.child(name).errorf("unknown key %q%s", name, spell.Hint(name, known))
		}
	}
	for i, s := range slots {
		child := n.child(known[i])
		if child.value == nil && strings.HasSuffix(s.field.Tag.Get("key"), ",required") {
			return n.errorf("%q is missing: %s", known[i], s.field.Tag.Get("doc"))
		}
		if err := child.into(s.value, strings.Fields(s.field.Tag.Get("oneof"))); err != nil {
			return err
		}
	}
	return nil
}

func (n node) into(target reflect.Value, choices []string) error {
	if raw, ok := target.Addr().Interface().(*node); ok {
		*raw = n
		return nil
	}
	if n.value == nil {
		return nil
	}
	switch custom := target.Addr().Interface().(type) {
	case decoder:
		return custom.decode(n)
	case *time.Duration:
		return n.duration(custom)
	case toml.Unmarshaler:
		if err := custom.UnmarshalTOML(n.value); err != nil {
			return n.wrongType(err.Error())
		}
		return nil
	}
	switch target.Kind() {
	case reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		return n.into(target.Elem(), choices)
	case reflect.Struct:
		return n.decode(target.Addr().Interface())
	case reflect.Slice:
		items := n.items()
		target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
		for i, item := range items {
			if err := item.into(target.Index(i), choices); err != nil {
				return err
			}
		}
	case reflect.String:
		text, err := n.word(choices)
		target.SetString(text)
		return err
	case reflect.Bool:
		truth, ok := n.value.(bool)
		if !ok {
			return n.wrongType("true or false")
		}
		target.SetBool(truth)
	case reflect.Float64:
		number, err := n.number()
		target.SetFloat(number)
		return err
	case reflect.Int:
		count, err := n.count()
		target.SetInt(count)
		return err
	default:
		panic("studyfile: no key can have the type " + target.Type().String())
	}
	return nil
}

// items returns the elements of a list, or the node itself if it is no list.
func (n node) items() []node {
	var items []node
	switch list := n.value.(type) {
	case []any:
		for _, value := range list {
			items = append(items, node{n.doc, n.key, value, n.entry})
		}
	case []map[string]any:
		for i, value := range list {
			items = append(items, node{n.doc, n.key, value, i + 1})
		}
	default:
		items = []node{n}
	}
	return items
}

// word returns text, or the choice that it spells if there are any.
func (n node) word(choices []string) (string, error) {
	text, ok := n.value.(string)
	if !ok {
		return "", n.wrongType("text in quotes")
	}
	if len(choices) == 0 {
		return text, nil
	}
	if i := choice(text, choices); i >= 0 {
		return choices[i], nil
	}
	return "", n.errorf("%q is unknown%s", text, spell.Hint(text, choices))
}

// choice returns the position of text among choices, or −1. Letter case counts only where it tells two apart.
func choice(text string, choices []string) int {
	if i := slices.Index(choices, text); i >= 0 {
		return i
	}
	same := func(other string) bool { return strings.EqualFold(text, other) }
	if i := slices.IndexFunc(choices, same); i >= 0 && !slices.ContainsFunc(choices[i+1:], same) {
		return i
	}
	return -1
}

func (n node) number() (float64, error) {
	switch value := n.value.(type) {
	case int64:
		return float64(value), nil
	case float64:
		if !math.IsNaN(value) {
			return value, nil
		}
	}
	return 0, n.wrongType("a number")
}

// duration reads a length of time such as "1h30m", or a number of seconds.
func (n node) duration(into *time.Duration) (err error) {
	text := strings.ReplaceAll(fmt.Sprint(n.value), " ", "")
	if seconds, err := n.number(); err == nil {
		text = fmt.Sprintf("%fs", seconds)
	}
	if *into, err = time.ParseDuration(text); err != nil || *into <= 0 {
		return n.wrongType(`a length of time such as "90s", "10m" or "1h30m"`)
	}
	return nil
}

// count returns a whole number from 0 up, which may be written like 1e6.
func (n node) count() (int64, error) {
	switch value := n.value.(type) {
	case int64:
		if value >= 0 {
			return value, nil
		}
	case float64:
		if value >= 0 && value < 1<<53 && value == math.Trunc(value) {
			return int64(value), nil
		}
	}
	return 0, n.wrongType("a whole number from 0 up")
}

// pick returns the entry of a table of kinds that a key names.
func pick[T any](n node, kinds map[string]T) (kind T, err error) {
	choices := make([]string, 0, len(kinds))
	for name := range kinds {
		choices = append(choices, name)
	}
	slices.Sort(choices)
	if n.value == nil {
		return kind, n.errorf("it is missing; the choices are %s", strings.Join(choices, ", "))
	}
	name, err := n.word(choices)
	return kinds[name], err
}
