package main

import (
	"encoding/json"
	"os"
	"path/filepath"

	"example.com/sonde/bench/internal/bench"
	"example.com/sonde/bench/internal/peer"
)

// A result is what a peer's script prints.
type result struct {
	LogLikelihood float64 `json:"loglik"`
	Fit           float64 `json:"fit_s"`
	Predict       float64 `json:"predict_s"`
	Error         float64 `json:"nrmse"`
	Coverage      float64 `json:"cover95"`
}

func (r result) failed() bool { return r.Error > 0.95 }

func (t *tables) runPeer(name string) result {
	environment, script, args := "py", "kriging.py", []any{name, t.trainPath, t.testPath}
	switch name {
	case "dicekriging":
		environment, script, args = "r", "kriging.R", args[1:]
	case "botorch":
		environment = "bo"
	}
	return bench.Must(peer.Run[result](environment, script, args...))[0]
}

// cachedPeer runs a peer once for each table. Its times are of no use.
func (t *tables) cachedPeer(name string) (r result) {
	path := filepath.Join(*folder, t.name+"."+name+".json")
	if _, err := os.Stat(path); err != nil {
		bench.Check(os.WriteFile(path, bench.Must(json.Marshal(t.runPeer(name))), 0o644))
	}
	bench.Check(json.Unmarshal(bench.Must(os.ReadFile(path)), &r))
	return r
}
