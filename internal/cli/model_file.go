package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"example.com/sonde/dist"
	"example.com/sonde/internal/campaign"
	"example.com/sonde/internal/table"
	"example.com/sonde/kriging"
	"example.com/sonde/space"
	"example.com/sonde/surrogate"
)

// maxModelBytes is above the size of any model that the other limits allow.
const maxModelBytes = 4 << 30

// openModel loads a saved model, or fits one to a study as 'sonde fit' would. It
// keeps only the named outputs, if any are. dir is the study's state, and may be
// empty. The error has its exit code.
func openModel(cmd *cobra.Command, path, dir string, outputs []string) (*surrogate.Model, error) {
	if campaign.IsStudy(path) {
		runs, err := (&fitColumns{outputs: outputs}).read(cmd, path, dir, table.Options{})
		if err != nil {
			return nil, err
		}
		model, err := runs.fit(cmd, kriging.Options{})
		printWarnings(cmd, runs.warnings)
		return model, err
	}
	input := io.NopCloser(cmd.InOrStdin())
	if path != "-" {
		info, err := os.Stat(path)
		if err == nil && info.Size() > maxModelBytes {
			err = fmt.Errorf("%s is larger than the limit of %d GB for a model", path, maxModelBytes>>30)
		}
		if err == nil {
			input, err = os.Open(path)
		}
		if err != nil {
			return nil, badInput(err)
		}
	}
	defer input.Close()
	model, err := patiently(cmd, "loading", func() (*surrogate.Model, error) {
		return surrogate.Load(cmd.Context(), io.LimitReader(input, maxModelBytes))
	})
	if err == nil && outputs != nil {
		err = keepOutputs(model, outputs)
	}
	if err != nil {
		return nil, userError(cmd, fmt.Errorf("%s: %w", path, err))
	}
	return model, nil
}

func keepOutputs(model *surrogate.Model, wanted []string) error {
	var names []string
	for _, output := range model.Outputs {
		names = append(names, output.Name)
	}
	var kept []surrogate.Output
	for _, name := range wanted {
		j, err := findName("output", names, name)
		if err != nil {
			return err
		}
		kept = append(kept, model.Outputs[j])
	}
	model.Outputs = kept
	return nil
}

// checkTarget refuses, before long work, a path that cannot or must not be written.
func checkTarget(target string, sources ...string) error {
	if target == "" {
		return nil
	}
	if target == "-" {
		return errors.New("-o needs a file, since standard output takes the summary")
	}
	info, err := os.Stat(target)
	if err != nil {
		if folder, err := os.Stat(filepath.Dir(target)); err != nil || !folder.IsDir() {
			return fmt.Errorf("cannot save %s: there is no folder %s", target, filepath.Dir(target))
		}
		return nil
	}
	if info.IsDir() {
		return fmt.Errorf("%s is a folder; give the name of a file", target)
	}
	for _, source := range sources {
		if other, err := os.Stat(source); err == nil && os.SameFile(info, other) {
			return fmt.Errorf("%s holds the runs or the study; save under another name", target)
		}
	}
	return nil
}

// saveModel replaces a file only by a whole model.
func saveModel(cmd *cobra.Command, path string, model *surrogate.Model) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	draft := fmt.Sprintf("%s.%d.tmp", path, os.Getpid())
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		draft = path
	}
	file, err := os.Create(draft)
	if err != nil {
		return fmt.Errorf("cannot save %s: %w", path, err)
	}
	_, err = patiently(cmd, "saving", func() (any, error) { return nil, model.Save(file) })
	if draft == path {
		return cmp.Or(err, file.Close())
	}
	defer os.Remove(draft)
	if err := cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return fmt.Errorf("cannot save %s: %w", path, err)
	}
	return os.Rename(draft, path)
}

// studyInput returns a named input of a study's space, which may be nil.
func studyInput(s *space.Space, name string) (space.Input, bool) {
	if s == nil || s.Index(name) < 0 {
		return space.Input{}, false
	}
	return s.Inputs()[s.Index(name)], true
}

// studyLaw returns the law that a study gives an input of a model. Labels that no run has are left out.
func studyLaw(s *space.Space, input *surrogate.Input) (surrogate.Law, bool) {
	given, ok := studyInput(s, input.Name)
	if !ok || (given.Labels == nil) != (input.Labels == nil) {
		return surrogate.Law{}, false
	}
	law := surrogate.Tabulate(given.Law)
	if given.Labels == nil {
		return law, true
	}
	var values, weights []float64
	for i, value := range law.Values {
		if place := slices.Index(input.Labels, given.Labels[int(value)]); place >= 0 {
			values, weights = append(values, float64(place)), append(weights, law.Weights[i])
		}
	}
	seen, err := dist.Values(values, weights)
	if err != nil {
		return surrogate.Law{}, false
	}
	return surrogate.Tabulate(seen), true
}

// correlatedInputs returns the names of the inputs that are not independent of the others.
func correlatedInputs(s *space.Space) (names []string) {
	for i, name := range s.Names() {
		if !s.Independent(i) {
			names = append(names, name)
		}
	}
	return names
}
