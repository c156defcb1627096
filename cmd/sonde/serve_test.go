//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
)

func TestServe(t *testing.T) {
	b := newBench(t, "", "", "")
	runs := "x,metal,y\n"
	for i := range 12 {
		runs += fmt.Sprintf("%d,%s,%d\n", i, []string{"brass", "steel"}[i%2], i*i+50*(i%2))
	}
	b.write("runs.csv", runs)
	b.expect(0, "sonde fit runs.csv -o model.json", "")
	b.expect(2, "sonde serve model.json --host ''", "--host is empty")
	b.expect(2, "sonde serve runs.csv --port 0", "runs.csv")

	server := b.command("sonde", "serve", "model.json", "--port", "0", "--json")
	printed, err := server.StdoutPipe()
	if err != nil || server.Start() != nil {
		t.Fatal("the server did not start")
	}
	var summary struct{ URL string }
	if err := json.NewDecoder(printed).Decode(&summary); err != nil || !strings.HasPrefix(summary.URL, "http://127.0.0.1:") {
		t.Fatalf("it listens on %q: %v", summary.URL, err)
	}
	b.expect(1, "sonde serve model.json --port "+strings.TrimPrefix(summary.URL, "http://127.0.0.1:"), "--port choose another")

	// A study that takes the server for its simulator gets what predict gives.
	predicted := strings.Split(b.expect(0, "printf 'x,metal\\n4.5,steel\\n' | sonde predict model.json - | tail -n 1", ""), ",")
	for model, want := range map[string]string{"forward": predicted[2], "sd": predicted[3]} {
		b.write("study.toml", fmt.Sprintf(`budget = 1
inputs = { x = { min = 4, max = 5 }, metal = { value = 1 } }
simulator = { umbridge = %q, model = %q }
outputs = { y = {} }
goal = { type = "sample", level = 0.5 }`, summary.URL, model))
		b.expect(0, "sonde check study.toml", "y = "+want[:8])
	}
	for input, want := range map[string]string{"[[4, 0.5]]": "not the index", "[[4, 2]]": "not the index", "[[4, 1]]" + strings.Repeat(" ", 1<<20): "larger than the limit"} {
		response, err := http.Post(summary.URL+"/Evaluate", "", strings.NewReader(`{"name": "forward", "input": `+input+"}"))
		if err != nil {
			t.Fatal(err)
		}
		if text, _ := io.ReadAll(response.Body); !strings.Contains(string(text), want) {
			t.Errorf("%.20s gives %s", input, text)
		}
		response.Body.Close()
	}
	_ = server.Process.Signal(os.Interrupt)
	if _ = server.Wait(); server.ProcessState.ExitCode() != 130 {
		t.Errorf("after Ctrl-C: %v", server.ProcessState)
	}
}
