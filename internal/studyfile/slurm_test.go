package studyfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSlurmAndProtocolKeys(t *testing.T) {
	const (
		head    = "budget = 1\nparallel = 9\n[inputs]\nx = { min = 0, max = 1 }\n[outputs]\ny = {}\n[goal]\ntype = 'sample'\nlevel = 0.5\n[simulator]\n"
		command = "command = 'echo {{x}}'\n"
		slurm   = command + "[slurm]\n"
	)
	for tail, want := range map[string]string{
		slurm: `[] [] 9`,
		slurm + "partition = 'a b'\naccount = 'x'\ncores = 4": `["--partition=a b" "--account=x" "--cpus-per-task=4"]`,
		slurm + "max_jobs = 3":                                `[] [] 3`,
		slurm + "time = '1h30m1s'":                            `"--time=91"`,
		slurm + "time = 30":                                   `"--time=30"`,
		slurm + "time = 02:00:00":                             `"--time=02:00:00"`,
		slurm + "time = '1-12:00:00'":                         `"--time=1-12:00:00"`,
		slurm + "memory = '1.5 GB'":                           `"--mem=1536M"`,
		slurm + "memory = 500":                                `"--mem=500M"`,
		slurm + "options = ['#SBATCH --gres=gpu:1', '--qos', 'long', '-N 2']": `["--gres=gpu:1" "--qos long" "-N 2"]`,

		slurm + "time = 1.5":                        "study.toml:13: slurm.time: must be a length of time",
		slurm + "time = 'soon'":                     "must be a length of time",
		slurm + "memory = '4,5G'":                   "must be an amount",
		slurm + "cores = 0":                         "must be from 1",
		slurm + "max_jobs = 5000":                   "must be from 1 to 4096",
		slurm + "partiton = 'a'":                    `"partition"`,
		slurm + "options = ['--array=1-5']":         "leave out --array",
		slurm + "options = ['-N 2 -Jmine']":         "leave out -J",
		slurm + "options = ['-M big']":              "the key cluster",
		slurm + `options = ["--qos=a\nrm file"]`:    "not one line",
		"umbridge = 'http://localhost:1'\n[slurm]":  "needs a [simulator] with a command",
		"umbridge = 'localhost:4242'":               "must be a URL",
		command + "umbridge = 'http://localhost:1'": "simulator.command: it does not go with umbridge",
		command + "protocol = 'dakotta'":            `"dakota"`,
		command + "protocol = 'dakota'\nsend = 'z'": `"z" is unknown`,
		command + "send = 'x'":                      "goes only with protocol or umbridge",
		"protocol = 'worker'":                       `"command" is missing`,
	} {
		path := filepath.Join(t.TempDir(), "study.toml")
		if err := os.WriteFile(path, []byte(head+tail), 0o666); err != nil {
			t.Fatal(err)
		}
		s, err := Load(path)
		got := fmt.Sprint(err)
		if err == nil && s.Simulator.kind != nil {
			got = fmt.Sprintf("%v %d", s.Simulator.kind, s.Parallel)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s\ngives %s, want %s", tail, got, want)
		}
	}
}
