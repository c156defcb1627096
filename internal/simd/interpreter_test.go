package simd

import (
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A machine executes the text of kernels_amd64.s, so that any processor can check the AVX-512 kernels.
type machine struct {
	t *testing.T
	// functions holds each function's lines, split into words.
	functions map[string][][]string
	constants map[string]uint64

	memory    []Row
	arguments []uint64
	scalars   map[string]uint64
	vectors   map[string][8]float64
	lanes     int
}

func newMachine(t *testing.T) *machine {
	text, err := os.ReadFile("kernels_amd64.s")
	if err != nil {
		t.Fatal(err)
	}
	m := &machine{t: t, functions: map[string][][]string{}, constants: map[string]uint64{}}
	var current string
	for line := range strings.Lines(string(text)) {
		switch words := strings.Fields(strings.ReplaceAll(line, ",", " ")); {
		case len(words) == 0 || slices.Contains([]string{"//", "//go:build", "#include", "GLOBL"}, words[0]):
		case words[0] == "DATA":
			m.constants[strings.TrimSuffix(words[1], "/8")] = m.scalar(words[2])
		case words[0] == "TEXT":
			current = strings.TrimSuffix(strings.TrimPrefix(words[1], "·"), "(SB)")
		default:
			m.functions[current] = append(m.functions[current], words)
		}
	}
	return m
}

func (m *machine) number(text string) uint64 {
	if text == "" {
		return 0
	}
	value, err := strconv.ParseUint(text, 0, 64)
	if err != nil {
		m.t.Fatal(err)
	}
	return value
}

func (m *machine) scalar(operand string) uint64 {
	if text, ok := strings.CutPrefix(operand, "$"); ok {
		return m.number(text)
	}
	if text, ok := strings.CutSuffix(operand, "(FP)"); ok {
		_, offset, _ := strings.Cut(text, "+")
		return m.arguments[m.number(offset)/8]
	}
	if strings.HasSuffix(operand, "(SB)") {
		return lookUp(m, m.constants, operand)
	}
	if strings.HasSuffix(operand, ")") {
		return math.Float64bits(*m.cell(operand, 0))
	}
	return lookUp(m, m.scalars, operand)
}

func lookUp[T any](m *machine, values map[string]T, name string) T {
	value, ok := values[name]
	if !ok {
		m.t.Fatalf("%s is read before it is written", name)
	}
	return value
}

// cell returns a lane of a memory operand. An address counts bytes from the start of memory.
func (m *machine) cell(operand string, lane int) *float64 {
	offset, base, _ := strings.Cut(strings.TrimSuffix(operand, ")"), "(")
	address := m.number(offset) + m.scalar(base)
	if address%8 != 0 {
		m.t.Fatalf("%s is not aligned", operand)
	}
	index := int(address/8) + lane
	return &m.memory[index/Width][index%Width]
}

func (m *machine) checkWidth(register string) {
	if register[0] != map[int]byte{4: 'Y', 8: 'Z'}[m.lanes] {
		m.t.Fatalf("%s does not have %d lanes", register, m.lanes)
	}
}

func (m *machine) vector(operand string) (v [8]float64) {
	if !strings.HasSuffix(operand, ")") {
		m.checkWidth(operand)
		return lookUp(m, m.vectors, operand)
	}
	for lane := range m.lanes {
		v[lane] = *m.cell(operand, lane)
	}
	return v
}

func (m *machine) store(operand string, v [8]float64) {
	if !strings.HasSuffix(operand, ")") {
		m.checkWidth(operand)
		m.vectors[operand] = v
		return
	}
	for lane := range m.lanes {
		*m.cell(operand, lane) = v[lane]
	}
}

// arithmetic takes a lane of each operand that is read, in Go's order, which is the reverse of Intel's.
var arithmetic = map[string]func(a, b, dst float64) float64{
	"VMOVUPD":      func(a, _, _ float64) float64 { return a },
	"VBROADCASTSD": func(a, _, _ float64) float64 { return a },
	"VSQRTPD":      func(a, _, _ float64) float64 { return math.Sqrt(a) },
	"VADDPD":       func(a, b, _ float64) float64 { return b + a },
	"VSUBPD":       func(a, b, _ float64) float64 { return b - a },
	"VMULPD":       func(a, b, _ float64) float64 { return b * a },
	"VDIVPD":       func(a, b, _ float64) float64 { return b / a },
	"VFMADD231PD":  math.FMA,
	"VFMADD213PD":  func(a, b, dst float64) float64 { return math.FMA(b, dst, a) },
	"VFMSUB213PD":  func(a, b, dst float64) float64 { return math.FMA(b, dst, -a) },
	"VMINPD":       func(a, b, _ float64) float64 { return choose(b < a, b, a) },
	"VMAXPD":       func(a, b, _ float64) float64 { return choose(b > a, b, a) },
	"VANDPD":       bitwise(func(a, b uint64) uint64 { return b & a }),
	"VXORPD":       bitwise(func(a, b uint64) uint64 { return a ^ b }),
	"VPSLLQ":       bitwise(func(a, b uint64) uint64 { return b << a }),
}

func choose(first bool, a, b float64) float64 {
	if first {
		return a
	}
	return b
}

func bitwise(f func(a, b uint64) uint64) func(a, b, _ float64) float64 {
	return func(a, b, _ float64) float64 {
		return math.Float64frombits(f(math.Float64bits(a), math.Float64bits(b)))
	}
}

func (m *machine) compute(op string, operands []string) {
	dst := operands[len(operands)-1]
	if op == "VXORPD" && operands[0] == operands[1] {
		m.store(dst, [8]float64{})
		return
	}
	var a, b, result [8]float64
	if op == "VBROADCASTSD" || op == "VPSLLQ" {
		for lane := range a {
			a[lane] = math.Float64frombits(m.scalar(operands[0]))
		}
	} else {
		a = m.vector(operands[0])
	}
	if len(operands) == 3 {
		b = m.vector(operands[1])
	}
	if strings.HasPrefix(op, "VFM") {
		result = m.vector(dst)
	}
	f := lookUp(m, arithmetic, op)
	for lane := range m.lanes {
		result[lane] = f(a[lane], b[lane], result[lane])
	}
	m.store(dst, result)
}

func (m *machine) call(function string, lanes int, memory []Row, arguments []uint64) {
	m.lanes, m.memory, m.arguments = lanes, memory, arguments
	m.scalars, m.vectors = map[string]uint64{}, map[string][8]float64{}
	lines, less := lookUp(m, m.functions, function), false
	for at := 0; ; at++ {
		switch op, operands := lines[at][0], lines[at][1:]; op {
		case "RET":
			return
		case "PREFETCHT1", "VZEROUPPER":
		case "MOVQ":
			m.scalars[operands[1]] = m.scalar(operands[0])
		case "ADDQ":
			m.scalars[operands[1]] = m.scalar(operands[1]) + m.scalar(operands[0])
		case "SUBQ":
			m.scalars[operands[1]] = m.scalar(operands[1]) - m.scalar(operands[0])
		case "IMUL3Q":
			m.scalars[operands[2]] = m.scalar(operands[1]) * m.scalar(operands[0])
		case "CMPQ":
			less = int64(m.scalar(operands[0])) < int64(m.scalar(operands[1]))
		case "JL", "JGE":
			if lines[at-1][0] != "CMPQ" {
				m.t.Fatal("a jump does not follow a comparison")
			}
			if less == (op == "JL") {
				at = slices.IndexFunc(lines, func(words []string) bool { return words[0] == operands[0]+":" })
			}
		default:
			if !strings.HasSuffix(op, ":") && !m.computeSingle(op, operands) {
				m.compute(op, operands)
			}
		}
	}
}
