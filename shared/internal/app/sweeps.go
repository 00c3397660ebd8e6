package app

import (
	"context"
	"slices"
	"sync"

	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/report/result"
)

// sharedSweeps answers with one sweep all the requests that arrive while another is at work. A
// request never gets the result of a sweep that began before it arrived.
type sharedSweeps struct {
	// turn is held by a sweep until it ends or has to wait. So one that hangs delays no other.
	turn chan struct{}

	mu sync.Mutex
	// next is the sweep that is waiting for its turn, if one is.
	next *sharedSweep
}

type sharedSweep struct {
	ended  chan struct{}
	result result.Result
}

func onlySweeps(events []model.Event) bool {
	return len(events) > 0 && !slices.ContainsFunc(events, func(e model.Event) bool { return e.Hint.Schedule != model.Sweep })
}

// share answers a delivery that has a number of sweep events. It calls sweep unless it can join another's.
func (s *sharedSweeps) share(ctx context.Context, events int, sweep func(context.Context) result.Result) result.Result {
	s.mu.Lock()
	if next := s.next; next != nil {
		s.mu.Unlock()
		return next.await(ctx, events)
	}
	own := &sharedSweep{ended: make(chan struct{})}
	s.next = own
	s.mu.Unlock()
	defer close(own.ended)

	release := func() {}
	select {
	case s.turn <- struct{}{}:
		release = sync.OnceFunc(func() { <-s.turn })
	case <-ctx.Done(): // The sweep fails at once.
	}
	defer release()
	s.mu.Lock()
	s.next = nil
	s.mu.Unlock()
	own.result = sweep(OnWait(ctx, func() { release(); hooksOf(ctx).wait() }))
	return own.result
}

func (s *sharedSweep) await(ctx context.Context, events int) result.Result {
	hooks := hooksOf(ctx)
	hooks.wait()
	hooks.join()
	select {
	case <-s.ended:
	case <-ctx.Done():
		return result.NotStarted(ctx.Err(), result.Tally{})
	}
	// Only the delivery that ran the sweep sends ticks for its shards.
	r := s.result
	r.SweepPieces = 0
	r.Events.Handled, r.Events.Failed = min(r.Events.Handled, 1)*events, min(r.Events.Failed, 1)*events
	return r
}
