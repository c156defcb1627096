package peer

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Dakota returns the command that has Dakota call an analysis driver in dir,
// on independent draws of the uniform inputs a and b, for one output.
func Dakota(dir, driver string, runs, parallel int) (*exec.Cmd, error) {
	input := fmt.Sprintf(`method sampling samples %d seed 1 sample_type random output silent
variables uniform_uncertain 2 lower_bounds 0 0 upper_bounds 1 1 descriptors 'a' 'b'
interface fork analysis_drivers '%s' parameters_file 'params.in' results_file 'results.out' file_tag
  asynchronous evaluation_concurrency %d
responses response_functions 1 no_gradients no_hessians
`, runs, driver, parallel)
	cmd := exec.Command(Program("dakota", "dakota"), "-i", "dakota.in")
	cmd.Dir = dir
	return cmd, os.WriteFile(filepath.Join(dir, "dakota.in"), []byte(input), 0o666)
}
