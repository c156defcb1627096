package main

import (
	"encoding/json"
	"math"
	"os/exec"
	"testing"

	"example.com/sonde/internal/testenv"
)

func TestBracketSagsAsBeamTheorySays(t *testing.T) {
	testenv.Need(t, "ccx")
	folder := t.TempDir()
	if err := exec.Command("sonde", "init", folder, "--example", "bracket").Run(); err != nil {
		t.Fatal(err)
	}
	printed, err := exec.Command("sonde", "check", folder, "--json").Output()
	var trial struct{ Inputs, Outputs map[string]float64 }
	if err != nil || json.Unmarshal(printed, &trial) != nil {
		t.Fatalf("%v: %s", err, printed)
	}
	const post = 200
	in, depth := trial.Inputs, trial.Inputs["depth"]
	want := in["load"] * in["arm"] * in["arm"] * (in["arm"]/3 + post) / (in["young"] * in["breadth"] * depth * depth * depth / 12)
	if got := trial.Outputs["sag"]; math.Abs(got/want-1) > 0.05 {
		t.Errorf("the sag is %v mm, and %v by beam theory", got, want)
	}
}
