package simio

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxRegexBytes = 10_000
	// maxMatches bounds the matches of a regex in the text that is held at one time.
	maxMatches = 1_000_000
	// unbounded is the reach of a regex that can match any number of lines.
	unbounded = 1 << 20
	// mostWords bounds the words that are looked for in place of one regex.
	mostWords = 32
)

// search runs a regex over a long text. Package regexp takes some 30 ns a byte, so
// it gets only the lines around the words without which there can be no match.
type search struct {
	regex *regexp.Regexp
	// Every match has one of the words, if there are any. With fold, they and the text are compared with bit 0x20 set.
	words [][]byte
	fold  bool
	// reach is the most lines that are not blank by which the end of a match can follow its start.
	reach int
}

// regexFlags make ^ and $ match at each line.
const regexFlags = syntax.Perl &^ syntax.OneLine

// parseRegex reads a regex of the user's.
func parseRegex(text string) (*syntax.Regexp, error) {
	if len(text) > maxRegexBytes {
		return nil, fmt.Errorf("it is longer than the limit of %d characters", maxRegexBytes)
	}
	return syntax.Parse(text, regexFlags)
}

func newSearch(text string) (*search, error) {
	tree, err := syntax.Parse(text, regexFlags)
	if err != nil {
		return nil, err
	}
	regex, err := regexp.Compile("(?m)" + text)
	s := &search{regex: regex, reach: reachOf(tree)}
	needed, _ := wordsOf(tree)
	s.fold = slices.ContainsFunc(needed, func(w word) bool { return w.fold })
	for _, w := range needed {
		if s.words = append(s.words, []byte(w.text)); s.fold {
			s.words[len(s.words)-1] = folded(nil, []byte(w.text))
		}
	}
	if shortest(needed) == 0 {
		s.words = nil
	}
	return s, err
}

func reachOf(tree *syntax.Regexp) (reach int) {
	switch tree.Op {
	case syntax.OpBeginText, syntax.OpEndText:
		return unbounded
	case syntax.OpLiteral:
		return strings.Count(string(tree.Rune), "\n")
	case syntax.OpAnyChar:
		return 1
	case syntax.OpCharClass:
		for pair := range slices.Chunk(tree.Rune, 2) {
			if pair[0] <= '\n' && '\n' <= pair[1] {
				return 1
			}
		}
	}
	for _, sub := range tree.Sub {
		if tree.Op == syntax.OpAlternate {
			reach = max(reach, reachOf(sub))
		} else {
			reach += reachOf(sub)
		}
	}
	switch repeats := tree.Op == syntax.OpStar || tree.Op == syntax.OpPlus || tree.Op == syntax.OpRepeat; {
	case reach == 0 || !repeats:
	case isBlankClass(tree.Sub[0]):
		// \s* crosses only blank lines.
		return 1
	case tree.Op == syntax.OpRepeat && tree.Max >= 0:
		reach *= tree.Max
	default:
		return unbounded
	}
	return min(reach, unbounded)
}

func isBlankClass(tree *syntax.Regexp) bool {
	return (tree.Op == syntax.OpCharClass || tree.Op == syntax.OpLiteral) && slices.Max(tree.Rune) <= ' '
}

type word struct {
	text string
	fold bool
}

func shortest(words []word) int {
	if len(words) == 0 {
		return 0
	}
	return len(slices.MinFunc(words, func(a, b word) int { return len(a.text) - len(b.text) }).text)
}

// wordsOf returns words of which every match holds one, or none. exact says that every match is one of them.
func wordsOf(tree *syntax.Regexp) (words []word, exact bool) {
	switch tree.Op {
	case syntax.OpEmptyMatch:
		return []word{{}}, true
	case syntax.OpLiteral:
		fold, longest := tree.Flags&syntax.FoldCase != 0, ""
		// U+FFFD stands for any bad byte, and k and s have a third case outside ASCII.
		for piece := range strings.FieldsFuncSeq(string(tree.Rune), func(r rune) bool {
			return r == utf8.RuneError || fold && (r > unicode.MaxASCII || strings.ContainsRune("kKsS", r))
		}) {
			if len(piece) > len(longest) {
				longest = piece
			}
		}
		return []word{{longest, fold}}, longest == string(tree.Rune)
	case syntax.OpCapture, syntax.OpPlus, syntax.OpRepeat:
		if tree.Op != syntax.OpRepeat || tree.Min > 0 {
			words, exact = wordsOf(tree.Sub[0])
		}
		return words, exact && tree.Op == syntax.OpCapture
	case syntax.OpAlternate:
		exact = true
		for _, sub := range tree.Sub {
			more, alsoExact := wordsOf(sub)
			if words, exact = append(words, more...), exact && alsoExact; len(more) == 0 || len(words) > mostWords {
				return nil, false
			}
		}
	case syntax.OpConcat:
		return wordsOfAll(tree.Sub)
	}
	return words, exact
}

// wordsOfAll is wordsOf for parts that follow one another. It joins the words of neighbours, and takes the longest.
func wordsOfAll(parts []*syntax.Regexp) (best []word, exact bool) {
	run, exact := []word{{}}, true
	for _, part := range parts {
		words, joins := wordsOf(part)
		if joins = joins && len(run)*len(words) <= mostWords; joins {
			var joined []word
			for _, a := range run {
				for _, b := range words {
					joined = append(joined, word{a.text + b.text, a.fold || b.fold})
				}
			}
			run, words = joined, joined
		} else {
			run, exact = []word{{}}, false
		}
		if shortest(words) > shortest(best) {
			best = words
		}
	}
	if exact {
		return run, true
	}
	return best, false
}

// folded sets bit 0x20 of each byte, which puts ASCII's letters in lower case.
func folded(buffer, text []byte) []byte {
	buffer = slices.Grow(buffer[:0], len(text))[:len(text)]
	i := 0
	for ; i+32 <= len(text); i += 32 {
		const bits = 0x2020202020202020
		from, to := (*[32]byte)(text[i:]), (*[32]byte)(buffer[i:])
		binary.LittleEndian.PutUint64(to[0:], binary.LittleEndian.Uint64(from[0:])|bits)
		binary.LittleEndian.PutUint64(to[8:], binary.LittleEndian.Uint64(from[8:])|bits)
		binary.LittleEndian.PutUint64(to[16:], binary.LittleEndian.Uint64(from[16:])|bits)
		binary.LittleEndian.PutUint64(to[24:], binary.LittleEndian.Uint64(from[24:])|bits)
	}
	for ; i < len(text); i++ {
		buffer[i] = text[i] | 0x20
	}
	return buffer
}

// each gives visit the matches in a file from an offset on, in order, until it returns false.
// A match's indices are within text, which starts about at bytes after the offset.
func (s *search) each(folder *Folder, file string, from int64, visit func(text []byte, match []int, at int) bool) (err error) {
	var scratch []byte
	at := 0
	failure := folder.windows(file, from, s.reach == unbounded, func(text []byte, last bool) int {
		// A match that starts before the cut has all its lines in the text.
		cut := len(text) + 1
		if !last {
			cut = linesBack(text, len(text), s.reach)
		}
		plain := text
		if s.fold && s.words != nil {
			scratch = folded(scratch, text)
			plain = scratch
		}
		matches := s.matches(text, plain)
		if len(matches) > maxMatches {
			err = LimitError{fmt.Sprintf("the regex has more than the limit of %d matches in one line of %s, or in a stretch that it could match", maxMatches, file)}
			return -1
		}
		for n := len(matches); n > 0 && (matches[n-1][0] >= cut || matches[n-1][1] > cut); n-- {
			cut, matches = min(cut, linesBack(text, matches[n-1][0], 0)), matches[:n-1]
		}
		for _, match := range matches {
			if !visit(text, match, at) {
				return -1
			}
		}
		at += cut
		return cut
	})
	if failure != nil {
		return failure
	}
	return err
}

// matches returns the regex's matches in text. plain is the text as the words are spelt.
func (s *search) matches(text, plain []byte) (matches [][]int) {
	from, to := 0, 0
	match := func() {
		for _, match := range s.regex.FindAllSubmatchIndex(text[from:to], maxMatches+1-len(matches)) {
			for i, index := range match {
				if index >= 0 {
					match[i] += from
				}
			}
			matches = append(matches, match)
		}
	}
	if s.words == nil {
		to = len(text)
		match()
		return matches
	}
	next := wordFinder(plain, s.words)
	for at := next(0); at < len(text); {
		start, end := 0, len(text)
		if s.reach < unbounded {
			start, end = linesBack(text, at, s.reach), linesOn(text, at, s.reach)
		}
		if start > to {
			match()
			from = start
		}
		if to = end; end == len(text) {
			break
		}
		at = next(linesOn(text, at, 0) + 1)
	}
	match()
	return matches
}

// wordFinder returns a function that gives the offset of the next of the words from an offset on, or len(text).
func wordFinder(text []byte, words [][]byte) func(from int) int {
	// Each word is looked for by its byte that is rarest in a sample of the text.
	var counts [256]int
	for i := 0; i < len(text); i += len(text)>>10 | 7 {
		counts[text[i]]++
	}
	found, rarest := slices.Repeat([]int{-1}, len(words)), make([]int, len(words))
	for w, word := range words {
		rarest[w] = bytes.IndexByte(word, slices.MinFunc(word, func(a, b byte) int { return counts[a] - counts[b] }))
	}
	return func(from int) int {
		for w, word := range words {
			for at := from; found[w] < from; at++ {
				skipped := bytes.IndexByte(text[min(at+rarest[w], len(text)):], word[rarest[w]])
				if at += skipped; skipped < 0 {
					found[w] = len(text)
					break
				} else if text[at] == word[0] && bytes.HasPrefix(text[at:], word) {
					found[w] = at
				}
			}
		}
		return slices.Min(found)
	}
}

// linesBack returns the start of the line that is n lines before that of an offset. Blank lines do not count.
func linesBack(text []byte, at, n int) int {
	for ; ; n-- {
		if at = bytes.LastIndexByte(text[:at], '\n') + 1; n == 0 || at == 0 {
			return at
		}
		for at--; at > 0 && text[at] <= ' '; {
			at--
		}
	}
}

// linesOn returns the end, before its break, of the line that is n lines after that of an offset. Blank lines do not count.
func linesOn(text []byte, at, n int) int {
	for ; ; n-- {
		length := bytes.IndexByte(text[at:], '\n')
		if length < 0 {
			return len(text)
		} else if at += length; n == 0 {
			return at
		}
		for at < len(text) && text[at] <= ' ' {
			at++
		}
	}
}
