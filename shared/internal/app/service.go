package app

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zonewarden/zonewarden/shared/internal/config"
	"github.com/zonewarden/zonewarden/shared/internal/core/engine"
	"github.com/zonewarden/zonewarden/shared/internal/core/ledger"
	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/core/scheduler"
	"github.com/zonewarden/zonewarden/shared/internal/report/result"
	"github.com/zonewarden/zonewarden/shared/internal/store"
)

// Service runs whichever config is the ledger's active one, so that rules
// change without a restart. It is safe for concurrent use.
type Service struct {
	// Observe, if set before the first call, receives the metrics of each call.
	Observe func(Metrics)

	store store.Store
	log   *slog.Logger
	// local is the config file. The relative paths of every config start at its folder, so that
	// they mean the same after a rollback.
	local *config.Config

	mu  sync.Mutex
	app *App
	// stored is app's config in the form that the ledger stores.
	stored []byte

	sweeps sharedSweeps
}

// NewService does no I/O. local may be nil.
func NewService(s store.Store, local *config.Config, log *slog.Logger) *Service {
	return &Service{store: s, local: local, log: log, sweeps: sharedSweeps{turn: make(chan struct{}, 1)}}
}

// Active returns an App for the ledger's active config. It returns the same App until that config
// changes.
func (s *Service) Active(ctx context.Context) (*App, error) { return s.active(ctx, s.store) }

func (s *Service) active(ctx context.Context, from store.Store) (*App, error) {
	root, err := ledger.Open(from).Root.Get(ctx)
	if err != nil {
		return nil, err
	}
	if !root.Exists() {
		return nil, engine.ErrEmptyLedger
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.app != nil && bytes.Equal(s.stored, root.Data.Config) {
		return s.app, nil
	}
	cfg, err := config.FromCanonical(root.Data.Config)
	if err != nil {
		return nil, fmt.Errorf("this release cannot run the ledger's active config: %w", err)
	}
	if s.local != nil && bytes.Equal(s.local.Canonical(), cfg.Canonical()) {
		cfg = s.local
	} else if s.local != nil {
		cfg = cfg.InFolder(s.local.Folder)
	}
	s.app, s.stored = New(cfg, s.store, s.log), root.Data.Config
	return s.app, nil
}

// Handle processes one delivery: its events, and the error for any that were malformed. It always
// returns a result, even after a panic.
func (s *Service) Handle(ctx context.Context, events []model.Event, malformed error) result.Result {
	if malformed == nil && onlySweeps(events) {
		return s.sweeps.share(ctx, len(events), func(ctx context.Context) result.Result { return s.measured(ctx, events, nil) })
	}
	return s.measured(ctx, events, malformed)
}

func (s *Service) measured(ctx context.Context, events []model.Event, malformed error) result.Result {
	m := &meter{start: time.Now()}
	for _, event := range events {
		m.arrived(event)
	}
	r := s.handle(prioritised(ctx, events), events, malformed, m)
	s.publish(ctx, m, r, len(events))
	return r
}

func (s *Service) handle(ctx context.Context, events []model.Event, malformed error, m *meter) (r result.Result) {
	var tally result.Tally
	tally.Reject(malformed)
	if malformed != nil {
		s.log.ErrorContext(ctx, "rejected", "cause", malformed.Error())
	}
	if len(events) == 0 {
		return result.Of(engine.Report{}, tally)
	}
	defer func() {
		if cause := recover(); cause != nil {
			stack := debug.Stack()
			if inTask, ok := cause.(*scheduler.Panic); ok {
				cause, stack = inTask.Cause, inTask.Stack
			}
			s.log.ErrorContext(ctx, "panic", "cause", fmt.Sprint(cause), "stack", string(stack))
			r = result.NotStarted(fmt.Errorf("internal error: %v", cause), tally)
		}
	}()

	run, err := s.begin(ctx)
	if err != nil {
		s.log.ErrorContext(ctx, "not started", "cause", err.Error())
		return result.NotStarted(err, tally)
	}
	for _, event := range events {
		event.ID = cmp.Or(event.ID, string(event.Hint.Schedule))
		run.Submit(ctx, event, func(relevant bool, err error) {
			if tally.Count(relevant, err); relevant {
				m.handled(event)
			}
		})
	}
	report := run.Finish(ctx, waitLimits(ctx))
	return result.Of(report, tally)
}

// waitLimits allows time for an Azure link or a Route 53 change to finish if the deadline is far
// off. Otherwise it fits within 30 seconds, the shortest timeout of any platform. It never waits
// for a lease: the lease holder does that zone's work.
func waitLimits(ctx context.Context) engine.WaitLimits {
	if deadline, limited := ctx.Deadline(); limited && time.Until(deadline) > 90*time.Second {
		return engine.WaitLimits{Operations: time.Minute}
	}
	return engine.WaitLimits{Operations: 10 * time.Second}
}

// Run handles a tick or a sweep.
func (s *Service) Run(ctx context.Context, schedule model.Schedule) result.Result {
	event := model.Event{Type: "zonewarden." + string(schedule), Hint: model.Hint{Schedule: schedule}}
	return s.Handle(ctx, []model.Event{event}, nil)
}

// begin starts a run on the active config. It reads the ledger's root document once, though both it
// and the engine need it: most runs are idle ticks, and that read is a third of their cost.
func (s *Service) begin(ctx context.Context) (*engine.Run, error) {
	once := &cachedRootStore{Store: s.store}
	active, err := s.active(ctx, once)
	if err != nil {
		return nil, err
	}
	app := *active
	app.Store = once
	run, err := app.Begin(ctx)
	if err != nil {
		return nil, err
	}
	hooks := hooksOf(ctx)
	run.OnWait(hooks.wait)
	run.OnBacklog(hooks.backlog)
	return run, nil
}

// cachedRootStore answers the second Get with the result of the first, if the key is the same.
type cachedRootStore struct {
	store.Store
	gets  atomic.Int64
	first store.Document
}

// Deferred implements store.Deferrer. The run is the only user of e from here on.
func (e *cachedRootStore) Deferred() (view store.Store, sync func() error) {
	e.Store, sync = store.Deferred(e.Store)
	return e, sync
}

// Unwrap implements store.Wrapper.
func (e *cachedRootStore) Unwrap() store.Store { return e.Store }

func (e *cachedRootStore) Get(ctx context.Context, key store.Key) (doc store.Document, err error) {
	switch n := e.gets.Add(1); {
	case n == 1:
		e.first, err = e.Store.Get(ctx, key)
		return e.first, err
	case n == 2 && key == e.first.Key:
		return e.first, nil
	}
	return e.Store.Get(ctx, key)
}
