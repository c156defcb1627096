//go:build !noasm

package simd

import "golang.org/x/sys/cpu"

func scanRows(dst []float64, text []byte, at int, f RowFormat) (rows, next int) {
	if active == plain || !cpu.X86.HasBMI1 || !cpu.X86.HasBMI2 {
		return 0, at
	}
	// The first two words, the places in text and dst, move on with each whole row.
	scan := [8]int{at, 0, len(text), len(dst) - f.Columns, f.Columns, int(f.Separator), int(f.Newline), int(f.Point)}
	scanRowsAVX2(&scan, &text[0], &dst[0], &PowersOfTen()[0])
	return scan[1] / f.Columns, scan[0]
}
