package kriging

import (
	"fmt"
	"slices"
	"strings"
)

// The choices that are numbers have their names in a list, in which "" stands for no choice.

func named(names []string, value int) bool {
	return value >= 0 && value < len(names) && names[value] != ""
}

func name(names []string, value int) string {
	if !named(names, value) {
		return fmt.Sprint(value)
	}
	return names[value]
}

func parse[T ~int, Name ~string](dst *T, what string, names []Name, text []byte) error {
	var known []string
	for value, name := range names {
		if name != "" && strings.EqualFold(string(name), string(text)) {
			*dst = T(value)
			return nil
		}
		known = append(known, string(name))
	}
	return fmt.Errorf("unknown %s %q: use one of %s", what, text, strings.Join(slices.DeleteFunc(known, func(name string) bool { return name == "" }), ", "))
}
