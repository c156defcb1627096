package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/sonde/internal/umbridge"
	"example.com/sonde/surrogate"
)

// maxRequestBytes is far above what the most inputs that a model can have take to write.
const maxRequestBytes = 1 << 20

// deviationModel is served beside umbridge.DefaultModel, which gives the means.
const deviationModel = "sd"

func newServe() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve MODEL",
		Short: "Serve a model over UM-Bridge, on loopback unless told otherwise",
		Long: `Serve two UM-Bridge models until Ctrl-C: "forward" gives the predicted mean of each
output, and "sd" its standard deviation. MODEL is what 'sonde fit' saved, or a study.`,
		Example: "  sonde serve model.json --port 4242",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("give one model, as in '%s model.json'", cmd.CommandPath())
			}
			return nil
		},
	}
	flags, dir := cmd.Flags(), dirFlag(cmd)
	host := flags.String("host", "127.0.0.1", "the address to listen on; 0.0.0.0 opens the model to anyone who can reach this machine")
	port := flags.Uint16("port", 4242, "the port to listen on, or 0 for any that is free")
	timeout := flags.Duration("timeout", 10*time.Second, "how long a request may take to arrive, and again to be answered")
	outputs := flags.StringSlice("output", nil, "the outputs to serve (default: all)")
	asJSON := flags.Bool("json", false, "print JSON")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		// An unset shell variable must not open the model to the network.
		if *host == "" {
			return badInput(errors.New("--host is empty; give an address, such as 127.0.0.1"))
		}
		if *timeout <= 0 || *timeout > 24*time.Hour {
			return badInput(fmt.Errorf("--timeout must be above 0 and at most 24h, not %v", *timeout))
		}
		model, err := openModel(cmd, args[0], *dir, *outputs)
		if err != nil {
			return err
		}
		listener, err := net.Listen("tcp", net.JoinHostPort(strings.Trim(*host, "[]"), strconv.Itoa(int(*port))))
		if err != nil {
			return fmt.Errorf("%w; --host and --port choose another address", err)
		}
		defer listener.Close()
		if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
			printWarnings(cmd, []string{"UM-Bridge has no passwords: anyone who can reach this port can use the model"})
		}
		if err := announce(cmd.OutOrStdout(), "http://"+listener.Addr().String(), model, *asJSON); err != nil {
			return err
		}
		server := umbridge.Server{MaxBodyBytes: maxRequestBytes, Timeout: *timeout, Models: []umbridge.Model{servedModel(model, umbridge.DefaultModel), servedModel(model, deviationModel)}}
		return server.Serve(cmd.Context(), listener)
	}
	return cmd
}

// announce says where the server is, and what the positions in its vectors mean.
func announce(w io.Writer, url string, model *surrogate.Model, asJSON bool) error {
	summary := struct {
		URL     string              `json:"url"`
		Models  []string            `json:"models"`
		Inputs  []string            `json:"inputs"`
		Labels  map[string][]string `json:"labels,omitempty"`
		Outputs []string            `json:"outputs"`
	}{url, []string{umbridge.DefaultModel, deviationModel}, inputNames(model.Inputs), map[string][]string{}, nil}
	for _, output := range model.Outputs {
		summary.Outputs = append(summary.Outputs, output.Name)
	}
	text := fmt.Sprintf("Serving %s until Ctrl-C\nModels:  %s (the means), %s (their standard deviations)\nInputs:  %s\nOutputs: %s\n",
		url, umbridge.DefaultModel, deviationModel, strings.Join(summary.Inputs, ", "), strings.Join(summary.Outputs, ", "))
	for _, input := range model.Inputs {
		if input.Labels != nil {
			summary.Labels[input.Name] = input.Labels
			text += fmt.Sprintf("%s is a position, from 0, in %q\n", input.Name, input.Labels)
		}
	}
	if asJSON {
		return printJSON(w, summary)
	}
	_, err := io.WriteString(w, text)
	return err
}

func servedModel(model *surrogate.Model, name string) umbridge.Model {
	evaluate := func(ctx context.Context, point []float64) ([]float64, error) {
		for i, x := range point {
			if err := model.Inputs[i].Check(x); err != nil {
				return nil, err
			}
		}
		at, values := [][]float64{point}, make([]float64, len(model.Outputs))
		for j := range values {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if name == deviationModel {
				_, variance := model.Predict(j, at)
				values[j] = math.Sqrt(variance[0])
			} else {
				values[j] = model.Mean(j, at)[0]
			}
		}
		return values, nil
	}
	return umbridge.Model{Name: name, Inputs: len(model.Inputs), Outputs: len(model.Outputs), Evaluate: evaluate}
}
