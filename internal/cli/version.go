package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"example.com/sonde/internal/simd"
)

func newVersion() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Show the version, and the SIMD path in use",
		Args:  cobra.NoArgs,
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		version, platform, threads := "(devel)", runtime.GOOS+"/"+runtime.GOARCH, runtime.GOMAXPROCS(0)
		if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
			version = info.Main.Version
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), map[string]any{"version": version, "go": runtime.Version(), "platform": platform, "simd": simd.Path(), "threads": threads})
		}
		_, err := fmt.Fprintf(cmd.OutOrStdout(), "sonde %s (%s, %s)\nSIMD path: %s\nThreads: %d\n", version, runtime.Version(), platform, simd.Path(), threads)
		return err
	}
	return cmd
}
