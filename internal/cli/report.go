package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"example.com/sonde/internal/campaign"
	"example.com/sonde/internal/overview"
	"example.com/sonde/internal/report"
	"example.com/sonde/internal/simd"
	"example.com/sonde/study"
)

func newReport() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report STUDY",
		Short: "Write a study's answer, with pictures, as one HTML file that opens offline",
		Args:  oneStudy,
	}
	dir, target := dirFlag(cmd), cmd.Flags().StringP("out", "o", "", "the file to write, or - for standard output (default: NAME.html beside NAME.toml)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		snapshot, err := openStudy(cmd, args[0], *dir)
		if err != nil {
			return err
		}
		source := snapshot.File.Path
		path := cmp.Or(*target, strings.TrimSuffix(source, filepath.Ext(source))+".html")
		if err := checkTarget(path, source); err != nil && path != "-" {
			return badInput(err)
		}
		html, err := patiently(cmd, "computing the report", func() (*bytes.Buffer, error) {
			page, err := reportPage(cmd, snapshot)
			if err != nil {
				return nil, err
			}
			var html bytes.Buffer
			return &html, report.Write(&html, page)
		})
		if err != nil {
			return studyError(err)
		}
		if path == "-" {
			_, err = html.WriteTo(cmd.OutOrStdout())
		} else if err = os.WriteFile(path, html.Bytes(), 0o644); err == nil {
			_, err = fmt.Fprintln(cmd.OutOrStdout(), "Wrote", path)
		}
		return err
	}
	return cmd
}

func reportPage(cmd *cobra.Command, snapshot *campaign.Snapshot) (page report.Page, err error) {
	loop, err := snapshot.Study()
	if err != nil {
		return page, err
	}
	answer, err := snapshot.Answer(cmd.Context())
	if err != nil {
		return page, err
	}
	file := snapshot.File
	page = report.Page{
		Title: "Sonde report: " + filepath.Base(file.Path), Answer: sentences(answer, file.Units),
		Status:   fmt.Sprintf("%s; budget %d.", countsText(answer.Runs), snapshot.Budget),
		Warnings: withEstimateWarnings(answer).Warnings, Notes: answer.Notes,
	}
	if snapshot.Running || answer.Runs.Pending > 0 {
		page.Status += " The study is not finished."
	}
	page.Sections, err = overview.Sections(cmd.Context(), overview.Subject{Study: loop, Answer: answer, Units: file.Units, Name: estimateName})
	if err != nil {
		return page, err
	}
	var details strings.Builder
	writeCalibration(&details, answer.Calibration)
	if writeBest(&details, answer); details.Len() > 0 {
		page.Sections = append(page.Sections, report.Section{Title: "The answer in full", Listing: details.String()})
	}
	if failures := overview.Failures(loop.Runs()); failures.Title != "" {
		page.Sections = append(page.Sections, failures)
	}
	text, err := os.ReadFile(file.Path)
	page.Sections = append(page.Sections, report.Section{
		Title: "To repeat the study", Listing: report.WithoutSecrets(fmt.Sprintf("%.100000s", text)),
		Text: fmt.Sprintf("Run 'sonde run %s --budget %d --seed %d' on this file, beside the files that it names. This report is from sonde %s on %s/%s, with the SIMD path %s.",
			filepath.Base(file.Path), snapshot.Budget, loop.Config().Seed, version(), runtime.GOOS, runtime.GOARCH, simd.Path()),
	})
	return page, err
}

// sentences words an answer.
func sentences(answer study.Answer, units map[string]string) (all []string) {
	if answer.Goal == "pareto" && len(answer.Best) > 0 || len(answer.Best) > 1 {
		all = append(all, fmt.Sprintf("The Pareto set has %d members.", len(answer.Best)))
	} else if len(answer.Best) > 0 {
		best, values := answer.Best[0], [2][]string{}
		for _, name := range numbered(best.Inputs) {
			values[0] = append(values[0], strings.TrimSpace(name+" = "+valueText(best.Inputs[name], 5)+" "+units[name]))
		}
		for _, name := range numbered(best.Outputs) {
			values[1] = append(values[1], strings.TrimSpace(name+" = "+valueText(best.Outputs[name], 5)+" "+units[name]))
		}
		if all = append(all, "The best input is "+strings.Join(values[0], ", ")); !best.Predicted {
			all[0] += fmt.Sprintf(", at which run %d gave %s", best.Run, strings.Join(values[1], ", "))
		}
		all[0] += "."
	}
	for _, e := range answer.Results {
		name := estimateName(e)
		if unit := units[e.Output]; unit != "" && overview.HasUnit(e) {
			name += ", in " + unit + ","
		}
		if answer.Goal == "conditional" {
			name += " at the inputs' medians"
		}
		all = append(all, fmt.Sprintf("The %s%s is %s.", strings.ToLower(name[:1]), name[1:], estimateText(e)))
	}
	if all == nil {
		return []string{"There is no answer yet."}
	}
	return all
}
