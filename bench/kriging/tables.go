package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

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
	borehole80   = problem{name: "borehole", runs: 80}
	hartmann200  = problem{name: "hartmann6", runs: 200}
	borehole500  = problem{name: "borehole", runs: 500}
	hartmann1000 = problem{name: "hartmann6", runs: 1000}
	piston300    = problem{"piston", 300, testfunc.Piston, 7, 0}
)

var problems = []problem{
	borehole80, hartmann200, borehole500, hartmann1000,
	{name: "branin", runs: 20},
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
func (p problem) write(folder string) (*tables, error) {
	train, test := filepath.Join(folder, p.String()+".csv"), filepath.Join(folder, p.name+"-test.csv")
	if err := errors.Join(p.writeTable(train, p.runs, 1), p.writeTable(test, testPoints, 2)); err != nil {
		return nil, err
	}
	return readTables(p.String(), train, test)
}

func (p problem) writeTable(path string, n int, seed uint64) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	if p.function == nil {
		text, err := exec.Command(peer.Program("py", "python"), filepath.Join("bench", "peers", "functions.py"), p.name, strconv.Itoa(n), fmt.Sprint(seed)).Output()
		if err != nil {
			return fmt.Errorf("functions.py: %w", err)
		}
		return os.WriteFile(path, text, 0o644)
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w := table.NewWriter(file, append(testfunc.Cube(p.inputs).Names(), "y"))
	x, y := p.sample(n, seed)
	for i, point := range x {
		w.Number(point...)
		w.Number(y[i])
		_ = w.EndRow() // Flush reports it again
	}
	return errors.Join(w.Flush(), file.Close())
}

func readTables(name, train, test string) (*tables, error) {
	t := &tables{name: name, trainPath: train, testPath: test}
	var trainErr, testErr error
	t.x, t.y, trainErr = readTable(train)
	t.testX, t.testY, testErr = readTable(test)
	return t, errors.Join(trainErr, testErr)
}

func readTable(path string) (x [][]float64, y []float64, err error) {
	reader, err := table.Open(path, table.Options{})
	if err != nil {
		return nil, nil, err
	}
	defer reader.Close()
	rows, err := reader.ReadAll(context.Background(), table.Selection{Numbers: reader.Variables()})
	if err != nil {
		return nil, nil, err
	}
	last := len(rows.Numbers) - 1
	return rows.Points(0, last), rows.Numbers[last], nil
}
