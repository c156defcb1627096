package studyfile

import (
	"fmt"
	"strings"
)

// The limits of a study. The manual lists each.
const (
	MaxBudget   = 10_000_000
	MaxParallel = 4096
	// maxValues bounds the runs, imported ones included, times the inputs and outputs of each.
	maxValues = 250_000_000
	// maxNames bounds the inputs, constant and computed ones included, and the outputs.
	maxNames = 5000
	// maxLabels bounds the texts that one input lists.
	maxLabels = 10_000
	// maxRows bounds a table that the study file names.
	maxRows    = 10_000_000
	maxRetries = 10_000

	// The study file's bytes, its keys and tables, the items of its lists, the depth of one key, and the bytes of its name.
	maxBytes    = 4 << 20
	maxKeys     = 100_000
	maxCommas   = 200_000
	maxDepth    = 16
	maxKeyBytes = 200

	// maxListed bounds each list of [simulator], and maxFiles the files in the folders that those name.
	maxListed = 5000
	maxFiles  = 200_000
	// maxTemplateBytes bounds all the templates together.
	maxTemplateBytes = 1 << 30
)

// CheckBudget refuses a budget outside the limits, which depend on the number of inputs and outputs.
func (s *Study) CheckBudget(budget int) error {
	if err := within(budget, 0, MaxBudget); err != nil {
		return err
	}
	if width := s.Width(); budget+len(s.Imported) > maxValues/width {
		return fmt.Errorf("must be at most %d: each run has %d inputs and outputs, and a study has a limit of %d numbers", maxValues/width-len(s.Imported), width, maxValues)
	}
	return nil
}

// Width is the number of values that a finished run has.
func (s *Study) Width() int { return len(s.Inputs) + len(s.Outputs) }

// CheckParallel refuses a number of runs at a time that is outside the limits.
func CheckParallel(parallel int) error { return within(parallel, 1, MaxParallel) }

func within(n, low, high int) error {
	if n < low || n > high {
		return fmt.Errorf("must be from %d to %d, not %d", low, high, n)
	}
	return nil
}

// checkShape refuses TOML, which ends with a line break, that would cost its parser too much. It gives the fault's offset.
// The parser recurses without bound, and copies a key's whole path for each key within it.
func checkShape(text string) (int, error) {
	var (
		// depth is that of the innermost open bracket, and outer has those of the others.
		outer []int
		// The word at hand starts at start and has some dots. path counts those of the key before it.
		depth, keys, commas, start, dots, path int
	)
	for i := 0; i < len(text); i++ {
		isKey := false
		switch text[i] {
		case '"', '\'':
			i = endOfString(text, i)
			continue
		case '.':
			dots++
			continue
		case '#':
			i += strings.IndexByte(text[i:], '\n')
		case '=':
			isKey, path = true, dots
		case '[', '{':
			outer, depth, path = append(outer, depth), depth+1+path, 0
			keys++
		case ']', '}':
			if last := len(outer) - 1; last >= 0 {
				depth, outer = outer[last], outer[:last]
			}
			isKey = isHeader(text, start)
		case ',':
			commas++
			fallthrough
		case '\n':
			path = 0
		default:
			continue
		}
		if isKey {
			keys++
		}
		switch {
		case depth > maxDepth || isKey && depth+dots > maxDepth:
			return i, fmt.Errorf("it is nested deeper than the limit of %d levels", maxDepth)
		case isKey && len(strings.TrimSpace(text[start:i])) > maxKeyBytes:
			return i, fmt.Errorf("a key is longer than the limit of %d characters", maxKeyBytes)
		case commas > maxCommas:
			return i, fmt.Errorf("its lists have more than the limit of %d items; a law can take its values from a file", maxCommas)
		case keys > maxKeys:
			return i, fmt.Errorf("the file has more than the limit of %d keys, tables and lists", maxKeys)
		}
		start, dots = i+1, 0
	}
	return 0, nil
}

// isHeader reports whether nothing but opening brackets stands before an offset on its line.
func isHeader(text string, offset int) bool {
	before := strings.TrimRight(text[:offset], " \t[")
	return strings.HasSuffix(text[:offset], "[") && (before == "" || before[len(before)-1] == '\n')
}

// endOfString returns the offset of the last quote of the TOML string that starts at i.
func endOfString(text string, i int) int {
	quotes := text[i : i+1]
	if three := strings.Repeat(quotes, 3); strings.HasPrefix(text[i:], three) {
		quotes = three
	}
	for i += len(quotes); i < len(text); i++ {
		if text[i] == '\\' && quotes[0] == '"' {
			i++
		} else if strings.HasPrefix(text[i:], quotes) {
			// The text of a long string may itself end with quotes.
			for len(quotes) == 3 && strings.HasPrefix(text[i+1:], quotes) {
				i++
			}
			return i + len(quotes) - 1
		}
	}
	return i
}
