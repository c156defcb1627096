package main

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"example.com/sonde/bench/internal/bench"
	"example.com/sonde/bench/internal/peer"
	"example.com/sonde/internal/qmc"
	"example.com/sonde/internal/rng"
	"example.com/sonde/internal/table"
	"example.com/sonde/testfunc"
)

const testPoints = 20_000

// A problem is a table to fit and a table to test on. Without a function, functions.py writes both.
type problem struct {
	name     string
	runs     int
	function func([]float64) float64
	inputs   int
	// noise is the deviation of the normal noise in both tables.
	noise float64
}

var (
	branin20     = problem{name: "branin", runs: 20}
	borehole80   = problem{name: "borehole", runs: 80}
	hartmann200  = problem{name: "hartmann6", runs: 200}
	borehole500  = problem{name: "borehole", runs: 500}
	hartmann1000 = problem{name: "hartmann6", runs: 1000}
	piston300    = problem{"piston", 300, testfunc.Piston, 7, 0}
)

var problems = []problem{
	borehole80, hartmann200, borehole500, hartmann1000,
	branin20,
	{name: "hartmann4", runs: 60},
	{"ishigami", 100, testfunc.Ishigami, 3, 0},
	{"piston", 70, testfunc.Piston, 7, 0},
	{"wing", 100, testfunc.WingWeight, 10, 0},
	{"friedman", 150, testfunc.Friedman, 7, 0},
	{"noisy-friedman", 150, testfunc.Friedman, 5, 1},
	{"sobol-g", 120, testfunc.SobolG, 5, 0},
	{"ackley", 150, testfunc.Ackley, 4, 0},
	{"step", 80, func(u []float64) float64 { return math.Floor(u[0]+0.6*u[1]) + u[1]*u[1] }, 2, 0},
	piston300,
}

func (p problem) String() string { return fmt.Sprint(p.name, "-", p.runs) }

// sample returns the function's values on a Latin hypercube.
func (p problem) sample(n int, seed uint64) (x [][]float64, y []float64) {
	random := rng.New(seed, p.name, 0)
	x = qmc.LatinHypercube(n, p.inputs, random)
	for _, point := range x {
		y = append(y, p.function(point)+p.noise*random.NormFloat64())
	}
	return x, y
}

// tables are the files of a problem, and their contents.
type tables struct {
	name                string
	trainPath, testPath string
	x, testX            [][]float64
	y, testY            []float64
}

// write puts a problem's tables in a folder, and reads them back as the peers do.
func (p problem) write(folder string) *tables {
	train, test := filepath.Join(folder, p.String()+".csv"), filepath.Join(folder, p.name+"-test.csv")
	p.writeTable(train, p.runs, 1)
	p.writeTable(test, testPoints, 2)
	return readTables(p.String(), train, test)
}

func (p problem) writeTable(path string, n int, seed uint64) {
	if _, err := os.Stat(path); err == nil {
		return
	}
	var text bytes.Buffer
	if p.function == nil {
		script := exec.Command(peer.Program("py", "python"), filepath.Join("bench", "peers", "functions.py"), p.name, strconv.Itoa(n), fmt.Sprint(seed))
		script.Stdout = &text
		bench.Run(script)
	} else {
		x, y := p.sample(n, seed)
		w := table.NewWriter(&text, append(testfunc.Cube(p.inputs).Names(), "y"))
		bench.Check(w.Rows(context.Background(), n, nil, func(w *table.Writer, i int) {
			w.Number(x[i]...)
			w.Number(y[i])
		}))
		bench.Check(w.Flush())
	}
	bench.Check(os.WriteFile(path, text.Bytes(), 0o644))
}

func readTables(name, train, test string) *tables {
	t := &tables{name: name, trainPath: train, testPath: test}
	t.x, t.y = readTable(train)
	t.testX, t.testY = readTable(test)
	return t
}

func readTable(path string) (x [][]float64, y []float64) {
	reader := bench.Must(table.Open(path, table.Options{}))
	defer reader.Close()
	rows := bench.Must(reader.ReadAll(context.Background(), table.Selection{Numbers: reader.Variables()}))
	last := len(rows.Numbers) - 1
	return rows.Points(0, last), rows.Numbers[last]
}
