package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/bench/internal/bench"
	"example.com/sonde/internal/num"
	"example.com/sonde/internal/qmc"
	"example.com/sonde/internal/rng"
)

// A function is some plane waves in a bowl, on the unit cube. The seed draws it, so nothing can have been tuned to it.
type function struct {
	Centre []float64   `json:"centre"`
	Waves  [][]float64 `json:"waves"`
	Phases []float64   `json:"phases"`
}

// draw returns the function of that index, in which later inputs matter less.
func draw(index, dim int) (f function) {
	random := rng.New(*seed, "function", index)
	f.Waves = num.Zeros(5, dim)
	for _, wave := range f.Waves {
		for k := range wave {
			wave[k] = 4 * random.NormFloat64() / float64(k+1)
		}
		f.Phases = append(f.Phases, 2*math.Pi*random.Float64())
	}
	for range dim {
		f.Centre = append(f.Centre, random.Float64())
	}
	return f
}

func (f function) at(x []float64) float64 {
	y := num.SquaredDistance(x, f.Centre)
	for j, wave := range f.Waves {
		y += math.Sin(floats.Dot(wave, x) + f.Phases[j])
	}
	return y
}

func (f function) over(points [][]float64) []float64 {
	y := make([]float64, len(points))
	for i, x := range points {
		y[i] = f.at(x)
	}
	return y
}

func (f function) formula() string {
	var terms []string
	for k, centre := range f.Centre {
		terms = append(terms, fmt.Sprintf("(x%d - %v)^2", k+1, centre))
	}
	for j, wave := range f.Waves {
		angle := fmt.Sprint(f.Phases[j])
		for k, slope := range wave {
			angle += fmt.Sprintf(" + (%v) * x%d", slope, k+1)
		}
		terms = append(terms, "sin("+angle+")")
	}
	return strings.Join(terms, " + ")
}

// share writes functions for the peers' scripts.
func share(functions ...function) {
	write("functions.json", string(bench.Must(json.Marshal(functions))))
}

func points(purpose string, n, dim int) [][]float64 {
	return qmc.LatinHypercube(n, dim, rng.New(*seed, purpose, 0))
}

func write(name, text string) { bench.Check(os.WriteFile(name, []byte(text), 0o777)) }

// writeTable writes the columns x1 and so on, and y if there is one.
func writeTable(name string, x [][]float64, y []float64) {
	file := bench.Must(os.Create(name))
	w := bufio.NewWriter(file)
	header := names(len(x[0]))
	if y != nil {
		header = append(header, "y")
	}
	fmt.Fprintln(w, strings.Join(header, ","))
	for i, point := range x {
		line := w.AvailableBuffer()
		if y != nil {
			point = append(point[:len(point):len(point)], y[i])
		}
		for _, value := range point {
			line = append(strconv.AppendFloat(line, value, 'g', -1, 64), ',')
		}
		line[len(line)-1] = '\n'
		bench.Must(w.Write(line))
	}
	bench.Check(w.Flush())
	bench.Check(file.Close())
}

func names(dim int) (inputs []string) {
	for k := range dim {
		inputs = append(inputs, fmt.Sprint("x", k+1))
	}
	return inputs
}

func rmse(estimates, truth []float64) float64 {
	return math.Sqrt(num.SquaredDistance(estimates, truth) / float64(len(truth)))
}
