package table

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// ParseNumber reads a finite number with a decimal point. It takes Fortran's
// exponents too, as in 1.5D+02 and 2.5-101.
func ParseNumber(text string) (float64, bool) {
	if text == "" || strings.ContainsFunc(text, func(c rune) bool { return (c < '0' || c > '9') && !strings.ContainsRune("+-.eEdD", c) }) {
		return 0, false
	}
	if i := strings.IndexAny(text, "dD"); i >= 0 {
		text = text[:i] + "e" + text[i+1:]
	} else if i := len(text) - 4; i > 0 && (text[i] == '-' || text[i] == '+') && text[i-1]|0x20 != 'e' && strings.Contains(text[:i], ".") {
		text = text[:i] + "e" + text[i:]
	}
	x, err := strconv.ParseFloat(text, 64)
	return x, err == nil
}

// notation is how a table spells its numbers.
type notation struct {
	// point is the decimal mark.
	point byte
	// grouped says that the other mark is known to group thousands.
	grouped bool
	// open says that the head showed no decimal mark, so that a later comma is one.
	open bool
}

var typographic = strings.NewReplacer("\u2212", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "\u2019", " ", "'", " ")

func (n notation) parse(cell string) (float64, bool) {
	if n.point == '.' {
		if x, ok := ParseNumber(cell); ok {
			return x, true
		}
	}
	if !hasDigit(cell) {
		return 0, false
	}
	cell = strings.TrimSpace(typographic.Replace(cell))
	point, other := ".", ","
	if n.point == ',' || n.open && !strings.Contains(cell, ".") {
		point, other = other, point
	}
	whole, fraction, hasPoint := strings.Cut(cell, point)
	switch {
	case isGrouped(whole, " "):
		whole = strings.ReplaceAll(whole, " ", "")
	case isGrouped(whole, other) && (n.grouped || hasPoint || strings.Count(whole, other) > 1):
		whole = strings.ReplaceAll(whole, other, "")
	}
	if strings.Contains(whole, other) || hasPoint && point == "," && fraction == "" {
		return 0, false
	}
	if hasPoint {
		whole += "." + fraction
	}
	return ParseNumber(whole)
}

// isGrouped reports whether text is an integer whose thousands are set off by mark.
func isGrouped(text, mark string) bool {
	if !strings.Contains(text, mark) {
		return false
	}
	groups := strings.Split(strings.TrimLeft(text, "+-"), mark)
	for i, group := range groups {
		if strings.Trim(group, "0123456789") != "" || len(group) > 3 || group == "" || i > 0 && len(group) < 3 {
			return false
		}
	}
	return groups[0][0] != '0'
}

// readings reports whether a cell is a number with a decimal point, and with a decimal comma.
func readings(cell string) (point, comma bool) {
	_, point = notation{point: '.', grouped: true}.parse(cell)
	_, comma = notation{point: ',', grouped: true}.parse(cell)
	return point, comma
}

func isNumber(cell string) bool {
	if _, ok := ParseNumber(cell); ok || !hasDigit(cell) {
		return ok
	}
	point, comma := readings(cell)
	return point || comma
}

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }

// isPlaceholder reports whether a cell is one of the usual spellings of "no value".
func isPlaceholder(cell string) bool {
	cell = strings.ToLower(cell)
	return strings.Trim(cell, "*-?.") == "" || len(cell) > 2 && strings.Trim(cell, "#") == "" || slices.Contains(placeholders, cell)
}

var placeholders = []string{
	"na", "n/a", "<na>", "nan", "-nan", "+nan", "-nan(ind)", "null", "none", "missing",
	"#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!", strings.ToLower(uncalculated),
}

func isInfinite(cell string) bool {
	cell = strings.ToLower(strings.TrimLeft(cell, "+-"))
	return cell == "inf" || cell == "infinity" || cell == "∞"
}

// isWord reports whether a cell is text, as a name is, and no attempt at a number.
func isWord(cell string) bool { return !isPlaceholder(cell) && !isInfinite(cell) && !isNumber(cell) }

// isMissing reports whether leaving out a cell that is no number loses no value.
func isMissing(cell string) bool {
	return cell != uncalculated && !isInfinite(cell) && (!strings.ContainsFunc(cell, unicode.IsDigit) || isPlaceholder(cell))
}

// whyNot explains a cell that is no number.
func (n notation) whyNot(cell string, options Options) string {
	shown := strconv.Quote(brief(cell))
	switch {
	case cell == "":
		return "the cell is empty"
	case cell == uncalculated:
		return "the formula has never been calculated; open the workbook and save it"
	case isInfinite(cell):
		return shown + " is not a finite number"
	case isNumber(cell):
		return fmt.Sprintf("%s does not fit the decimal mark %q of the other numbers%s", shown, string(n.point), options.advice("--decimal sets the mark"))
	}
	return shown + " is not a number"
}

// brief shortens a user's text for a message.
func brief(text string) string {
	if start := fmt.Sprintf("%.40s", text); start != text {
		return start + "…"
	}
	return text
}
