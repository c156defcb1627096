package cli

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"example.com/sonde/design"
	"example.com/sonde/internal/num"
)

// scoreSummary is the answer of 'sonde score'.
type scoreSummary struct {
	N             int      `json:"n"`
	Inputs        []string `json:"inputs"`
	Scale         string   `json:"scale"`
	RandomDesigns int      `json:"random_designs"`
	// Range is 0 if the design is too large for the kriging variances.
	Range    float64  `json:"range,omitempty"`
	Scores   []score  `json:"scores"`
	Warnings []string `json:"warnings"`
}

type score struct {
	title    string
	Measure  string `json:"measure"`
	Value    figure `json:"value"`
	Random   figure `json:"random"`
	Better   string `json:"better"`
	Estimate bool   `json:"estimate"`
}

// A figure is a score's value, which can be infinite.
type figure float64

func (f figure) String() string {
	if math.IsInf(float64(f), 0) {
		return "infinite"
	}
	return strconv.FormatFloat(float64(f), 'g', 6, 64)
}

// MarshalJSON writes null for what is not finite.
func (f figure) MarshalJSON() ([]byte, error) {
	if !num.Finite(float64(f)) {
		return []byte("null"), nil
	}
	return strconv.AppendFloat(nil, float64(f), 'g', -1, 64), nil
}

func newScore() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "score TABLE",
		Short: "Measure how well a design fills its space, beside random designs of its size",
		Long: `Measure how well a design fills its space, beside random designs of its size.

TABLE may be - for standard input, or a study. A table that lies in the unit cube
is scored as it is. In any other, each column is scaled by its own range, or by its
law with --study.`,
		Example: `  sonde design maximin-lhs -n 40 -d 5 | sonde score -
  sonde score runs.csv --inputs speed,load
  sonde score runs.csv --study study.toml`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" {
				return errors.New("give one table, or - for standard input, as in 'sonde score design.csv'")
			}
			return nil
		},
	}
	flags := newRegionFlags(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		inputs, err := flags.load(cmd, args[0], design.MaxScored)
		if err != nil {
			return err
		}
		if len(inputs.request.Existing) == 0 {
			return badInput(fmt.Errorf("%s has no points to score", args[0]))
		}
		comparison, err := await(cmd, "scoring", func(tell func(float64)) (design.Comparison, error) {
			inputs.request.Progress = tell
			return design.Score(cmd.Context(), inputs.request.Existing, inputs.request)
		})
		if err != nil {
			return badInput(err)
		}
		summary := newScoreSummary(inputs, comparison)
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), summary)
		}
		printWarnings(cmd, summary.Warnings)
		return summary.print(cmd.OutOrStdout())
	}
	return cmd
}

func newScoreSummary(inputs *designInputs, c design.Comparison) *scoreSummary {
	s := &scoreSummary{
		N: len(inputs.request.Existing), Inputs: inputs.varying(), Scale: inputs.scale,
		RandomDesigns: c.RandomDesigns, Warnings: append([]string{}, inputs.warnings...),
	}
	add := func(title, measure string, value, random float64, better string, estimate bool) {
		if !math.IsNaN(value) {
			s.Scores = append(s.Scores, score{title, measure, figure(value), figure(random), better, estimate})
		}
	}
	d, r := c.Design, c.Random
	add("Smallest distance", "smallest_distance", d.SmallestDistance, r.SmallestDistance, "larger", false)
	add("Covering radius", "covering_radius", d.CoveringRadius, r.CoveringRadius, "smaller", true)
	add("Morris-Mitchell, p = 50", "morris_mitchell", d.MorrisMitchell, r.MorrisMitchell, "smaller", false)
	add("MaxPro", "maxpro", d.MaxPro, r.MaxPro, "smaller", false)
	add("Centred L2 discrepancy", "discrepancy", d.Discrepancy, r.Discrepancy, "smaller", false)
	add("Largest correlation", "largest_correlation", d.Correlation, r.Correlation, "smaller", false)
	add("Mean kriging variance", "imse", d.MeanVariance, r.MeanVariance, "smaller", true)
	add("Largest kriging variance", "mmse", d.LargestVariance, r.LargestVariance, "smaller", true)
	if !math.IsNaN(d.MeanVariance) {
		s.Range = c.Range
	}
	if d.SmallestDistance == 0 {
		s.Warnings = append(s.Warnings, "some points are repeated")
	}
	if feasible, outside := inputs.request.Feasible, 0; feasible != nil {
		for _, point := range inputs.request.Existing {
			if !feasible(point) {
				outside++
			}
		}
		if outside > 0 {
			s.Warnings = append(s.Warnings, fmt.Sprintf("points that break a constraint: %d", outside))
		}
	}
	return s
}

func (s *scoreSummary) print(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintf(w, "Points: %d\nInputs: %s\nScale: %s\n\n\tDesign\tRandom\tBetter\n", s.N, strings.Join(s.Inputs, ", "), s.Scale)
	for _, score := range s.Scores {
		if score.Estimate {
			score.title += " (estimate)"
		}
		fmt.Fprintf(w, "%s\t%v\t%v\t%s\n", score.title, score.Value, score.Random, score.Better)
	}
	fmt.Fprintf(w, "\nRandom is an estimate: the median over random designs of this size (%d drawn).\n", s.RandomDesigns)
	fmt.Fprintln(w, "The covering radius is that of the farthest place found, so the true one may be larger.")
	if s.Range > 0 {
		fmt.Fprintf(w, "Kriging has a Matérn 5/2 kernel of variance 1 and range %.4g.\n", s.Range)
	}
	return w.Flush()
}
