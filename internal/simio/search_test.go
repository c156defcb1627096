package simio

import (
	"context"
	"errors"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// agrees compares a search of a file with package regexp on all of its text.
func agrees(t *testing.T, folder *Folder, regex, text string) {
	t.Helper()
	pattern, err := NewPattern(regex, "out")
	if err != nil {
		return
	}
	var got []string
	err = pattern.each(folder, "out", 0, func(text []byte, match []int, _ int) bool {
		got = append(got, string(text[match[0]:match[1]]))
		return true
	})
	text = strings.ReplaceAll(strings.TrimPrefix(text, byteOrderMark), "\r\n", "\n")
	if want := regexp.MustCompile("(?m)"+regex).FindAllString(text, -1); err != nil || !slices.Equal(got, want) {
		t.Errorf("%s: %v, %d matches in place of %d; they start %.9q and %.9q", regex, err, len(got), len(want), got[:min(5, len(got))], want[:min(5, len(want))])
	}
}

var regexes = []string{
	`stress\s*=\s*(\S+)`, `(?i)error|nan|no convergence`, `^\s*ERROR.*$`, `[Ee]rror\b`, `=\s+\d+\s+\d+`, `stress\D+\d`, `(?s)ERROR.{0,30}nan`,
	`(?i)300 k`, `nan\n\n?x`, `\A.+`, `\S+\s*\z`, `(?:stress )?=$`, `(?:nan){2,}|é`, `\d\s+\d`,
}

func randomLog(random *rand.Rand, size int) string {
	words := []string{"stress", "=", " ", " ", "\n", "\n", "\r\n", "\t", "12", "ERROR", "error", "nan", "x", "300 \u212a", "é", "\xff", "No Convergence"}
	var b strings.Builder
	for b.Len() < size {
		if b.WriteString(words[random.IntN(len(words))]); random.IntN(60) == 0 {
			b.WriteString(strings.Repeat("filler\n \n", random.IntN(20)))
		}
	}
	return b.String()
}

func TestSearchAgreesWithRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	texts := []string{byteOrderMark + randomLog(random, 5000)}
	if !testing.Short() {
		texts = append(texts, byteOrderMark+randomLog(random, 2*windowBytes+5000))
	}
	for _, text := range texts {
		folder := folderWith(t, text)
		for _, regex := range regexes {
			agrees(t, folder, regex, text)
		}
	}
}

func TestMatchAcrossWindows(t *testing.T) {
	const middle = "stress\r\n\r\n =\r\n 12\r\n"
	for shift := range len(middle) + 1 {
		text := strings.Repeat("\n", windowBytes-shift) + middle + "end"
		source := Source{File: "out", Finder: must(Regex(`^stress\s*=\s*(\d+)$`)), Reduce: Mean}
		if value, err := read(source, folderWith(t, text)); value != 12 || err != nil {
			t.Errorf("%d bytes before the cut: %v, %v", shift, value, err)
		}
	}
}

func TestSearchStopsWithItsContext(t *testing.T) {
	folder := folderWith(t, strings.Repeat("x\n", windowBytes))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	folder.ctx = ctx
	if _, err := folder.Find(must(NewPattern("y", "out"))); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
}

func FuzzSearch(f *testing.F) {
	for _, regex := range regexes {
		f.Add(regex, "stress\n\n= 12\nERROR nan\nx 1\n2")
	}
	f.Fuzz(func(t *testing.T, regex, text string) {
		text = strings.NewReplacer("\r", "", byteOrderMark, "").Replace(text)
		agrees(t, NewReply("out", []byte(text)), regex, text)
	})
}
