package main

import (
	"bufio"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"example.com/sonde/bench/internal/bench"
	"example.com/sonde/internal/slurmtest"
)

const (
	// driver is an analysis driver that answers with the first word of its parameters.
	driver = "#!/bin/sh\nread -r first _ <\"$1\"\necho \"$first\" >\"$2\"\n"
	// worker answers with the first input and some noise.
	worker = `import json, random, sys
for line in sys.stdin:
    request = json.loads(line)
    print(json.dumps({"run": request["run"], "outputs": {"y": request["inputs"]["x1"] + random.random()}}), flush=True)
`
	tail = `type = "sample", level = 0.9`
)

// driven returns a study file of a simulator with two inputs.
func driven(budget int, simulator, goal string) string {
	return fmt.Sprintf("budget = %d\nparallel = 2\ninputs = { x1 = { min = 0, max = 1 }, x2 = { min = 0, max = 1 } }\nsimulator = { %s }\noutputs = { y = {} }\ngoal = { %s }\n",
		budget, simulator, goal)
}

func driving() []feature {
	script := `protocol = "dakota", command = "{{study_dir}}/driver.sh"`
	running := func(name string, usual int, simulator, more string, peers ...string) feature {
		return feature{
			name: name, unit: "runs", sizes: []int{10, usual, 10 * usual}, order: 1, command: "run study.toml", reset: forget, peers: peers,
			prepare: func(n int) {
				write("study.toml", driven(n, simulator, tail)+more)
				write("driver.sh", driver)
				write("worker.py", worker)
			},
		}
	}
	slurm := running("run on Slurm", 20, script, `slurm = { time = "1m", memory = "100M" }`)
	slurm.beside, slurm.command = startSlurm, "run study.toml --parallel 20"
	served := running("run over UM-Bridge, and serve", 1000, `umbridge = "URL"`, "")
	served.beside = serve
	reread := running("reread", 1000, script, "")
	fresh := reread.prepare
	reread.command, reread.reset, reread.prepare = "reread study.toml", nil, func(n int) { fresh(n); sonde("run study.toml") }

	finished := func(name, command string, q question, sizes ...int) feature {
		return feature{name: name, unit: "runs", sizes: sizes, order: 1, command: command, prepare: func(n int) {
			write("study.toml", sampleQuestion.studyFile(n))
			sonde("run study.toml")
			write("study.toml", q.studyFile(n))
			sonde("run study.toml")
		}}
	}
	byHand := func(name, command string, reset func(n int)) feature {
		return feature{name: name, unit: "runs", sizes: []int{10, 10_000, 100_000}, order: 1, command: command, reset: reset, prepare: func(n int) {
			write("study.toml", strings.Replace(driven(n, "", tail), "simulator = {  }\n", "", 1))
			sonde("ask study.toml -n %d", n)
			results := []string{"run,y"}
			for i, y := range weibull(n) {
				results = append(results, fmt.Sprint(i+1, ",", y))
			}
			write("results.csv", strings.Join(results, "\n"))
		}}
	}
	once := func(command string, reset func(int)) feature {
		return feature{name: strings.Fields(command)[0], sizes: []int{1}, command: command, reset: reset}
	}
	return []feature{
		running("run a script", 1000, script, "", "Dakota"),
		running("run a worker", 1000, `protocol = "worker", command = "python3 {{study_dir}}/worker.py"`, "", "Dakota"),
		served, slurm, reread,
		{
			name: "rerun", unit: "runs", sizes: []int{10, 100, 1000}, order: 1, command: "rerun study.toml",
			prepare: func(n int) {
				// Every other run fails, each time.
				write("study.toml", driven(2*n, `command = "[ $(({{run}} % 2)) = 1 ] && echo {{x1}}"`, tail))
				sonde("run study.toml")
			},
		},
		{name: "cancel", unit: "jobs", sizes: []int{2, 20, 200}, order: 1, command: "cancel study.toml", reset: abandonJobs},
		{name: "check, with a long log", unit: "lines", sizes: []int{100, 100_000, 1_000_000}, order: 1, command: "check study.toml", prepare: longLog},
		byHand("ask", "ask study.toml -n N", forget),
		byHand("tell", "tell study.toml results.csv", func(n int) {
			forget(n)
			bench.Run(exec.Command("sonde", "ask", "study.toml", "-n", fmt.Sprint(n)))
		}),
		finished("status", "status study.toml", sampleQuestion, 100, 10_000, 100_000),
		finished("resume", "run study.toml", sampleQuestion, 100, 10_000, 100_000),
		finished("export", "export study.toml", sampleQuestion, 100, 10_000, 100_000),
		finished("report of a sample", "report study.toml", sampleQuestion, 100, 10_000, 100_000),
		finished("report of a quantile", "report study.toml", quantileQuestion, 20, 100, 1000),
		once("init new", func(int) { bench.Check(os.RemoveAll("new")) }),
		once("demo", nil), once("schema", nil), once("version", nil),
	}
}

// longLog writes a simulator with a template, whose log is searched for a failure and for an output.
func longLog(lines int) {
	var text strings.Builder
	for i, y := range weibull(lines) {
		fmt.Fprintf(&text, "step %d converged after 12 iterations, residual = %g\n", i, y)
	}
	write("log.txt", text.String()+"peak stress = 1.5\n")
	write("deck.tmpl", "{{x1}} {{x2}}\n")
	simulator := `command = "cat deck {{study_dir}}/log.txt", templates = ["deck.tmpl"], failure = { regex = "(?i)diverged|singular matrix" }`
	write("study.toml", strings.Replace(driven(10, simulator, tail), "y = {}", `y = { regex = 'stress\s*=\s*(\S+)' }`, 1))
}

// abandonJobs starts n long jobs, and kills their driver.
func abandonJobs(n int) {
	forget(n)
	write("study.toml", driven(n, `command = "touch started; sleep 60"`, tail))
	run := exec.Command("sonde", "run", "study.toml", "--parallel", fmt.Sprint(n))
	bench.Check(run.Start())
	for deadline := time.Now().Add(time.Minute); len(bench.Must(filepath.Glob("study.sonde/runs/*/started"))) < n; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			log.Panic("the jobs did not start")
		}
	}
	bench.Check(run.Process.Kill())
	_ = run.Wait() // It was killed.
}

// serve serves a model on loopback, and points the study file at it.
func serve() (stop func()) {
	x := points("runs", 50, 2)
	writeTable("runs.csv", x, draw(0, 2).over(x))
	bench.Run(exec.Command("sonde", "fit", "runs.csv", "-o", "model.json"))
	server := exec.Command("sonde", "serve", "model.json", "--port", "0")
	printed := bufio.NewReader(bench.Must(server.StdoutPipe()))
	bench.Check(server.Start())
	url := regexp.MustCompile(`http://[\d.:]+`).FindString(bench.Must(printed.ReadString('\n')))
	write("study.toml", strings.Replace(string(bench.Must(os.ReadFile("study.toml"))), "URL", url, 1))
	return func() {
		bench.Check(server.Process.Kill())
		_ = server.Wait() // It was killed.
	}
}

func startSlurm() (stop func()) {
	sandbox := bench.Must(slurmtest.Start())
	return func() { bench.Check(sandbox.Stop()) }
}
