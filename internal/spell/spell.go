// Package spell finds the word that a user meant.
package spell

import (
	"fmt"
	"strings"
)

// Nearest returns the choice that is closest to word, whatever its letter case,
// or "" if none is close. Of equally close ones it returns the first.
func Nearest(word string, choices []string) string {
	typed := []rune(strings.ToLower(word))
	// Comparing takes the square of the length, and nobody types so long a word.
	if len(typed) > 200 {
		return ""
	}
	nearest, least := "", 2+len(typed)/4
	for _, choice := range choices {
		meant := []rune(strings.ToLower(choice))
		if max(len(typed)-len(meant), len(meant)-len(typed)) >= least {
			continue
		}
		// A word that has to be retyped whole is not close.
		if d := distance(typed, meant); d < least && d < max(len(typed), len(meant)) {
			nearest, least = choice, d
		}
	}
	return nearest
}

// Hint ends a message about an unknown word. It is `; did you mean "x"?`, or
// else a list of the choices, or "" if there are none.
func Hint(word string, choices []string) string {
	const shown = 20
	switch nearest := Nearest(word, choices); {
	case nearest != "":
		return fmt.Sprintf("; did you mean %q?", nearest)
	case len(choices) == 0:
		return ""
	case len(choices) > shown:
		return fmt.Sprintf("; the choices are %s and %d more", strings.Join(choices[:shown], ", "), len(choices)-shown)
	}
	return "; the choices are " + strings.Join(choices, ", ")
}

// distance counts the insertions, deletions, substitutions and swaps of
// neighbours that turn a into b.
func distance(a, b []rune) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range b {
			row[j+1] = min(row[j], old[j], old[j+1]) + 1
			if a[i] == b[j] {
				row[j+1] = old[j]
			} else if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
