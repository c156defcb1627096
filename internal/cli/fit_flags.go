package cli

import (
	"encoding"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/sonde/internal/table"
	"example.com/sonde/kriging"
	"example.com/sonde/surrogate"
)

// krigingFlags are the flags of 'sonde fit' that become kriging.Options.
type krigingFlags struct {
	kriging.Options
	kernels, trends, ranges []string
	variance                string
}

func (f *krigingFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringSliceVar(&f.kernels, "kernel", nil, fmt.Sprintf("one of %v, or several to choose from (default: chosen)", kriging.Kernels()))
	flags.StringSliceVar(&f.trends, "trend", nil, "known, constant, linear or quadratic; several to choose from (default: chosen)")
	flags.Float64Var(&f.Mean, "mean", 0, "the value of the known trend, which it implies")
	flags.TextVar(&f.Noise, "noise", f.Noise, "auto, none or estimate")
	flags.TextVar(&f.Estimator, "estimator", f.Estimator, "penalized, likelihood, restricted or leave-one-out")
	flags.StringSliceVar(&f.ranges, "range", nil, "fix or bound ranges: VALUE or LOW:HIGH for all inputs, or NAME=VALUE or NAME=LOW:HIGH")
	flags.StringVar(&f.variance, "variance", "", "fix or bound the variance of the process: VALUE or LOW:HIGH")
	flags.BoolVar(&f.Plain, "plain", false, "fit one process, with no logarithms, bends or averaging")
	flags.BoolVar(&f.PlugIn, "plug-in", false, "treat the estimated parameters as exact in the intervals")
	flags.IntVar(&f.Starts, "starts", 0, "searches for the first form's parameters (default 2)")
	flags.IntVar(&f.ExactLimit, "exact-limit", kriging.DefaultExactLimit, "the most distinct points to fit without Vecchia's approximation")
	cmd.MarkFlagsMutuallyExclusive("noise", "noise-sd", "noise-variance")
}

func (f *krigingFlags) options(cmd *cobra.Command, inputs []surrogate.Input) (options kriging.Options, err error) {
	options = f.Options
	if options.Kernels, err = parseNames[kriging.Kernel](f.kernels); err != nil {
		return options, err
	}
	if options.Trends, err = parseNames[kriging.Trend](f.trends); err != nil {
		return options, err
	}
	if cmd.Flags().Changed("mean") && !slices.Contains(options.Trends, kriging.Known) {
		if options.Trends != nil {
			return options, errors.New("--mean is the value of --trend known, and no other trend has one")
		}
		options.Trends = []kriging.Trend{kriging.Known}
	}
	if f.variance != "" {
		if options.Variance, err = parseBounds(f.variance); err != nil {
			return options, fmt.Errorf("--variance: %w", err)
		}
	}
	if f.ranges != nil {
		options.Ranges = make([]kriging.Bounds, len(inputs))
	}
	err = eachSetting(f.ranges, inputs, func(k int, text string) (err error) {
		options.Ranges[k], err = parseBounds(text)
		return err
	})
	if err != nil {
		return options, fmt.Errorf("--range: %w", err)
	}
	return options, nil
}

func parseNames[T any, P interface {
	*T
	encoding.TextUnmarshaler
}](names []string) (values []T, err error) {
	for _, name := range names {
		var value T
		if err := P(&value).UnmarshalText([]byte(strings.TrimSpace(name))); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

// eachSetting calls set for each NAME=TEXT of a flag. A lone TEXT is for all
// inputs, unless there is one for each input in turn.
func eachSetting(settings []string, inputs []surrogate.Input, set func(input int, text string) error) error {
	bare := len(slices.DeleteFunc(slices.Clone(settings), func(s string) bool { return strings.Contains(s, "=") }))
	if bare > 1 && (bare != len(inputs) || bare != len(settings)) {
		return fmt.Errorf("%d values for %d inputs; write NAME=VALUE, with a decimal point", bare, len(inputs))
	}
	for i, setting := range settings {
		first, end, text := 0, len(inputs), setting
		if at := strings.LastIndex(setting, "="); at >= 0 {
			k, err := findName("input", inputNames(inputs), setting[:at])
			if err != nil {
				return err
			}
			first, end, text = k, k+1, setting[at+1:]
		} else if bare > 1 {
			first, end = i, i+1
		}
		for k := first; k < end; k++ {
			if err := set(k, text); err != nil {
				return err
			}
		}
	}
	return nil
}

// findName returns the position of a name. If none matches exactly, letter case is ignored.
func findName(what string, names []string, name string) (int, error) {
	name = strings.TrimSpace(name)
	i := slices.Index(names, name)
	if i < 0 {
		i = slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
	}
	if i < 0 {
		return 0, fmt.Errorf("no %s is named %q; there are %s", what, name, strings.Join(names, ", "))
	}
	return i, nil
}

// parseBounds reads VALUE or LOW:HIGH, in which either side may be left out.
func parseBounds(text string) (kriging.Bounds, error) {
	low, high, isPair := strings.Cut(text, ":")
	if !isPair {
		high = low
	}
	var sides [2]float64
	for i, side := range []string{low, high} {
		if side = strings.TrimSpace(side); side != "" || !isPair {
			var ok bool
			if sides[i], ok = table.ParseNumber(side); !ok || !(sides[i] > 0) {
				return kriging.Bounds{}, fmt.Errorf("%q is not a positive number, or two as LOW:HIGH", text)
			}
		}
	}
	if sides[1] > 0 && sides[0] > sides[1] {
		return kriging.Bounds{}, fmt.Errorf("in %q the lower bound is above the upper", text)
	}
	return kriging.Bounds{Low: sides[0], High: sides[1]}, nil
}
