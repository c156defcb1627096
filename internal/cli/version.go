package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"example.com/sonde/internal/simd"
)

// release is set by the linker when cmd/release builds the binary.
var release string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(release, info.Main.Version, "(devel)")
	}
	return release
}

func newVersion() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Show the version, and the SIMD path in use",
		Args:  cobra.NoArgs,
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		version, platform, threads := version(), runtime.GOOS+"/"+runtime.GOARCH, runtime.GOMAXPROCS(0)
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), map[string]any{"version": version, "go": runtime.Version(), "platform": platform, "simd": simd.Path(), "threads": threads})
		}
		_, err := fmt.Fprintf(cmd.OutOrStdout(), "sonde %s (%s, %s)\nSIMD path: %s\nThreads: %d\n", version, runtime.Version(), platform, simd.Path(), threads)
		return err
	}
	return cmd
}
