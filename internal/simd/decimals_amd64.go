//go:build !noasm

package simd

import "golang.org/x/sys/cpu"

func scanRows(dst []float64, text []byte, at int, f *RowFormat) (count, next int) {
	if active == plain || !cpu.X86.HasBMI1 || !cpu.X86.HasBMI2 {
		return 0, at
	}
	// The first two words, the places in text and dst, move on with each whole row.
	scan := [10]int{at, 0, len(text), len(dst) - len(f.Skips), len(f.Skips), int(f.Separator), int(f.Newline), int(f.Point)}
	for i, alarm := range f.Alarms {
		scan[8+i/2] |= (int(alarm[0]) | int(alarm[1])<<8 | int(alarm[2])<<16 | 0xff<<24) << (i % 2 * 32)
	}
	scanRowsAVX2(&scan, &text[0], &f.Skips[0], &dst[0], &PowersOfTen().high[0])
	return scan[1], scan[0]
}
