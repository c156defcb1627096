package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"example.com/sonde/conditional"
	"example.com/sonde/internal/table"
	"example.com/sonde/risk"
)

// conditionalAnswer is what 'sonde conditional' has found.
type conditionalAnswer struct {
	N      int      `json:"n"`
	Failed int      `json:"failed,omitempty"`
	Output string   `json:"output"`
	Inputs []string `json:"inputs"`
	conditional.Choice
	Calibration []conditional.Calibration `json:"calibration"`
	Warnings    []string                  `json:"warnings"`

	description string
	labels      []*table.Labels
	points      [][]float64
	result      *conditional.Result
}

func (a *conditionalAnswer) printSummary(out io.Writer) error {
	var b strings.Builder
	if fmt.Fprintf(&b, "Runs: %d", a.N); a.Failed > 0 {
		fmt.Fprintf(&b, " done, %d failed", a.Failed)
	}
	fmt.Fprintf(&b, "; output: %s; inputs: %s\nMethod: %s\n", a.Output, strings.Join(a.Inputs, ", "), a.description)
	var weights, trials []string
	for j, weight := range a.Weights {
		if weight >= 0.005 {
			weights = append(weights, fmt.Sprintf("%s %.0f%%", a.Inputs[j], 100*weight))
		}
	}
	if len(a.Weights) > 1 {
		fmt.Fprintln(&b, "Weights in the distance:", strings.Join(weights, ", "))
	}
	for _, trial := range a.Trials {
		text := fmt.Sprintf("%s %.4g", trial.Name(), trial.Loss)
		if trial.HeldOut < a.N {
			text += fmt.Sprintf(" (roughly, from %d runs)", trial.HeldOut)
		}
		trials = append(trials, text)
	}
	if len(trials) > 0 {
		fmt.Fprintln(&b, "Cross-validated pinball loss:", strings.Join(trials, ", "))
	}
	for _, c := range a.Calibration {
		fmt.Fprintln(&b, "Calibration:", c)
	}
	_, err := io.WriteString(out, b.String())
	return err
}

// measuresOfLevel is the number of measures at each level.
func (a *conditionalAnswer) measuresOfLevel() int {
	later := slices.IndexFunc(a.result.Measures[1:], func(m conditional.Measure) bool { return m.Name == "quantile" })
	if later < 0 {
		return len(a.result.Measures)
	}
	return 1 + later
}

// printTable writes a row for each point and level.
func (a *conditionalAnswer) printTable(cmd *cobra.Command) error {
	size := a.measuresOfLevel()
	var values, bounds []string
	for _, m := range a.result.Measures[:size] {
		values, bounds = append(values, m.Name), append(bounds, m.Name+"_low", m.Name+"_high")
	}
	names := slices.Clone(a.Inputs)
	for _, name := range slices.Concat(values, bounds, []string{"level", "tail", "far"}) {
		if slices.ContainsFunc(a.Inputs, func(input string) bool { return strings.EqualFold(input, name) }) {
			name = "sonde." + name
		}
		names = append(names, name)
	}
	w, bar, levels := table.NewWriter(cmd.OutOrStdout(), names), newProgress(cmd, "writing"), len(a.result.Measures)/size
	defer bar.Clear()
	err := w.Rows(cmd.Context(), len(a.points)*levels, bar.Show, func(w *table.Writer, row int) {
		i, first := row/levels, row%levels*size
		for j, value := range a.points[i] {
			writeValue(w, a.texts(j), value)
		}
		for _, v := range a.result.Values[i][first : first+size] {
			w.Number(v.Value)
		}
		for _, v := range a.result.Values[i][first : first+size] {
			w.Number(v.Low, v.High)
		}
		w.Number(a.result.Measures[first].Level)
		w.Text(string(a.result.Measures[first].Tail), strconv.FormatBool(a.result.Far[i]))
	})
	return cmp.Or(err, w.Flush())
}

// texts returns those that an input's values stand for, or nil if it is a number.
func (a *conditionalAnswer) texts(input int) []string {
	if a.labels[input] == nil {
		return nil
	}
	return a.labels[input].Texts
}

// printJSON writes the summary with a list of points, one a line, without holding their text.
func (a *conditionalAnswer) printJSON(cmd *cobra.Command) error {
	var summary bytes.Buffer
	if err := printJSON(&summary, a); err != nil {
		return err
	}
	out, bar := bufio.NewWriter(cmd.OutOrStdout()), newProgress(cmd, "writing")
	defer bar.Clear()
	fmt.Fprintf(out, "%s,\n  \"points\": [", bytes.TrimSuffix(summary.Bytes(), []byte("\n}\n")))
	for i, separator := 0, ""; i < len(a.points); i, separator = i+1, "," {
		bar.Show(float64(i) / float64(len(a.points)))
		text, err := json.Marshal(a.point(i))
		if err = cmp.Or(err, cmd.Context().Err()); err != nil {
			return err
		}
		fmt.Fprintf(out, "%s\n    %s", separator, text)
	}
	fmt.Fprint(out, "\n  ]\n}\n")
	return out.Flush()
}

type conditionalPoint struct {
	Inputs  map[string]any  `json:"inputs"`
	Far     bool            `json:"far"`
	Results []risk.Estimate `json:"results"`
}

func (a *conditionalAnswer) point(i int) conditionalPoint {
	p := conditionalPoint{map[string]any{}, a.result.Far[i], a.result.Estimates(i, a.Output)}
	for j, value := range a.points[i] {
		if p.Inputs[a.Inputs[j]] = value; a.labels[j] != nil {
			p.Inputs[a.Inputs[j]] = a.labels[j].Texts[int(value)]
		}
	}
	return p
}
