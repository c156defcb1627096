package cli

import (
	"fmt"

	"github.com/spf13/cobra"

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

// leftOut says which rows of a table that has been read were not used.
func leftOut(r *table.Reader) (warnings []string) {
	if r.Skipped > 0 {
		warnings = append(warnings, fmt.Sprintf("rows of %s left out for lack of a number: %d", r.Name, r.Skipped))
	}
	if r.Unfinished > 0 {
		warnings = append(warnings, fmt.Sprintf("failed or pending runs of %s left out: %d", r.Name, r.Unfinished))
	}
	return warnings
}
