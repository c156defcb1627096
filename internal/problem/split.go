package problem

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

var tokens = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[\pL\pN_]+|[<>]=?|&&|\|\||\S`)
})

// split cuts text at the marks that stand outside all brackets and quotes, and
// returns the pieces and the marks between them.
func split(text string, marks ...string) (pieces, found []string) {
	depth, start := 0, 0
	for _, span := range tokens().FindAllStringIndex(text, -1) {
		switch token := text[span[0]:span[1]]; {
		case token == "(" || token == "[":
			depth++
		case token == ")" || token == "]":
			depth--
		case depth == 0 && slices.Contains(marks, token):
			pieces, found = append(pieces, strings.TrimSpace(text[start:span[0]])), append(found, token)
			start = span[1]
		}
	}
	return append(pieces, strings.TrimSpace(text[start:])), found
}

// call returns the name and the inside of text that is one call, or one bracket, which has no name.
func call(text string) (name, inside string, ok bool) {
	name, rest, opened := strings.Cut(text, "(")
	inside, closed := strings.CutSuffix(rest, ")")
	name = strings.TrimSpace(name)
	depth := 0
	for _, token := range tokens().FindAllString(inside, -1) {
		switch token {
		case "(":
			depth++
		case ")":
			if depth--; depth < 0 {
				return "", "", false
			}
		}
	}
	return name, strings.TrimSpace(inside), opened && closed && depth == 0
}

// bare drops the brackets around the whole of text.
func bare(text string) string {
	text = strings.TrimSpace(text)
	for {
		name, inside, ok := call(text)
		if !ok || name != "" {
			return text
		}
		text = inside
	}
}

// A comparison says that small is below large, or at most large.
type comparison struct {
	small, large string
	strict       bool
}

// clauses reads a condition as comparisons, of which all or else any must hold.
// It returns none for a condition of another form.
func clauses(text string) (comparisons []comparison, all bool) {
	text = bare(text)
	if _, marks := split(text, "?"); marks != nil {
		return nil, false
	}
	pieces, _ := split(text, "or", "||")
	if all = len(pieces) == 1; all {
		pieces, _ = split(text, "and", "&&")
	}
	for _, piece := range pieces {
		if _, marks := split(bare(piece), "?", "or", "||", "and", "&&", "not", "!", "="); marks != nil {
			return nil, false
		}
		sides, marks := split(bare(piece), "<", "<=", ">", ">=")
		if marks == nil || len(marks) > 1 && !all || slices.Contains(sides, "") {
			return nil, false
		}
		for i, mark := range marks {
			c := comparison{bare(sides[i]), bare(sides[i+1]), len(mark) == 1}
			if mark[0] == '>' {
				c.small, c.large = c.large, c.small
			}
			comparisons = append(comparisons, c)
		}
	}
	return comparisons, all
}

// difference spells a − b.
func difference(a, b string) string {
	if _, marks := split(b, "+", "-"); marks != nil {
		b = "(" + b + ")"
	}
	return a + " - " + b
}
