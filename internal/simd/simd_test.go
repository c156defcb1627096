package simd

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"example.com/sonde/internal/rng"
)

// A trial's memory holds five operands, and then a shape's polynomials. Random rows guard each operand.
const (
	slot     = 2*chunk + 20
	rowBytes = 8 * Width
	pAddress = 5 * slot * rowBytes
	qAddress = pAddress + 3*8
)

func operand(memory []Row, i, rows int) []Row { return memory[i*slot+1:][:rows:rows] }
func address(i int) uint64                    { return uint64(i*slot+1) * rowBytes }

// A trial is one call of a kernel. If function is set, it equals that assembly function with those arguments.
type trial struct {
	name      string
	prepare   func(memory []Row)
	call      func(memory []Row)
	function  string
	arguments []uint64
}

func (c trial) memory() []Row {
	random, memory := rng.New(1, c.name, 0), make([]Row, 5*slot+1)
	for i := range memory {
		for j := range Width {
			memory[i][j] = 2*random.Float64() - 1
		}
	}
	if c.prepare != nil {
		c.prepare(memory)
	}
	return memory
}

func matrixTrials() (trials []trial) {
	sign := math.Float64bits(-1)
	for _, size := range [][2]int{{1, 1}, {4, 1}, {4, 4}, {7, 13}, {8, 7}, {24, 10}, {23, chunk + 1}, {24, 2*chunk + 3}} {
		rows, depth := size[0], size[1]
		multiply := trial{name: fmt.Sprint("MulAdd", size), call: func(m []Row) {
			MulAdd(operand(m, 0, rows), operand(m, 1, depth), operand(m, 2, depth), -1)
		}}
		if rows%4 == 0 && depth <= chunk {
			multiply.function, multiply.arguments = "mulAdd", []uint64{address(0), address(1), address(2), uint64(rows), uint64(depth), sign}
		}
		dominate := func(m []Row) {
			for i := range rows {
				operand(m, 1, rows)[i][i] += 20
			}
		}
		few := min(depth, Width)
		trials = append(trials, trial{
			fmt.Sprint("Products", size), nil,
			func(m []Row) { Products(operand(m, 0, rows), operand(m, 1, rows), &operand(m, 2, 1)[0]) },
			"products", []uint64{address(0), address(1), address(2), uint64(rows)},
		})
		trials = append(trials, multiply, trial{
			fmt.Sprint("Combine", size), nil,
			func(m []Row) { Combine(&operand(m, 0, 1)[0], operand(m, 1, 1)[0][:few], operand(m, 2, few), -1) },
			"combine", []uint64{address(0), address(1), 8, address(2), uint64(few), sign},
		}, trial{
			fmt.Sprint("Squares", size), nil,
			func(m []Row) { Squares(&operand(m, 0, 1)[0], operand(m, 1, depth), -1) },
			"squares", []uint64{address(0), address(1), uint64(depth), sign},
		}, trial{
			fmt.Sprint("Solve", size), dominate,
			func(m []Row) { Solve(operand(m, 0, rows), operand(m, 1, rows)) },
			"solve", []uint64{address(0), address(1), uint64(rows)},
		}, trial{
			fmt.Sprint("Factor", size), dominate,
			func(m []Row) { Factor(operand(m, 1, rows)) },
			"factor", []uint64{address(1), address(1), uint64(rows)},
		})
	}
	return trials
}

var shapes = []*Shape{
	Matern(0, 0, false), Matern(1, 0, false), Matern(1, 1.0/3, false), Gaussian(),
	Matern(0, 0, true), Matern(1, 0, true), Matern(1, 1.0/3, true),
}

func shapeTrials() (trials []trial) {
	functions := [...]string{radial: "radial", radialSlope: "radialSlope", product: "product", gaussian: "gaussian"}
	for s, shape := range shapes {
		for _, size := range [][2]int{{1, 1}, {5, 7}, {24, 2}} {
			rows, dim := size[0], size[1]
			prepare := func(m []Row) {
				copy(m[5*slot][:], slices.Concat(shape.p[:], shape.q[:]))
				a, b := operand(m, 1, dim), operand(m, 2, dim)
				for k := range dim {
					b[k][0], b[k][1], b[k][2], b[k][3] = a[k][0], 12, 708.5, -1e54
				}
			}
			name, slopeAddress, stretch := fmt.Sprint(s, size), uint64(pAddress), "stretchSquare"
			switch shape.form {
			case radial:
				slopeAddress = qAddress
			case product:
				stretch = "stretchProduct"
			}
			trials = append(trials, trial{
				"Correlate" + name, prepare,
				func(m []Row) { Correlate(operand(m, 0, rows), operand(m, 1, dim), operand(m, 2, dim), shape) },
				functions[shape.form], []uint64{address(0), address(1), address(2), uint64(rows), uint64(dim), pAddress},
			}, trial{
				"Slope" + name, prepare,
				func(m []Row) { Slope(operand(m, 0, rows), operand(m, 1, dim), operand(m, 2, dim), shape) },
				functions[shape.slopeForm], []uint64{address(0), address(1), address(2), uint64(rows), uint64(dim), slopeAddress},
			}, trial{
				"Stretches" + name, prepare,
				func(m []Row) {
					Stretches(operand(m, 0, dim), operand(m, 3, rows), operand(m, 4, rows), operand(m, 1, dim), operand(m, 2, dim), operand(m, 4, dim), operand(m, 3, dim), shape)
				},
				stretch, []uint64{
					address(0), address(3), address(4), address(1), address(2), address(4), address(3), uint64(rows), uint64(dim), pAddress, qAddress, math.Float64bits(shape.gain),
				},
			})
		}
	}
	return trials
}

func (c trial) run(p path) []Row {
	defer func(before path) { active = before }(active)
	active = p
	memory := c.memory()
	c.call(memory)
	return memory
}

func compare(t *testing.T, what string, got, want []Row, tolerance float64) {
	t.Helper()
	for i := range want {
		for j, w := range want[i] {
			if !(math.Abs(got[i][j]-w) <= tolerance*max(1, math.Abs(w))) {
				t.Fatalf("%s: operand %d, row %d, column %d is %g, want %g", what, i/slot, i%slot-1, j, got[i][j], w)
			}
		}
	}
}

func TestKernelsMatchTheirTwins(t *testing.T) {
	for _, c := range append(matrixTrials(), shapeTrials()...) {
		for p := avx2; p <= fastest(); p++ {
			compare(t, c.name+" "+pathNames[p], c.run(p), c.run(plain), 1e-13)
		}
	}
}

// The interpreter must give the very bits that the processor does for AVX2, and then the same bits for AVX-512.
func TestAssemblyText(t *testing.T) {
	machine, called := newMachine(t), map[string]bool{}
	for _, c := range slices.Concat(matrixTrials(), shapeTrials(), designTrials()) {
		if c.function == "" {
			continue
		}
		narrow, wide := c.memory(), c.memory()
		machine.call(c.function+"AVX2", 4, narrow, c.arguments)
		machine.call(c.function+"AVX512", 8, wide, c.arguments)
		called[c.function] = true
		compare(t, c.name+" AVX-512 text", wide, narrow, 0)
		compare(t, c.name+" AVX2 text", narrow, c.run(plain), 1e-13)
		for p := avx2; p <= fastest(); p++ {
			compare(t, c.name+" "+pathNames[p], narrow, c.run(p), 0)
		}
	}
	if 2*len(called) != len(machine.functions) {
		t.Errorf("ran %d of %d functions", 2*len(called), len(machine.functions))
	}
}

func TestExponentialIsAccurate(t *testing.T) {
	a, b, got := make([]Row, 1), make([]Row, 1), make([]Row, 1)
	for x := 1e-9; x < 100; {
		for j := range Width {
			b[0][j], x = x, x*1.003
		}
		Correlate(got, a, b, Matern(0, 0, true))
		for j, x := range b[0] {
			if math.Abs(got[0][j]/math.Exp(-x)-1) > 5e-16 {
				t.Fatalf("exp(%g) = %g, want %g", -x, got[0][j], math.Exp(-x))
			}
		}
	}
}

func TestFactorRefusesIndefinite(t *testing.T) {
	for _, pivot := range []float64{1, 0.5, math.NaN()} {
		if Factor([]Row{{1, 1}, {1, pivot}, {0, 0, 1}}) {
			t.Errorf("factored a matrix with %g on its diagonal", pivot)
		}
	}
}

func TestEnvironmentOnlyLowersThePath(t *testing.T) {
	got := []path{lowered(avx512, "AVX2"), lowered(avx2, "plain"), lowered(avx2, "avx512"), lowered(avx512, "")}
	if want := []path{avx2, plain, avx2, avx512}; !slices.Equal(got, want) {
		t.Errorf("paths %v, want %v", got, want)
	}
}
