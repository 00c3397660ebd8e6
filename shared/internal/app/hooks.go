package app

import "context"

// runHooks tell whoever asked for a run how it is going. They travel in its context.
type runHooks struct {
	wait, join func()
	backlog    func(working bool)
}

type hooksKey struct{}

// hooksOf gives a context's hooks. Those that were not set do nothing.
func hooksOf(ctx context.Context) runHooks {
	if hooks, ok := ctx.Value(hooksKey{}).(runHooks); ok {
		return hooks
	}
	return runHooks{wait: func() {}, join: func() {}, backlog: func(bool) {}}
}

func withHook(ctx context.Context, set func(*runHooks)) context.Context {
	hooks := hooksOf(ctx)
	set(&hooks)
	return context.WithValue(ctx, hooksKey{}, hooks)
}

// OnWait returns a context that makes a run call notify whenever it has to wait for something
// external, such as a zone that is slow to answer.
func OnWait(ctx context.Context, notify func()) context.Context {
	return withHook(ctx, func(h *runHooks) { h.wait = notify })
}

// OnBacklog returns a context that makes a run call tell, as engine.Run.OnBacklog does.
func OnBacklog(ctx context.Context, tell func(working bool)) context.Context {
	return withHook(ctx, func(h *runHooks) { h.backlog = tell })
}

// OnJoin returns a context that makes a request for a sweep call notify if it joins another's, and so costs nothing more.
func OnJoin(ctx context.Context, notify func()) context.Context {
	return withHook(ctx, func(h *runHooks) { h.join = notify })
}
