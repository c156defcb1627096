package simio

import (
	"fmt"
	"strings"
	"testing"

	"example.com/sonde/internal/num"
)

// readReply returns the number that a finder takes from a text, or its error.
func readReply(finder Finder, text string) string {
	value, err := read(Source{File: "out", Finder: finder, Reduce: Last}, NewReply("out", []byte(text)))
	if err != nil {
		return "error: " + err.Error()
	}
	return fmt.Sprint(value)
}

var protocolCases = []struct {
	finder Finder
	// cases maps a text to its number, or to words of its error.
	cases map[string]string
}{
	{DakotaResult{Functions: []string{"f", "g"}, Index: 1}, map[string]string{
		"1 2":                                  "2",
		"1.0e+00 f\r\n\r\n\t2.5D+01   g\r\n":   "25",
		"1 obj_fn\n2 nln_con\n":                "2",
		"2 g\n1 f\n":                           "2",
		"1 f 2\n[ 3 4 ]\n[5 6]\n[[ 1 2 3 4 ]]": "2",
		"nan f\n2 g":                           "2",
		"1 f\n-Inf g":                          "not a finite number",
		"1 f\n******** g":                      "not a finite number",
		"1,5 f\n2,5 g":                         "not a finite number",
		"1 f\n2.5e":                            "not a finite number",
		"1 f\n":                                "has 1 values where 2",
		"":                                     "has 0 values where 2",
		"1 2 3":                                "has 3 values where 2",
		"f 1\ng 2":                             `"f" stands where a number should`,
		"\n  Failed to converge: 1 2":          "the driver reports",
	}},
	{WorkerOutput("y"), map[string]string{
		`{"run": 1, "outputs": {"y": 2.5}}`:                                   "2.5",
		"banner\n" + ` {"outputs":{"z":NaN,"y":-1e-3},"error":null}` + "\r\n": "-0.001",
		`{"outputs": {"y": NaN}}`:                                             "not a finite number",
		`{"outputs": {"y": null}}`:                                            "not a finite number",
		`{"outputs": {"y": true}}`:                                            "not a finite number",
		`{"outputs": {"y": 1e999}}`:                                           "not a finite number",
		`{"outputs": {"y": 2,5}}`:                                             "not one line of JSON",
		`{"outputs": {"y": 2.`:                                                "not one line of JSON",
		`{"run": 1, "y": 2}`:                                                  `lacks "outputs"`,
		`{"outputs": {"y": 2}, "error": "diverged"}`:                          `reports "diverged"`,
		"2.5\n": "without a reply",
	}},
	{UMBridgeOutput{Index: 2, Count: 3}, map[string]string{
		`{"output": [[1, 2], [3]]}`:   "3",
		`{"output": [[null, 2, 3]]}`:  "3",
		`{"output": [[1, 2, null]]}`:  "not a finite number",
		`{"output": [[1, 2, 3, 4]]}`:  "does not have 3 values",
		`{"output": [[1, 2, 3`:        "does not have 3 values",
		`<html>a proxy's page</html>`: "does not have 3 values",
	}},
}

func TestProtocolFinders(t *testing.T) {
	for _, protocol := range protocolCases {
		for text, want := range protocol.cases {
			got := readReply(protocol.finder, text)
			if _, number := parseNumber(want); got != want && (number == nil || !strings.Contains(got, want)) {
				t.Errorf("%T of %q gives %s, want %s", protocol.finder, text, got, want)
			}
		}
	}
}

func FuzzProtocolFinders(f *testing.F) {
	for _, protocol := range protocolCases {
		for text := range protocol.cases {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, protocol := range protocolCases {
			value, err := read(Source{File: "out", Finder: protocol.finder}, NewReply("out", []byte(text)))
			if err == nil && !num.Finite(value) {
				t.Errorf("%T gives %v", protocol.finder, value)
			}
		}
	})
}
