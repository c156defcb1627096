package cli

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/sonde/internal/campaign"
	"example.com/sonde/internal/num"
	"example.com/sonde/internal/runner"
	"example.com/sonde/internal/simio"
	"example.com/sonde/internal/studyfile"
)

func newCheck() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check STUDY",
		Short: "Validate a study, make one trial run, and show what was written and read back",
		Args:  oneStudy,
	}
	dir, asJSON := dirFlag(cmd), cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		file, err := loadStudy(cmd, args[0])
		if err != nil {
			return err
		}
		if file.Simulator != nil {
			fmt.Fprintln(cmd.ErrOrStderr(), "making a trial run")
		}
		trial, err := campaign.Try(cmd.Context(), file, *dir, newRunProgress(cmd))
		if err != nil {
			return studyError(err)
		}
		if *asJSON {
			err = printJSON(cmd.OutOrStdout(), trialJSON(file, trial))
		} else {
			_, err = io.WriteString(cmd.OutOrStdout(), trialText(cmd.Context(), file, trial))
		}
		if trial.Failure != nil {
			return studyError(fmt.Errorf("the trial run failed: %w%s", trial.Failure, file.Advice(trial.Folder)))
		}
		return err
	}
	return cmd
}

func trialJSON(file *studyfile.Study, trial *campaign.Trial) any {
	report := struct {
		Status   string             `json:"status"`
		Reason   string             `json:"reason,omitempty"`
		Inputs   map[string]any     `json:"inputs"`
		Outputs  map[string]float64 `json:"outputs,omitempty"`
		Folder   string             `json:"folder,omitempty"`
		Commands []string           `json:"commands,omitempty"`
		Seconds  float64            `json:"seconds,omitempty"`
		Warnings []string           `json:"warnings"`
	}{"done", "", inputsJSON(file, trial.Inputs), map[string]float64{}, trial.Folder, trial.Commands, trial.Elapsed.Seconds(), append([]string{}, file.Warnings...)}
	if file.ByHand() {
		report.Status = "valid"
	}
	if trial.Failure != nil {
		report.Status, report.Reason = "failed", trial.Failure.Error()
	}
	for i, value := range trial.Outputs {
		report.Outputs[file.Outputs[i].Name] = value
	}
	return report
}

// inputsJSON gives each input's number or text by its name. It leaves out a formula that has no value.
func inputsJSON(file *studyfile.Study, values []float64) map[string]any {
	inputs := map[string]any{}
	for i, value := range values {
		if input := file.Inputs[i]; input.Labels != nil {
			inputs[input.Name] = input.Text(value)
		} else if num.Finite(value) {
			inputs[input.Name] = value
		}
	}
	return inputs
}

func trialText(ctx context.Context, file *studyfile.Study, trial *campaign.Trial) string {
	var b strings.Builder
	section := func(title string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(&b, "\n%s:\n  %s\n", title, strings.Join(lines, "\n  "))
		}
	}
	fmt.Fprintf(&b, "%s is valid.\n", file.Path)
	var inputs, outputs []string
	for i, value := range trial.Inputs {
		inputs = append(inputs, file.Inputs[i].Name+" = "+file.Inputs[i].Text(value))
	}
	section("Inputs, at their medians", inputs)
	if trial.Folder != "" {
		for _, template := range file.Simulator.Templates {
			section("Written to "+filepath.Join(trial.Folder, template.Target), template.Template.Filled(trial.Placeholders, 20))
		}
		section(fmt.Sprintf("Run in %s, for %v", trial.Folder, trial.Elapsed.Round(time.Millisecond)), trial.Commands)
		section("The request", trial.Request)
		section("With these variables", trial.Env)
		for _, name := range []string{runner.StdoutFile, runner.StderrFile} {
			lines, _ := file.Simulator.Folder(ctx, trial.Folder).Tail(name, 8)
			for i, line := range lines {
				lines[i] = fmt.Sprintf("%.300s", line)
			}
			section("The end of "+name, lines)
		}
	}
	for i, value := range trial.Outputs {
		outputs = append(outputs, file.Outputs[i].Name+" = "+simio.Variable{}.Text(value))
	}
	section("Outputs", outputs)
	if n := len(file.Imported); n > 0 {
		fmt.Fprintf(&b, "\nIt imports %d runs.\n", n)
	}
	if file.ByHand() {
		b.WriteString("\nIt has no simulator, so no trial run was made. 'sonde ask' and 'sonde tell' let you make its runs.\n")
	}
	return b.String()
}
