// Package parallel spreads independent pieces of work over all cores. The
// pieces do not depend on the number of cores, so neither do the results.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// For calls body(i) for each i below n, in any order, and returns when all are done.
func For(n int, body func(i int)) {
	workers := min(n, runtime.GOMAXPROCS(0))
	if workers <= 1 {
		for i := range n {
			body(i)
		}
		return
	}
	var next atomic.Int64
	// Waiting on pieces, not on workers, spares a short job the wake-up of a thread.
	var pieces sync.WaitGroup
	pieces.Add(n)
	work := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			body(i)
			pieces.Done()
		}
	}
	for range workers - 1 {
		go work()
	}
	work()
	pieces.Wait()
}

// Chunks cuts [0, n) into ranges of the given size and calls body on each, as For does.
func Chunks(n, size int, body func(lo, hi int)) {
	For((n+size-1)/size, func(i int) { body(i*size, min(n, (i+1)*size)) })
}

// A Meter adds up the shares of some work that several goroutines do. The nil one does nothing.
type Meter struct {
	mutex sync.Mutex
	done  float64
	show  func(share float64)
}

// NewMeter returns a meter that tells show the sum, from one goroutine at a time. It is nil if show is.
func NewMeter(show func(share float64)) *Meter {
	if show == nil {
		return nil
	}
	return &Meter{show: show}
}

// Advance adds a share.
func (m *Meter) Advance(share float64) {
	if m == nil {
		return
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.done += share
	m.show(min(m.done, 1))
}
