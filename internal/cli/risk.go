package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"example.com/sonde/internal/chart"
	"example.com/sonde/internal/table"
	"example.com/sonde/risk"
)

// riskRequest is what 'sonde risk' is asked.
type riskRequest struct {
	path, dir string
	table     table.Options
	columns   []string
	options   risk.Options
	stream    bool
	plot      plotFile
	// textbook is nil unless the plain recursion is asked for.
	textbook *risk.Textbook
}

// riskSummary is its answer.
type riskSummary struct {
	N        int             `json:"n"`
	Failed   int             `json:"failed,omitempty"`
	Results  []risk.Estimate `json:"results"`
	Warnings []string        `json:"warnings"`

	panels []chart.Panel
}

func newRisk() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "risk TABLE",
		Short: "Measure the tail of a sample: quantiles and superquantiles, with intervals",
		Long: `Measure the tail of a sample: quantiles and superquantiles, with intervals.

The rows must be independent draws. TABLE may be - for standard input, or a study
or its export, of which only the runs drawn from the input law are used.`,
		Example: `  sonde risk results.csv --level 0.99
  sonde risk results.csv --column dose,delay --level 0.05,0.95 --bregman geometric
  sonde risk results.csv --level 0.95 --sided upper    # Wilks' 95/95 bound
  ./simulate | sonde risk - --stream`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("give one table, or - for standard input, not %d arguments", len(args))
			}
			return nil
		},
	}
	request := riskFlags(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		r, err := request(args[0])
		if err != nil {
			return badInput(err)
		}
		summary, err := r.answer(cmd)
		if err != nil {
			return err
		}
		summary.Warnings = append(estimateWarnings(summary.Results), summary.Warnings...)
		defer printWarnings(cmd, summary.Warnings)
		if err := r.plot.draw(func() []chart.Panel { return summary.panels }); err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), summary)
		}
		return summary.print(cmd.OutOrStdout())
	}
	return cmd
}

// riskFlags adds the flags, and returns the function that reads them.
func riskFlags(cmd *cobra.Command) func(path string) (*riskRequest, error) {
	var (
		r        riskRequest
		textbook risk.Textbook
		flags    = cmd.Flags()
	)
	flags.StringArrayVar(&r.columns, "column", nil, "the columns to measure, by name or number, as in A,B (default: the last, or a study's outputs)")
	measures := measureFlags(cmd, "0.95", "0.99")
	r.plot.register(cmd, "each column's distribution, with its tail marked,")
	flags.BoolVar(&r.stream, "stream", false, "estimate in constant memory")
	flags.Float64Var(&textbook.Constant, "constant", 0, "stream with the textbook Robbins–Monro recursion, whose steps are constant × n^−exponent")
	flags.Float64Var(&textbook.Exponent, "exponent", 1, "the exponent of that recursion, above 0.5 and at most 1")
	tableOptions, dir := tableFlags(cmd), dirFlag(cmd)

	return func(path string) (*riskRequest, error) {
		r.path, r.dir, r.table = path, *dir, *tableOptions
		var err error
		if r.options, err = measures(); err != nil {
			return nil, err
		}
		if flags.Changed("constant") || flags.Changed("exponent") {
			if err := textbook.Check(); err != nil {
				return nil, fmt.Errorf("--constant and --exponent: %w", err)
			}
			r.textbook, r.stream = &textbook, true
		}
		return &r, nil
	}
}

// measureFlags adds the flags that say which tail measures are wanted, and returns the function that reads them.
func measureFlags(cmd *cobra.Command, defaultLevels ...string) func() (risk.Options, error) {
	var options risk.Options
	flags := cmd.Flags()
	levels := flags.StringSlice("level", defaultLevels, "probabilities of the distribution function: 0.05 is a low value")
	flags.StringVar((*string)(&options.Tail), "tail", "", "upper or lower (default: upper for levels from 0.5 up, and lower below)")
	bregman := flags.StringSlice("bregman", nil, "more means of the tail: geometric, harmonic, power:P, exponential:SCALE")
	flags.Float64Var(&options.Confidence, "confidence", risk.DefaultConfidence, "the confidence of the intervals")
	flags.StringVar((*string)(&options.Sided), "sided", string(risk.Both), "which bounds the intervals have: both, upper or lower")

	return func() (risk.Options, error) {
		for _, text := range *levels {
			level, err := parseLevel(text)
			if err != nil {
				return options, err
			}
			if !slices.Contains(options.Levels, level) {
				options.Levels = append(options.Levels, level)
			}
		}
		for _, name := range *bregman {
			generator, err := risk.ParseGenerator(name)
			if err != nil {
				return options, err
			}
			options.Bregman = append(options.Bregman, generator)
		}
		return options, cmp.Or(risk.CheckConfidence(options.Confidence), options.Check())
	}
}

// parseLevel reads a level from the command line, and shows how to spell one that it refuses.
func parseLevel(text string) (float64, error) {
	number, isPercent := strings.CutSuffix(strings.TrimSpace(text), "%")
	level, err := strconv.ParseFloat(number, 64)
	switch {
	case err != nil:
		return 0, fmt.Errorf("the level %q is not a probability such as 0.99", text)
	case isPercent:
		return 0, fmt.Errorf("a level is a probability: for %s, write %.12g", text, level/100)
	}
	return level, risk.CheckLevel(level)
}

func (s *riskSummary) print(out io.Writer) error {
	var b strings.Builder
	if fmt.Fprintf(&b, "Values: %d", s.N); s.Failed > 0 {
		fmt.Fprintf(&b, "; failed runs: %d", s.Failed)
	}
	b.WriteString("\n")
	for _, e := range s.Results {
		fmt.Fprintf(&b, "%s: %s\n", estimateName(e), estimateText(e))
		switch w := e.Wilks; {
		case w != nil && w.Value != nil:
			fmt.Fprintf(&b, "  Wilks' %s bound at %.4g%% confidence: %.8g (rank %d)\n", e.Tail, 100*e.Confidence, *w.Value, w.Rank)
		case w != nil && w.Needs > s.N:
			fmt.Fprintf(&b, "  Wilks' %s bound at %.4g%% confidence: none, it takes %d values\n", e.Tail, 100*e.Confidence, w.Needs)
		case e.TailIndex > 0 && e.TailIndex < 10:
			fmt.Fprintf(&b, "  Tail index: %.2g\n", e.TailIndex)
		}
	}
	_, err := io.WriteString(out, b.String())
	return err
}

// estimateWarnings gives each warning of some estimates once, with the measures that it is about.
func estimateWarnings(estimates []risk.Estimate) []string {
	type subject struct {
		output, warning string
		level           float64
	}
	var order []subject
	measures := map[subject][]string{}
	for _, e := range estimates {
		for _, warning := range e.Warnings {
			key := subject{e.Output, warning, e.Level}
			if measures[key] = append(measures[key], e.Measure); len(measures[key]) == 1 {
				order = append(order, key)
			}
		}
	}
	warnings := make([]string, len(order))
	for i, key := range order {
		level := ""
		if key.level != 0 {
			level = fmt.Sprintf("%.12g%% ", 100*key.level)
		}
		warnings[i] = fmt.Sprintf("%s%s of %s: %s", level, strings.Join(measures[key], ", "), key.output, key.warning)
	}
	return warnings
}
