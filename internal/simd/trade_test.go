package simd

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"unsafe"
)

func singles(rows []Row) []float32 {
	return unsafe.Slice((*float32)(unsafe.Pointer(&rows[0])), 2*Width*len(rows))
}

// designTrials work on small whole numbers, on which every path is exact.
func designTrials() (trials []trial) {
	prepare := func(m []Row) {
		for i := range singles(m) {
			singles(m)[i] = float32(i*i%23 - 11)
		}
	}
	const slope, offset, target, dim = 3, -2, 50, 5
	line := uint64(math.Float32bits(slope)) | uint64(math.Float32bits(offset))<<32
	for _, n := range []int{Lanes, 3 * Lanes, 9 * Lanes} {
		row := func(m []Row, i int) []float32 { return singles(operand(m, i, slot-1))[:n] }
		trials = append(trials, trial{
			fmt.Sprint("Trade", n), prepare,
			func(m []Row) { Trade(row(m, 0), row(m, 1), row(m, 2), slope, offset) },
			"trade", []uint64{address(0), address(1), address(2), uint64(n), line},
		}, trial{
			fmt.Sprint("TradeEnergy", n), prepare,
			func(m []Row) { row(m, 3)[0] = TradeEnergy(row(m, 0), row(m, 1), row(m, 2), slope, offset) },
			"tradeEnergy", []uint64{address(0), address(1), address(2), uint64(n), line, address(3)},
		}, trial{
			fmt.Sprint("Slacks", n), prepare,
			func(m []Row) { Slacks(row(m, 0), singles(operand(m, 1, slot-1)), n+1, row(m, 2)[:dim], target) },
			"slacks", []uint64{address(0), address(1), uint64(n), uint64(4 * (n + 1)), address(2), dim, uint64(math.Float32bits(target))},
		})
	}
	return trials
}

func TestDesignKernelsAreExact(t *testing.T) {
	machine := newMachine(t)
	for _, c := range designTrials() {
		want := singles(c.run(plain))
		for lanes, suffix := range map[int]string{4: "AVX2", 8: "AVX512"} {
			got := c.memory()
			if machine.call(c.function+suffix, lanes, got, c.arguments); !slices.Equal(singles(got), want) {
				t.Errorf("%s: the %s text differs from the twin", c.name, suffix)
			}
		}
		for p := avx2; p <= fastest(); p++ {
			if !slices.Equal(singles(c.run(p)), want) {
				t.Errorf("%s: %s differs from the twin", c.name, pathNames[p])
			}
		}
	}
}

// singleOperand returns the float32 lanes at an operand, and a function that stores them there.
func (m *machine) singleOperand(operand string) (lanes []float32, store func(values []float32)) {
	offset, base, inMemory := strings.Cut(strings.TrimSuffix(operand, ")"), "(")
	switch {
	case base == "FP":
		_, offset, _ = strings.Cut(offset, "+")
		return []float32{math.Float32frombits(uint32(m.scalar(operand) >> (m.number(offset) % 8 * 8)))}, nil
	case inMemory:
		lanes = singles(m.memory)[(m.number(offset)+m.scalar(base))/4:]
		return lanes, func(values []float32) { copy(lanes, values) }
	}
	// The narrow registers are the low lanes of the widest.
	name := map[int]string{4: "Y", 8: "Z"}[m.lanes] + operand[1:]
	register := m.vectors[name]
	all := (*[16]float32)(unsafe.Pointer(&register))
	return all[:map[byte]int{'X': 4, 'Y': 8, 'Z': 16}[operand[0]]], func(values []float32) {
		clear(all[:])
		copy(all[:], values)
		m.vectors[name] = register
	}
}

// computeSingle runs an instruction on float32 lanes, and reports whether op is one.
func (m *machine) computeSingle(op string, operands []string) bool {
	var a, b, dst []float32
	lane, ok := map[string]func(i int) float32{
		"VMOVUPS":       func(i int) float32 { return a[i] },
		"VMOVSS":        func(i int) float32 { return a[i] },
		"VBROADCASTSS":  func(int) float32 { return a[0] },
		"VADDPS":        func(i int) float32 { return b[i] + a[i] },
		"VADDSS":        func(i int) float32 { return b[i] + []float32{a[0], 0, 0, 0}[i] },
		"VSUBPS":        func(i int) float32 { return b[i] - a[i] },
		"VMAXPS":        func(i int) float32 { return max(a[i], b[i]) },
		"VFMADD213PS":   func(i int) float32 { return b[i]*dst[i] + a[i] },
		"VFMADD231PS":   func(i int) float32 { return dst[i] + a[i]*b[i] },
		"VFNMADD231PS":  func(i int) float32 { return dst[i] - a[i]*b[i] },
		"VEXTRACTF64X4": func(i int) float32 { return a[8+i] },
		"VEXTRACTF128":  func(i int) float32 { return a[4+i] },
		"VMOVHLPS":      func(i int) float32 { return []float32{a[2], a[3], b[2], b[3]}[i] },
		"VMOVSHDUP":     func(i int) float32 { return a[i|1] },
	}[op]
	if !ok {
		return false
	}
	if operands[0] == "$0x01" {
		operands = operands[1:]
	}
	a, _ = m.singleOperand(operands[0])
	b, _ = m.singleOperand(operands[1])
	dst, store := m.singleOperand(operands[len(operands)-1])
	result := make([]float32, len(dst))
	if op == "VMOVSS" {
		result = result[:1]
	} else if len(dst) > Lanes {
		result = result[:len(a)]
	}
	for i := range result {
		result[i] = lane(i)
	}
	store(result)
	return true
}
