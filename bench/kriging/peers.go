package main

import (
	"encoding/json"
	"os"
	"path/filepath"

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

func (t *tables) runPeer(name string) (result, error) {
	environment, script, args := "py", "kriging.py", []any{name, t.trainPath, t.testPath}
	switch name {
	case "dicekriging":
		environment, script, args = "r", "kriging.R", args[1:]
	case "botorch":
		environment = "bo"
	}
	results, err := peer.Run[result](environment, script, args...)
	if err != nil {
		return result{}, err
	}
	return results[0], nil
}

// cachedPeer runs a peer once for each table. Its times are of no use.
func (t *tables) cachedPeer(name string) (r result, err error) {
	path := filepath.Join(*folder, t.name+"."+name+".json")
	if text, err := os.ReadFile(path); err == nil {
		return r, json.Unmarshal(text, &r)
	}
	if r, err = t.runPeer(name); err != nil {
		return r, err
	}
	text, _ := json.Marshal(r)
	return r, os.WriteFile(path, text, 0o644)
}
