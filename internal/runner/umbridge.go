package runner

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"example.com/sonde/internal/umbridge"
)

// serverPatience is how long a server may be away, or take to describe its model, before the study stops.
const serverPatience = 2 * time.Minute

// UMBridge sends each job's Request, a list of values, to a server, and keeps the reply as
// the job's standard output. The protocol cannot find a request again, so one that is
// under way when the driver dies is Lost.
type UMBridge struct {
	watcher
	Config
	client    umbridge.Client
	connected bool
	// away says that the last request found no server, and noted that the user knows.
	away  atomic.Bool
	noted bool
}

// NewUMBridge returns a runner for a client's server.
func NewUMBridge(config Config, client umbridge.Client) *UMBridge {
	adopt := func(key string) (Report, error) { return folderOf(config.Root, key).inspect() }
	return &UMBridge{watcher: newWatcher(adopt), Config: config, client: client}
}

func (u *UMBridge) blame(err error) error {
	err = fmt.Errorf("the UM-Bridge server at %s: %w", u.client.URL.Redacted(), err)
	if errors.Is(err, umbridge.ErrMismatch) {
		return SettingError{err}
	}
	return err
}

// Submit implements Runner.
func (u *UMBridge) Submit(ctx context.Context, jobs []Job) error {
	if !u.connected {
		limited, release := context.WithTimeout(ctx, serverPatience)
		defer release()
		if err := u.client.Connect(limited); err != nil {
			return u.blame(err)
		}
		u.connected = true
	}
	for _, job := range jobs {
		folder := folderOf(u.Root, job.Key)
		if err := folder.create(job); err != nil {
			return err
		}
		u.follow(job.Key, func(ctx context.Context) (Report, error) {
			reply, end, err := u.evaluate(ctx, job)
			if err == nil {
				err = os.WriteFile(folder.path(StdoutFile), reply, 0o666)
			}
			if err != nil {
				return Report{}, err
			}
			return end.report(), folder.record(end)
		})
	}
	return nil
}

// evaluate tries again for as long as the server is away or busy.
func (u *UMBridge) evaluate(ctx context.Context, job Job) ([]byte, outcome, error) {
	start := time.Now()
	for {
		limited, release := within(ctx, time.Now(), u.Timeout)
		reply, err := u.client.Evaluate(limited, job.Request)
		late := limited.Err() != nil
		release()
		refusal, answered := errors.AsType[*umbridge.Error](err)
		dialling, _ := errors.AsType[*net.OpError](err)
		away := dialling != nil && dialling.Op == "dial" ||
			answered && slices.Contains([]int{http.StatusServiceUnavailable, http.StatusTooManyRequests}, refusal.Status)
		u.away.Store(away)
		switch {
		case err == nil:
			return reply, succeeded, nil
		case ctx.Err() != nil:
			return nil, interrupted, nil
		case away && time.Since(start) < serverPatience:
			pause(ctx, 50*time.Millisecond+time.Since(start)/4)
		case away:
			return nil, "", u.blame(err)
		case late:
			return nil, timedOut(u.Timeout), nil
		case errors.Is(err, umbridge.ErrTooLong):
			return nil, excess(err.Error()), nil
		case !answered:
			return nil, lost(fmt.Sprintf("the connection to the server broke: %v", err)), nil
		case refusal.Status == http.StatusBadGateway || refusal.Status == http.StatusGatewayTimeout:
			return reply, lost(err.Error()), nil
		case refusal.Status == http.StatusInternalServerError || refusal.Status == http.StatusOK || refusal.Type == "InvalidInput":
			return reply, failed(err.Error()), nil
		default:
			// Any other input would be refused too.
			return nil, "", u.blame(err)
		}
	}
}

// Poll implements Runner.
func (u *UMBridge) Poll(ctx context.Context, keys []string) ([]Report, error) {
	away := u.away.Load()
	if away && !u.noted {
		u.Note(fmt.Sprintf("the UM-Bridge server at %s is away; Sonde keeps trying for %v", u.client.URL.Redacted(), serverPatience))
	}
	u.noted = away
	return u.watcher.Poll(ctx, keys)
}
