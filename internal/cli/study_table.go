package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"example.com/sonde/internal/campaign"
	"example.com/sonde/internal/table"
)

// openTableOrStudy opens a table, or a study as its export: the reader's Roles
// are then its inputs and outputs, and table.OriginColumn has its runs' origins.
// dir is the study's state, and may be empty. The error has its exit code.
func openTableOrStudy(cmd *cobra.Command, path, dir string, options table.Options) (*table.Reader, error) {
	if !campaign.IsStudy(path) {
		// Standard input may keep it waiting.
		reader, err := interruptible(cmd.Context(), func() (*table.Reader, error) { return table.Open(path, options) })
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
	export, writer := io.Pipe()
	go func() { writer.CloseWithError(writeExport(cmd.Context(), writer, snapshot)) }()
	reader, err := table.NewReader(snapshot.File.Path, export, table.Options{Separator: ",", Decimal: ".", HeaderLine: 1})
	return reader, badInput(err)
}

// interruptible returns as soon as ctx ends, and leaves work that cannot be stopped to the end of the process.
func interruptible[T any](ctx context.Context, work func() (T, error)) (none T, err error) {
	var (
		result  T
		failure error
		done    = make(chan struct{})
	)
	go func() {
		defer close(done)
		result, failure = work()
	}()
	select {
	case <-done:
		return result, failure
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
