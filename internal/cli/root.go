// Package cli holds the commands, one file each. It is the only place that
// prints or picks an exit code.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

const (
	exitUnfinished  = 1
	exitBadInput    = 2
	exitInterrupted = 130
)

// Root returns the command with all the others under it.
func Root() *cobra.Command {
	root := &cobra.Command{
		Use:           "sonde",
		Short:         "Answer questions about a simulator with as few runs as possible",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	for _, command := range []func() *cobra.Command{
		// One line a command.
		newInit,
		newCheck,
		newRun,
		newStatus,
		newExport,
		newAsk,
		newTell,
		newRerun,
		newReread,
		newCancel,
		newRisk,
		newConditional,
		newDesign,
		newScore,
		newFit,
		newPredict,
		newSensitivity,
		newDemo,
		newServe,
		newReport,
		newSchema,
		newVersion,
	} {
		root.AddCommand(command())
	}
	return root
}

// Main runs a command line and returns its exit code.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second Ctrl-C ends the process at once.
	context.AfterFunc(ctx, stop)

	root, stderr := Root(), newScreen(os.Stderr)
	root.SetErr(stderr)
	root.SetArgs(args)
	parsed := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		parsed = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if ctx.Err() != nil {
		fmt.Fprintln(stderr, "sonde: interrupted")
		return exitInterrupted
	}
	fmt.Fprintln(stderr, "sonde:", err)
	if !parsed {
		fmt.Fprintf(stderr, "See '%s --help'.\n", cmd.CommandPath())
		return exitBadInput
	}
	if errors.As(err, &inputError{}) {
		return exitBadInput
	}
	return exitUnfinished
}

type inputError struct{ error }

func (e inputError) Unwrap() error { return e.error }

// badInput marks an error as the fault of the user's arguments or files. It keeps nil.
func badInput(err error) error {
	if err == nil {
		return nil
	}
	return inputError{err}
}

func printJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
