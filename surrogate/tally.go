package surrogate

import "sync"

// A tally adds up the shares of work that several goroutines do, and tells them to one function in turn.
type tally struct {
	mutex  sync.Mutex
	done   float64
	report func(share float64)
}

func (t *tally) add(share float64) {
	if t.report == nil {
		return
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.done += share
	t.report(min(t.done, 1))
}
