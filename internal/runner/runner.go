// Package runner runs jobs somewhere and finds them again after the driver restarts.
package runner

import "context"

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
}
