package simio

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Pattern is text that tells how a run went.
type Pattern struct {
	*search
	// Files are searched in turn. One that is missing has no match.
	Files []string
}

// NewPattern returns the pattern of a regex in some files.
func NewPattern(regex string, files ...string) (*Pattern, error) {
	if _, err := parseRegex(regex); err != nil {
		return nil, err
	}
	search, err := newSearch(regex)
	return &Pattern{search, files}, err
}

// Find returns an excerpt of the line of the first match, or "" if there is none.
func (f *Folder) Find(p *Pattern) (line string, err error) {
	for _, name := range p.Files {
		err := p.each(f, name, 0, func(text []byte, match []int, _ int) bool {
			line = Excerpt(bytes.TrimSpace(text[linesBack(text, match[0], 0):linesOn(text, match[0], 0)]))
			return false
		})
		if line != "" || err != nil && !errors.Is(err, fs.ErrNotExist) {
			return line, err
		}
	}
	return "", nil
}

// Judge returns why a run has failed, by its patterns. Either may be nil.
func (f *Folder) Judge(success, failure *Pattern) error {
	if failure != nil {
		if line, err := f.Find(failure); err != nil {
			return err
		} else if line != "" {
			return fmt.Errorf("the failure pattern matches %s", line)
		}
	}
	if success != nil {
		if line, err := f.Find(success); err != nil {
			return err
		} else if line == "" {
			return fmt.Errorf("the success pattern matches nothing in %s", strings.Join(success.Files, " or "))
		}
	}
	return nil
}

type regexFinder struct {
	*search
	text string
	// counted says that the regex counts characters, as for fields of a fixed width, which may touch.
	// led says that it spells out what stands before the number.
	counted, led bool
}

// Regex finds the first group of each match, or the whole match if it has no group.
func Regex(text string) (Finder, error) {
	tree, err := parseRegex(text)
	if err != nil {
		return nil, err
	}
	r := &regexFinder{text: text, counted: strings.Contains(text, "{"), led: isLed(tree)}
	if tree.MaxCap() == 0 {
		text, tree = "("+text+")", &syntax.Regexp{}
	}
	// A group that takes only digits would pass over a final NaN, and give an earlier number.
	words := `|(?i:[-+]?\b(?:nan|inf|infinity)\b)`
	if hasWord(tree) {
		words += `|\*{2,}` // Fortran's overflow. With no word to go by, a banner would pass for it.
	}
	end := endOfGroup(text)
	r.search, err = newSearch(text[:end] + words + text[end:])
	return r, err
}

// regexToken finds what opens or closes a group, and the escapes and classes in which a bracket does neither.
var regexToken = lazyRegex(`(?s)\\Q.*?\\E|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]|\((?:\?P?<|\?)?|\)`)

// endOfGroup returns the offset of the bracket that closes a regex's first group. Editing
// the tree would be plainer, but turning one back into text takes a millisecond for each \S.
func endOfGroup(regex string) int {
	depth := 0
	for _, at := range regexToken().FindAllStringIndex(regex, -1) {
		switch token := regex[at[0]:at[1]]; {
		case token[0] == '(' && (depth > 0 || token != "(?"):
			depth++
		case token == ")" && depth == 1:
			return at[0]
		case token == ")" && depth > 1:
			depth--
		}
	}
	return len(regex)
}

// hasWord reports whether a regex has letters to match outside its groups.
func hasWord(tree *syntax.Regexp) bool {
	return tree.Op == syntax.OpLiteral && slices.ContainsFunc(tree.Rune, unicode.IsLetter) ||
		tree.Op != syntax.OpCapture && slices.ContainsFunc(tree.Sub, hasWord)
}

// isLed reports whether plain text stands right before the first group.
func isLed(tree *syntax.Regexp) bool {
	i := slices.IndexFunc(tree.Sub, func(sub *syntax.Regexp) bool { return sub.Cap == 1 })
	return tree.Op == syntax.OpConcat && i > 0 && tree.Sub[i-1].Op == syntax.OpLiteral || slices.ContainsFunc(tree.Sub, isLed)
}

func (r *regexFinder) find(folder *Folder, t *tally) error {
	file := t.File
	size, err := folder.size(file)
	if err != nil {
		return err
	}
	// read returns where the last match is, counted from the offset.
	read := func(from int64) (last int, err error) {
		t.count = 0
		err = r.each(folder, file, from, func(text []byte, match []int, at int) bool {
			if match[2] >= 0 {
				last = at + match[0]
				t.add(r.number(text, match, t))
			}
			return t.Reduce != First || t.count == 0
		})
		return last, err
	}
	// A long log is searched from its end. A match near the cut may owe itself to the cut, and is not trusted.
	for end := int64(16 << 10); t.Reduce == Last && end < size/2; end *= 8 {
		if last, err := read(size - end); err != nil || int64(last) > end/2 {
			return err
		}
	}
	if _, err = read(0); err == nil && t.count == 0 {
		err = fmt.Errorf("the regex '%s' matches nothing in %s", r.text, file)
	}
	return err
}

// The parts of a number that a group may have left out. A dash after a word, and a row of dashes or dots, are no such parts.
var (
	digitsAfter   = lazyRegex(`^\.?\d`)
	exponentAfter = lazyRegex(`^\.?[eEdD][-+]?\d`)
	digitsBefore  = lazyRegex(`\d\.?(?:[eEdD][-+]?)?$`)
	signBefore    = lazyRegex(`(?:^|[^\w.-])(?:-\.?|\.)$`)
)

func lazyRegex(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

// number reads a match's group, unless that is only a part of a number.
func (r *regexFinder) number(text []byte, match []int, t *tally) (float64, error) {
	from, to := match[2], match[3]
	number, before, after := string(text[from:min(to, from+1000)]), text[max(0, from-4):from], text[to:min(to+4, len(text))]
	partial := false
	if len(after) > 0 && after[0] > ' ' {
		comma := to == match[1] && t.Layout.Decimal != "." && !strings.ContainsAny(number, ".,") && len(after) > 1 && after[0] == ',' && unicode.IsDigit(rune(after[1]))
		partial = comma || exponentAfter().Match(after) || !r.counted && digitsAfter().Match(after)
	}
	if len(before) > 0 && before[len(before)-1] > ' ' && !r.led && number != "" && number[0] > ' ' {
		// A sign after a digit starts a field that touches the last.
		signed, digit := strings.ContainsAny(number[:1], "+-"), unicode.IsDigit(rune(before[len(before)-1]))
		partial = partial || !r.counted && (!signed || !digit) && digitsBefore().Match(before) || !signed && signBefore().Match(before)
	}
	if partial {
		return 0, fmt.Errorf(`the regex takes only %s of a longer number; (\S+) after a space takes all of it`, Excerpt(number))
	}
	return t.parse(number)
}
