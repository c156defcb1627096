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

// call returns the name and the inside of text that is one call.
func call(text string) (name, inside string, ok bool) {
	name, rest, _ := strings.Cut(text, "(")
	inside = bare("(" + rest)
	return strings.TrimSpace(name), inside, len(inside) < len(rest)
}

// bare drops the brackets around the whole of text.
func bare(text string) string {
	spans := tokens().FindAllStringIndex(text, -1)
	// closer holds the position of the bracket that closes each opening one.
	closer, open := map[int]int{}, []int{}
	for i, span := range spans {
		if token := text[span[0]:span[1]]; token == "(" {
			open = append(open, i)
		} else if token == ")" && len(open) > 0 {
			closer[open[len(open)-1]], open = i, open[:len(open)-1]
		}
	}
	first, last := 0, len(spans)-1
	for first < last && closer[first] == last {
		first, last = first+1, last-1
	}
	if first > last {
		return ""
	}
	return text[spans[first][0]:spans[last][1]]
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
