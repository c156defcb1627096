package studyfile

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"example.com/sonde/internal/runner"
)

type slurmKeys struct {
	Partition string      `key:"partition" doc:"the partition, or several with commas between"`
	Account   string      `key:"account" doc:"the account to charge"`
	Time      slurmTime   `key:"time" doc:"Slurm's time limit for a run, such as \"2h\" or \"02:00:00\""`
	Cores     *int        `key:"cores" doc:"the cores of a run"`
	Memory    slurmMemory `key:"memory" doc:"the memory of a run, such as \"4G\""`
	Setup     []string    `key:"setup" doc:"bash lines that run before the command, such as \"module load solver\""`
	Options   []string    `key:"options" doc:"further options of sbatch, such as \"--gres=gpu:1\""`
	Cluster   string      `key:"cluster" doc:"the cluster, at a site that has several"`
	MaxJobs   int         `key:"max_jobs" doc:"the most jobs that are queued or running at a time"`
	Poll      duration    `key:"poll" doc:"the time between looks at the queue, from 0.5 to 30 seconds unless set"`
}

// slurmTime is a time limit as sbatch takes it.
type slurmTime string

func (t *slurmTime) decode(n node) error {
	text := strings.ToLower(strings.TrimSpace(fmt.Sprint(n.value)))
	// Without quotes, 02:00:00 is a time of day to TOML.
	if clock, ok := n.value.(time.Time); ok && clock.Year() == 0 {
		text = clock.Format(time.TimeOnly)
	}
	if regexp.MustCompile(`^((\d{1,5}-)?\d{1,7}(:\d{1,4}){0,2}|unlimited|infinite)$`).MatchString(text) {
		*t = slurmTime(text)
		return nil
	}
	var length duration
	if _, isText := n.value.(string); !isText || length.decode(n) != nil {
		return n.wrongType(`a length of time such as "90m" or "2h", or in Slurm's form such as "02:00:00" or "1-12:00:00"`)
	}
	*t = slurmTime(fmt.Sprintf("%.0f", math.Ceil(time.Duration(length).Minutes())))
	return nil
}

// slurmMemory is a number of megabytes, as sbatch takes it.
type slurmMemory string

func (m *slurmMemory) decode(n node) error {
	parts := regexp.MustCompile(`^(\d{1,12}(?:\.\d+)?) ?(?:([KMGT])(?:I?B)?)?$`).FindStringSubmatch(strings.ToUpper(fmt.Sprint(n.value)))
	if parts == nil {
		return n.wrongType(`an amount such as "500M" or "4G"`)
	}
	amount, _ := strconv.ParseFloat(parts[1], 64)
	unit := map[string]float64{"K": 1.0 / 1024, "": 1, "M": 1, "G": 1 << 10, "T": 1 << 20}[parts[2]]
	*m = slurmMemory(fmt.Sprintf("%.0fM", math.Ceil(amount*unit)))
	return nil
}

func (s *Study) readSlurm(n node) error {
	if n.value == nil {
		return nil
	}
	keys := slurmKeys{MaxJobs: 1000, Cluster: os.Getenv("SBATCH_CLUSTERS")}
	if err := n.decode(&keys); err != nil {
		return err
	}
	if s.Simulator == nil || s.Simulator.Protocol == UMBridge {
		return n.errorf("it needs a [simulator] with a command to run")
	}
	if err := CheckParallel(keys.MaxJobs); err != nil {
		return n.child("max_jobs").blame(err)
	}
	if strings.Contains(keys.Cluster, ",") || keys.Cluster == "all" {
		return n.child("cluster").errorf("it must name one cluster, not %q", keys.Cluster)
	}
	config := &runner.SlurmConfig{Setup: keys.Setup, Cluster: keys.Cluster, MaxJobs: keys.MaxJobs, Cycle: time.Duration(keys.Poll), Timeout: s.Simulator.Timeout}
	add := func(option, value string) {
		if value != "" {
			config.Arguments = append(config.Arguments, option+"="+value)
		}
	}
	add("--partition", keys.Partition)
	add("--account", keys.Account)
	add("--time", string(keys.Time))
	add("--mem", string(keys.Memory))
	if keys.Cores != nil {
		if err := within(*keys.Cores, 1, math.MaxInt16); err != nil {
			return n.child("cores").blame(err)
		}
		add("--cpus-per-task", strconv.Itoa(*keys.Cores))
	}
	for _, option := range keys.Options {
		option = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(option), "#SBATCH"))
		// An option and its value may be two items.
		if last := len(config.Options) - 1; last >= 0 && !strings.HasPrefix(option, "-") && !strings.ContainsAny(config.Options[last], "= ") {
			option, config.Options = config.Options[last]+" "+option, config.Options[:last]
		}
		if err := checkSlurmOption(option); err != nil {
			return n.child("options").blame(err)
		}
		config.Options = append(config.Options, option)
	}
	s.Simulator.Slurm, s.Parallel = config, min(s.Parallel, keys.MaxJobs)
	return nil
}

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
