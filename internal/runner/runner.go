// Package runner runs jobs somewhere and finds them again after the driver restarts.
package runner

import (
	"context"
	"time"
)

// The files in a job's folder that keep what it was sent and what it printed.
const (
	StdoutFile = "stdout.txt"
	StderrFile = "stderr.txt"
	// RequestFile keeps Job.Request.
	RequestFile = "request.json"
)

// Job is one attempt at one run.
type Job struct {
	// Key names the job and its folder. The driver stores it before submitting,
	// and never submits it twice.
	Key string
	// Prepare fills the job's fresh folder.
	Prepare func(folder string) error
	// Commands are shell lines. They run in order, up to the first that fails.
	Commands []string
	// Env holds NAME=VALUE pairs that add to the driver's environment.
	Env []string
	// Request is one line of JSON, with its line break, for a simulator that is sent its inputs.
	Request []byte
	// Run is the number by which a worker's reply names the request.
	Run int
}

// State says where a job stands.
type State int

// The states of a job.
const (
	// Unknown jobs were never submitted.
	Unknown State = iota
	// Running jobs are under way or waiting for their turn.
	Running
	// Ended jobs succeeded, or failed by their own doing.
	Ended
	// Lost jobs were cancelled or went down with their machine, which says nothing about their inputs.
	Lost
)

// Report is what a runner knows of one job.
type Report struct {
	State State
	// Failure says why an Ended job failed, or why a job was Lost. It is empty
	// for one that succeeded, or was only interrupted.
	Failure string
	// ExitCode is that of the command that failed, or 0.
	ExitCode int
	// Excess says that the job was ended for writing too much.
	Excess bool
	// Reply is a worker's answer. It stands for the standard output of a job that has no folder.
	Reply []byte
}

// SettingError is a runner's error that the user mends in the study file.
type SettingError struct{ error }

func (e SettingError) Unwrap() error { return e.error }

// Runner is the contract that every way of running jobs meets. A job outlives
// the Runner that submitted it: a new one on the same folder reports on it.
// One goroutine calls the methods.
type Runner interface {
	// Submit starts jobs. An error is the runner's, never a job's.
	Submit(ctx context.Context, jobs []Job) error
	// Poll reports on each key without waiting for any job.
	Poll(ctx context.Context, keys []string) ([]Report, error)
	// Wake receives when a Poll may have news.
	Wake() <-chan struct{}
	// Cancel ends the jobs that are running. They are then Lost.
	Cancel(ctx context.Context, keys []string) error
	// Close releases what the runner holds. The jobs go on.
	Close()
}

// Detached is a Runner whose jobs go on after Ctrl-C.
type Detached interface {
	// Keeper names what the jobs are left to.
	Keeper() string
}

// Batcher is a Runner that takes very quick jobs ahead of their slots, so as not to wait for the driver after each.
type Batcher interface {
	// Room is how many jobs Queue should get.
	Room() int
	// Queue takes jobs that wait for a slot. A Submit must follow.
	Queue(jobs []Job)
}

// Config is what every runner is given.
type Config struct {
	// Root is the folder that holds the jobs' folders.
	Root string
	// Timeout limits a job, and is 0 for none.
	Timeout time.Duration
	// MaxOutput limits each of the Outputs, which are paths within a job's folder.
	MaxOutput Size
	Outputs   []string
	// Note tells the user something, on the goroutine of the caller.
	Note func(message string)
}

// Kind is a way of running a simulator's command that a study chooses with a table, such as [slurm].
// It points to a struct whose fields are the table's keys, with the tags that package studyfile reads.
type Kind interface {
	// Check refuses keys that make no sense, with a *KeyError. It returns the most jobs at a time, or 0 for any number.
	Check() (slots int, err error)
	// Open returns a runner. It follows Check.
	Open(config Config) (Runner, error)
}

// Table is a Kind as a study file has it.
type Table struct {
	// Doc says what the table does.
	Doc string
	// Keys returns the keys with their defaults.
	Keys func() Kind
}

// Tables holds the kinds by their table's name. A kind's own file adds it, in an init function,
// and so to the study file, its schema, the driver and the conformance suite.
var Tables = map[string]Table{}

// KeyError is a fault in a key of a Kind.
type KeyError struct {
	Key string
	error
}

// Versioned is a Kind whose keys may choose which version of the simulator runs.
type Versioned interface {
	// Version spells those keys, or is empty if they are not set. An edit of them is one of the simulator.
	Version() string
}
