package simd

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/sonde/internal/rng"
)

// scanRow reports whether ScanRows took a row of two cells, and fails if it then differs from strconv.
func scanRow(t *testing.T, row string) bool {
	t.Helper()
	const guard = 77.0
	before := strings.Repeat("9", 33)
	text := []byte(before + row + "\n" + strings.Repeat("9", RowSlack))
	dst := []float64{0, 0, 0, guard}
	count, next := ScanRows(dst[:3], text[:len(text)-RowSlack], len(before), &RowFormat{Skips: []uint16{0, 0}, Separator: ',', Newline: '\n', Point: '.'})
	if dst[3] != guard || count == 0 && next != len(before) {
		t.Fatalf("%q: %v, %d numbers, next %d", row, dst, count, next)
	}
	if count == 0 {
		return false
	}
	cells := strings.Split(strings.TrimSuffix(string(text[len(before):next-1]), "\r"), ",")
	if !slices.EqualFunc(cells, dst[:2], func(cell string, got float64) bool {
		want, err := strconv.ParseFloat(strings.TrimLeft(cell, " "), 64)
		return err == nil && math.Float64bits(got) == math.Float64bits(want)
	}) {
		t.Fatalf("%q gave %v", row, dst[:2])
	}
	return true
}

func TestScanRowsRoundsAsStrconv(t *testing.T) {
	random, taken := rng.New(1, "scan", 0), 0
	const trials = 20_000
	for range trials {
		x := random.NormFloat64() * math.Pow(10, float64(random.IntN(500)-250))
		y := random.NormFloat64() * math.Pow(10, float64(random.IntN(12)-6))
		if scanRow(t, strconv.FormatFloat(x, 'e', random.IntN(20)-1, 64)+", "+strconv.FormatFloat(y, 'f', random.IntN(12)-1, 64)) {
			taken++
		}
	}
	if scanRow(t, "1,2") && taken < trials*98/100 {
		t.Errorf("only %d of %d rows were taken", taken, trials)
	}
}

func FuzzScanRows(f *testing.F) {
	for _, row := range []string{
		"-0,0e999", ".5,5.\r", "1,2,3", "1", "1,", "-,1", ".,1", "1e,1", "1e+,1", "1e1000,1", "1.2.3,4", "1,2\r\r", "--1,2",
		"18446744073709551616,1", "18439999999999999999,9007199254740993", "1e-301,1e281",
		"0.00000000000000000000000000001,1", "0.000000000000000000000000000001,1", "1,000000000000000000000000000000012", "1,00000000000000000000000000000001.5",
	} {
		f.Add(row)
	}
	f.Fuzz(func(t *testing.T, row string) { scanRow(t, row) })
}
