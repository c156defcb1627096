package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"example.com/sonde/internal/campaign"
	"example.com/sonde/internal/runner"
	"example.com/sonde/internal/studyfile"
	"example.com/sonde/risk"
	"example.com/sonde/study"
)

// dirFlag gives a command the flag that says where a study's state is.
func dirFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("dir", "", "the folder of the study's state (default: NAME.sonde beside NAME.toml)")
}

// oneStudy is the arguments of a command that takes a study and nothing else.
func oneStudy(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("give one study file, as in '%s %s'", cmd.CommandPath(), studyfile.DefaultName)
	}
	return nil
}

// loadStudy reads a study file that is about to be run, and prints its warnings.
func loadStudy(cmd *cobra.Command, path string) (*studyfile.Study, error) {
	file, err := patiently(cmd, "reading the study", func() (*studyfile.Study, error) { return studyfile.Load(path) })
	if err != nil {
		return nil, badInput(err)
	}
	printWarnings(cmd, file.Warnings)
	return file, nil
}

// openStudy opens a study for reading. dir may be empty.
func openStudy(cmd *cobra.Command, path, dir string) (*campaign.Snapshot, error) {
	snapshot, err := patiently(cmd, "reading the study and its runs", func() (*campaign.Snapshot, error) { return campaign.Open(cmd.Context(), path, dir) })
	return snapshot, studyError(err)
}

// studyError gives an error of package campaign its exit code.
func studyError(err error) error {
	if errors.As(err, &campaign.InputError{}) || errors.As(err, &runner.SettingError{}) || errors.Is(err, study.ErrTooManyRuns) || errors.Is(err, study.ErrHugeOutput) {
		return badInput(err)
	}
	return err
}

func printWarnings(cmd *cobra.Command, warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", warning)
	}
}

// printAnswer writes the summary to standard output and the warnings to standard error.
func printAnswer(cmd *cobra.Command, answer study.Answer, budget int) error {
	var b strings.Builder
	fmt.Fprintf(&b, "%s; budget %d\n", countsText(answer.Runs), budget)
	for _, estimate := range answer.Results {
		fmt.Fprintf(&b, "%s: %s\n", estimateName(estimate), estimateText(estimate))
	}
	writeCalibration(&b, answer.Calibration)
	writeBest(&b, answer)
	if len(answer.Results)+len(answer.Best) == 0 {
		b.WriteString("No answer yet.\n")
	}
	for _, note := range answer.Notes {
		fmt.Fprintln(&b, "Note:", note)
	}
	_, err := io.WriteString(cmd.OutOrStdout(), b.String())
	printWarnings(cmd, withEstimateWarnings(answer).Warnings)
	return err
}

// withEstimateWarnings lists the warnings of an answer's results among its own.
func withEstimateWarnings(answer study.Answer) study.Answer {
	answer.Warnings = append(estimateWarnings(answer.Results), answer.Warnings...)
	return answer
}

func countsText(c study.Counts) string {
	return fmt.Sprintf("Runs: %d done, %d failed, %d pending", c.Done, c.Failed, c.Pending)
}

// measureTitles name the measures that have no level, where their own names will not do.
var measureTitles = map[string]string{
	"q2": "Q2", "rmse": "RMSE",
	"smallest": "Smallest value", "largest": "Largest value",
}

func estimateName(e risk.Estimate) string {
	switch title := measureTitles[e.Measure]; {
	case e.Name != "":
		return "Parameter " + e.Name
	case title != "":
		return title + " of " + e.Output
	case e.Above != nil:
		return fmt.Sprintf("Probability of %s > %v", e.Output, *e.Above)
	case e.Below != nil:
		return fmt.Sprintf("Probability of %s < %v", e.Output, *e.Below)
	}
	measure := e.Measure
	if e.Level == 0 {
		words := strings.ReplaceAll(cmp.Or(measure, "estimate"), "_", " ")
		return strings.TrimSuffix(strings.ToUpper(words[:1])+words[1:]+" of "+e.Output, " of ")
	}
	if _, err := risk.ParseGenerator(measure); err == nil && measure != risk.Classical.Name {
		measure += " superquantile"
	}
	return fmt.Sprintf("%.12g%% %s of %s (%s tail)", 100*e.Level, measure, e.Output, e.Tail.At(e.Level))
}

// estimateText writes a value and its interval with the digits that tell them apart.
func estimateText(e risk.Estimate) string {
	if math.IsNaN(e.Value) {
		return "no value"
	}
	digits := 5
	if ratio := math.Abs(e.Value) / (e.High - e.Low); ratio > 100 && !math.IsInf(ratio, 0) {
		digits = min(15, int(math.Log10(ratio))+3)
	}
	if e.Measure == "q2" && e.Value > 0 {
		digits = min(15, 3-int(math.Log10(max(1-e.Value, 1e-15))))
	}
	text := func(x float64) string { return strconv.FormatFloat(x, 'g', digits, 64) }
	switch low, high := !math.IsInf(e.Low, 0), !math.IsInf(e.High, 0); {
	case e.Confidence == 0:
		return text(e.Value)
	case low && high:
		return fmt.Sprintf("%s, %.4g%% interval %s to %s", text(e.Value), 100*e.Confidence, text(e.Low), text(e.High))
	case low:
		return fmt.Sprintf("%s, at least %s with %.4g%% confidence", text(e.Value), text(e.Low), 100*e.Confidence)
	case high:
		return fmt.Sprintf("%s, at most %s with %.4g%% confidence", text(e.Value), text(e.High), 100*e.Confidence)
	}
	return text(e.Value) + ", with no interval"
}
