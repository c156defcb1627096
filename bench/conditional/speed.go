package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/bench/internal/bench"
	"example.com/sonde/internal/table"
)

// speed times the command from CSV to CSV, at a hundredth as many points as runs. GNU time gives its peak memory.
func speed() {
	chosen := []model{bowl(5)}
	if *only != "" {
		chosen = chosenModels()
	}
	fmt.Println("| Model | Runs | Points | Method | Seconds | Peak memory | RMSE |")
	for _, m := range chosen {
		points := max(1000, *runs/100)
		x, y, _, _ := m.draw(*runs, 0, "runs", 0)
		at, _, truth, _ := m.draw(points, 0, "points", *level)
		withFiles([][]byte{csv(x, y), csv(at, truth)}, func(paths []string) {
			seconds, printed := bench.Run(exec.Command("time", "-o", paths[0]+".memory", "-f", "%M", *binary,
				"conditional", paths[0], "--at", paths[1], "--level", fmt.Sprint(*level), "--method", *method))
			kilobytes := strings.TrimSpace(string(bench.Must(os.ReadFile(paths[0] + ".memory"))))
			reader := bench.Must(table.NewReader("the result", strings.NewReader(printed), table.Options{}))
			errors := bench.Must(reader.ReadAll(context.Background(), table.Selection{Numbers: []int{bench.Must(reader.Column("quantile"))}})).Numbers[0]
			floats.Sub(errors, truth)
			fmt.Printf("| %s | %d | %d | %s | %.2f | %s kB | %.2g |\n", m.name, *runs, points, *method, seconds, kilobytes, rootMeanSquare(errors))
		})
	}
}
