// Package runner runs jobs somewhere and finds them again after the driver restarts.
package runner

import "context"

// The files in a job's folder that keep what it printed.
const (
	StdoutFile = "stdout.txt"
	StderrFile = "stderr.txt"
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
	// Failure says why an Ended job failed. It is empty if the job succeeded.
	Failure string
}

// Runner is the contract that every way of running jobs meets. A job outlives
// the Runner that submitted it: a new one on the same folder reports on it.
// One goroutine calls the methods.
type Runner interface {
	// Submit starts jobs. An error is the runner's, never a job's.
	Submit(ctx context.Context, jobs []Job) error
	// Poll reports on each key without waiting.
	Poll(ctx context.Context, keys []string) ([]Report, error)
	// Wake receives when a Poll may have news.
	Wake() <-chan struct{}
	// Cancel ends the jobs that are running. They are then Lost.
	Cancel(ctx context.Context, keys []string) error
}
