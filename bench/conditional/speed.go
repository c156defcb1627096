package main

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"regexp"
	"time"

	"example.com/sonde/internal/table"
)

// speed times the command from CSV to CSV. GNU time gives its peak memory.
func speed() error {
	wanted, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	chosen := []model{bowl(5)}
	if *only != "" {
		chosen = nil
		for _, m := range models() {
			if wanted.MatchString(m.name) {
				chosen = append(chosen, m)
			}
		}
	}
	fmt.Println("| Model | Runs | Points | Method | Seconds | Peak memory | RMSE |")
	for _, m := range chosen {
		if err := m.time(); err != nil {
			return err
		}
	}
	return nil
}

func (m model) time() error {
	points := max(1000, *runs/100)
	x, y, _, _ := m.draw(*runs, 0, "runs", 0)
	at, _, truth, _ := m.draw(points, 0, "points", *level)
	tables := [][]byte{csv(x, y), csv(at, truth)}
	row := fmt.Sprintf("| %s | %d | %d |", m.name, *runs, points)
	err := withFiles(tables, func(paths []string) error {
		cmd := exec.Command("time", "-o", paths[0]+".memory", "-f", "%M", *binary, "conditional", paths[0], "--at", paths[1], "--level", fmt.Sprint(*level), "--method", *method)
		start := time.Now()
		printed, err := cmd.Output()
		if err != nil {
			return fmt.Errorf("%s: %w", *binary, err)
		}
		seconds := time.Since(start).Seconds()
		kilobytes, _ := os.ReadFile(paths[0] + ".memory") // without it the cell stays empty
		rmse, err := errorOf(printed, truth)
		fmt.Printf("%s %s | %.2f | %s kB | %.2g |\n", row, *method, seconds, bytes.TrimSpace(kilobytes), rmse)
		return err
	})
	if err != nil || *peers == 0 {
		return err
	}
	results, err := baselines("time", *level, tables...)
	for i, result := range results {
		fmt.Printf("%s %s | %.2f | | %.2g |\n", row, []string{"SciPy's neighbours", "scikit-learn's boosting"}[i], result.Seconds, result.Error)
	}
	return err
}

func errorOf(printed []byte, truth []float64) (float64, error) {
	reader, err := table.NewReader("the result", bytes.NewReader(printed), table.Options{})
	if err != nil {
		return math.NaN(), err
	}
	column, err := reader.Column("quantile")
	if err != nil {
		return math.NaN(), err
	}
	block, err := reader.ReadAll(context.Background(), table.Selection{Numbers: []int{column}})
	if err != nil {
		return math.NaN(), err
	}
	for i := range truth {
		block.Numbers[0][i] -= truth[i]
	}
	return rootMeanSquare(block.Numbers[0]), nil
}
