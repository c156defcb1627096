package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"example.com/sonde/internal/campaign"
	"example.com/sonde/internal/studyfile"
	"example.com/sonde/internal/table"
)

// tableFlags gives a command the flags that say how to read its table.
func tableFlags(cmd *cobra.Command) *table.Options {
	options := &table.Options{Flags: true}
	flags := cmd.Flags()
	flags.BoolVar(&options.SkipMissing, "skip-missing", false, "leave out the rows that lack a number in a column in use")
	flags.StringVar(&options.Separator, "separator", "", `between cells: "," ";" "|" tab or space (default: found from the table)`)
	flags.StringVar(&options.Decimal, "decimal", "", `the decimal mark, "." or "," (default: found from the table)`)
	flags.IntVar(&options.HeaderLine, "header-line", 0, "the line that names the columns (default: found from the table)")
	flags.StringVar(&options.Sheet, "sheet", "", "the sheet of a workbook")
	return options
}

// secondTable returns the options of a command's other table, to which --header-line and --sheet do not apply.
func secondTable(options table.Options) table.Options {
	options.HeaderLine, options.Sheet = 0, ""
	return options
}

// openTable opens a table that shows the progress of its reading. The error has its exit code.
func openTable(cmd *cobra.Command, path string, options table.Options) (*table.Reader, error) {
	if options.Progress == nil {
		options.Progress = newProgress(cmd, "reading")
		defer options.Progress.Clear()
	}
	// Standard input may keep it waiting.
	reader, err := patiently(cmd, "reading", func() (*table.Reader, error) { return table.Open(path, options) })
	return reader, badInput(err)
}

// openRuns is openTable for a path that may be a study's, whose runs it reads as their export.
// The study is nil for a table. dir is the study's state, and may be empty.
func openRuns(cmd *cobra.Command, path, dir string, options table.Options) (*table.Reader, *studyfile.Study, error) {
	if !campaign.IsStudy(path) {
		reader, err := openTable(cmd, path, options)
		return reader, nil, err
	}
	snapshot, err := openStudy(cmd, path, dir)
	if err != nil {
		return nil, nil, err
	}
	if err := snapshot.Edited(); err != nil {
		return nil, nil, studyError(err)
	}
	reader, err := exportOf(snapshot).Open(snapshot.File.Path, options)
	return reader, snapshot.File, badInput(err)
}

// leftOut says which rows of a table that has been read were not used. Failed runs are among them unless they were allowed for.
func leftOut(r *table.Reader, failedToo bool) (warnings []string) {
	add := func(count int, format string) {
		if count > 0 {
			warnings = append(warnings, fmt.Sprintf(format+": %d", r.Name, count))
		}
	}
	add(r.Skipped, "rows of %s left out for lack of a number")
	add(r.Foreign, "runs of %s left out because they were not drawn independently from the input law")
	add(r.Pending, "pending runs of %s left out")
	if failedToo {
		add(r.Failed, "failed runs of %s left out")
	}
	return warnings
}
