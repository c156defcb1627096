package studyfile

import (
	"time"

	"example.com/sonde/internal/simio"
)

// Retry says which failures pass, and how a run is tried again after one.
type Retry struct {
	// A failure passes if Pattern, which may be nil, matches or if it has one of the ExitCodes.
	Pattern   *simio.Pattern
	ExitCodes []int
	// Any says that every failure gets more attempts, and counts as a failure after the last.
	Any bool
	// Times is the number of attempts after the first.
	Times int
	Wait  time.Duration
}

// Keep says which runs' folders stay once their results are stored.
type Keep string

// The policies for folders.
const (
	KeepAll    Keep = "all"
	KeepFailed Keep = "failed"
	KeepNone   Keep = "none"
)

// runKeys are the keys of [simulator] that hold wherever and however it runs.
type runKeys struct {
	Stochastic bool       `key:"stochastic" doc:"whether the outputs differ between runs at one point"`
	Retry      *retryKeys `key:"retry" doc:"the failures that pass, such as a refused licence"`
	Keep       Keep       `key:"keep" oneof:"all failed none" doc:"the runs whose folders are kept, all unless set"`
}

type retryKeys struct {
	Regex     string  `key:"regex" doc:"text that marks a passing failure"`
	File      runFile `key:"file" doc:"the file to search, standard output and error unless set"`
	ExitCodes []int   `key:"exit_codes" doc:"exit codes that mark a passing failure"`
	Times     *int    `key:"times" doc:"how many more attempts a run gets, 3 unless set"`
	Wait      *pause  `key:"wait" doc:"the time between attempts, 10 seconds unless set"`
}

// pause is a length of time that may be zero.
type pause time.Duration

func (p *pause) decode(n node) error {
	if text := canonical(n.value); text == "0" || text == `"0"` || text == `"0s"` || text == `"0ms"` {
		return nil
	}
	return n.duration((*time.Duration)(p))
}

func (s *Study) readRunKeys(n node, keys runKeys) (err error) {
	s.Stochastic, s.Keep, s.Retry = keys.Stochastic, keys.Keep, Retry{Times: 3}
	if s.Keep == "" {
		s.Keep = KeepAll
	}
	retry := keys.Retry
	if n = n.child("retry"); retry == nil {
		return nil
	}
	s.Retry.ExitCodes, s.Retry.Any, s.Retry.Wait = retry.ExitCodes, retry.Regex == "" && len(retry.ExitCodes) == 0, 10*time.Second
	if retry.Wait != nil {
		s.Retry.Wait = time.Duration(*retry.Wait)
	}
	if retry.Times != nil {
		s.Retry.Times = *retry.Times
	}
	for _, code := range retry.ExitCodes {
		if err := within(code, 1, 255); err != nil {
			return n.child("exit_codes").blame(err)
		}
	}
	if retry.Regex != "" {
		if s.Retry.Pattern, err = (&patternKeys{retry.Regex, retry.File}).compile(n); err != nil {
			return err
		}
	}
	return n.child("times").blame(within(s.Retry.Times, 0, maxRetries))
}
