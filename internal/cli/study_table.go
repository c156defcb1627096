package cli

import (
	"bytes"

	"github.com/spf13/cobra"

	"example.com/sonde/internal/campaign"
	"example.com/sonde/internal/table"
)

// openTableOrStudy opens a table, or a study as its export: the reader's Roles
// are then its inputs and outputs, and table.OriginColumn has its runs' origins.
// dir is the study's state, and may be empty. The error has its exit code.
func openTableOrStudy(cmd *cobra.Command, path, dir string, options table.Options) (*table.Reader, error) {
	if !campaign.IsStudy(path) {
		reader, err := table.Open(path, options)
		return reader, badInput(err)
	}
	snapshot, err := openStudy(cmd, path, dir)
	if err != nil {
		return nil, err
	}
	return studyTable(cmd, snapshot)
}

// studyTable reads an open study's runs as its export.
func studyTable(cmd *cobra.Command, snapshot *campaign.Snapshot) (*table.Reader, error) {
	if err := snapshot.Edited(); err != nil {
		return nil, studyError(err)
	}
	var export bytes.Buffer
	if err := writeExport(cmd.Context(), &export, snapshot); err != nil {
		return nil, err
	}
	reader, err := table.NewReader(snapshot.File.Path, &export, table.Options{Separator: ",", Decimal: ".", HeaderLine: 1})
	return reader, badInput(err)
}
