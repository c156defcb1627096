package table

import (
	"context"
	"runtime"
	"sync"

	"golang.org/x/sys/cpu"
)

// inOrder passes pieces of work through three stages. take fills a piece, one at a time,
// and says whether more may follow. work runs side by side. use gets the pieces
// in the order that they were taken, on the caller's goroutine. Pieces are used again.
func inOrder[T any](ctx context.Context, take func(*T) (more bool), work func(*T), use func(*T) error) error {
	type slot struct {
		piece  T
		worked chan struct{}
		_      cpu.CacheLinePad
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	workers := min(runtime.GOMAXPROCS(0), 16)
	free, queue := make(chan *slot, 2*workers+2), make(chan *slot, 2*workers+2)
	for range cap(free) {
		free <- &slot{worked: make(chan struct{}, 1)}
	}
	var turn sync.Mutex
	more := true
	next := func() *slot {
		turn.Lock()
		defer turn.Unlock()
		if !more || ctx.Err() != nil {
			return nil
		}
		select {
		case s := <-free:
			more = take(&s.piece)
			if queue <- s; !more {
				close(queue)
			}
			return s
		case <-ctx.Done():
			return nil
		}
	}
	for range workers {
		// Whoever has taken a piece works on it, while it is in that core's cache.
		go func() {
			for s := next(); s != nil; s = next() {
				work(&s.piece)
				s.worked <- struct{}{}
				runtime.Gosched() // for the same reason, it is used on this core
			}
		}()
	}
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case s := <-queue:
			if s == nil {
				return nil
			}
			<-s.worked
			if err := use(&s.piece); err != nil {
				return err
			}
			free <- s
		}
	}
}
