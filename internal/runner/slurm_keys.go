package runner

import (
	"errors"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

func init() {
	Tables["slurm"] = Table{"a table that sends the runs to Slurm", func() Kind {
		return &SlurmKeys{MaxJobs: 1000, Cluster: os.Getenv("SBATCH_CLUSTERS")}
	}}
}

// mostSlurmJobs bounds max_jobs.
const mostSlurmJobs = 4096

// SlurmKeys are those of [slurm].
type SlurmKeys struct {
	Partition string        `key:"partition" doc:"the partition, or several with commas between"`
	Account   string        `key:"account" doc:"the account to charge"`
	Time      slurmTime     `key:"time" doc:"Slurm's time limit for a run, such as \"2h\" or \"02:00:00\""`
	Cores     *int          `key:"cores" doc:"the cores of a run"`
	Memory    *Size         `key:"memory" doc:"the memory of a run, such as \"4G\""`
	Setup     []string      `key:"setup" doc:"bash lines that run before the command, such as \"module load solver\""`
	Options   []string      `key:"options" doc:"further options of sbatch, such as \"--gres=gpu:1\""`
	Cluster   string        `key:"cluster" doc:"the cluster, at a site that has several"`
	MaxJobs   int           `key:"max_jobs" doc:"the most jobs that are queued or running at a time"`
	Poll      time.Duration `key:"poll" doc:"the time between looks at the queue, from 0.5 to 30 seconds unless set"`

	// arguments go on sbatch's command line, and Options in #SBATCH lines.
	arguments []string
}

// slurmTime is a time limit as sbatch takes it.
type slurmTime string

// UnmarshalTOML reads a length of time, in Slurm's form or in Go's.
func (t *slurmTime) UnmarshalTOML(value any) error {
	text := strings.ToLower(strings.TrimSpace(fmt.Sprint(value)))
	// Without quotes, 02:00:00 is a time of day to TOML.
	if clock, ok := value.(time.Time); ok && clock.Year() == 0 {
		text = clock.Format(time.TimeOnly)
	}
	if regexp.MustCompile(`^((\d{1,5}-)?\d{1,7}(:\d{1,4}){0,2}|unlimited|infinite)$`).MatchString(text) {
		*t = slurmTime(text)
		return nil
	}
	length, err := time.ParseDuration(strings.ReplaceAll(text, " ", ""))
	if err != nil || length <= 0 {
		return errors.New(`a length of time such as "90m" or "2h", or in Slurm's form such as "02:00:00" or "1-12:00:00"`)
	}
	*t = slurmTime(fmt.Sprintf("%.0f", math.Ceil(length.Minutes())))
	return nil
}

// Check implements Kind.
func (k *SlurmKeys) Check() (slots int, err error) {
	switch {
	case k.MaxJobs < 1 || k.MaxJobs > mostSlurmJobs:
		return 0, &KeyError{"max_jobs", fmt.Errorf("must be from 1 to %d, not %d", mostSlurmJobs, k.MaxJobs)}
	case k.Cores != nil && (*k.Cores < 1 || *k.Cores > math.MaxInt16):
		return 0, &KeyError{"cores", fmt.Errorf("must be from 1 to %d, not %d", math.MaxInt16, *k.Cores)}
	case strings.Contains(k.Cluster, ",") || k.Cluster == "all":
		return 0, &KeyError{"cluster", fmt.Errorf("it must name one cluster, not %q", k.Cluster)}
	}
	add := func(option, value string) {
		if value != "" {
			k.arguments = append(k.arguments, option+"="+value)
		}
	}
	add("--partition", k.Partition)
	add("--account", k.Account)
	add("--time", string(k.Time))
	if k.Memory != nil {
		add("--mem", fmt.Sprintf("%dM", (*k.Memory+1<<20-1)>>20))
	}
	if k.Cores != nil {
		add("--cpus-per-task", strconv.Itoa(*k.Cores))
	}
	var options []string
	for _, option := range k.Options {
		option = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(option), "#SBATCH"))
		// An option and its value may be two items.
		if last := len(options) - 1; last >= 0 && !strings.HasPrefix(option, "-") && !strings.ContainsAny(options[last], "= ") {
			option, options = options[last]+" "+option, options[:last]
		}
		if err := checkSlurmOption(option); err != nil {
			return 0, &KeyError{"options", err}
		}
		options = append(options, option)
	}
	k.Options = options
	return k.MaxJobs, nil
}

// Version implements Versioned: the set-up lines load the simulator.
func (k *SlurmKeys) Version() string { return strings.Join(k.Setup, "\n") }

// String gives the options that sbatch gets.
func (k *SlurmKeys) String() string { return fmt.Sprintf("%q %q", k.arguments, k.Options) }

// checkSlurmOption refuses what would keep Sonde from finding its jobs.
func checkSlurmOption(option string) error {
	if !strings.HasPrefix(option, "-") || strings.ContainsFunc(option, unicode.IsControl) {
		return fmt.Errorf(`%q is not one line with an option, such as "--qos=long"`, option)
	}
	reserved := strings.Fields("--array -a --job-name -J --output -o --error -e --chdir -D --open-mode --wait -W --wrap --test-only --uid --help -h --usage --version -V")
	for word := range strings.FieldsSeq(option) {
		name, _, _ := strings.Cut(word, "=")
		if !strings.HasPrefix(name, "--") {
			name = name[:min(2, len(name))]
		}
		if name == "-M" || name == "--clusters" || name == "--cluster" {
			return fmt.Errorf("name the cluster with the key cluster, not with %s", name)
		} else if slices.Contains(reserved, name) {
			return fmt.Errorf("leave out %s: Sonde names, groups and follows its jobs itself", name)
		}
	}
	return nil
}
