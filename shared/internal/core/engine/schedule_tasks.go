package engine

import (
	"strings"

	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/core/scheduler"
)

// tasks runs a run's work one piece at a time, and switches to another only while
// a call is slow. It also tracks which event the current task is for.
type tasks struct {
	*scheduler.Scheduler
	// event is the id of the event that led to the current task, if one did.
	event string
	// checksDrift says that the current task is in a sweep's drift check. That changes nothing
	// which a report reads, except by enqueueing, and that drops the cached ledger itself.
	checksDrift bool
	// onWait is told when the run has to wait for something outside.
	onWait func()
	// onBacklog is as in Run.OnBacklog.
	onBacklog func(working bool)
}

func newTasks(s *session) *tasks {
	t := &tasks{onWait: func() {}, onBacklog: func(bool) {}}
	t.Scheduler = scheduler.New(scheduler.Options{
		Clock: s.Clock, Runner: s.Runner, InFlight: s.InFlight,
		OnSlow: func() {
			s.hadSlowCall = true
			t.onWait()
			t.onBacklog(false)
		},
		OnPause: func() (onResume func()) {
			event, checksDrift := t.event, t.checksDrift
			t.event, t.checksDrift = "", false
			return func() {
				t.event, t.checksDrift = event, checksDrift
				if keep := checksDrift && s.slotsChecked > driftPageSize; s.hadSlowCall && !keep {
					// The task may write after another has cached the ledger.
					s.dropCachedLedger()
				}
			}
		},
	})
	return t
}

// add queues work on behalf of the current event, if there is one.
func (t *tasks) add(task scheduler.Task, work func()) {
	event := t.event
	t.Add(task, func() {
		t.event, t.checksDrift = event, false
		work()
		t.event, t.checksDrift = "", false
	})
}

func clusterTask(id model.ClusterID) scheduler.Task {
	return scheduler.Task{Key: "cluster " + string(id), Group: "clusters " + scopeOf(string(id))}
}

func zoneTask(zone model.ZoneID) scheduler.Task {
	path := strings.TrimSuffix(string(zone), "/"+string(model.Private))
	return scheduler.Task{Key: "zone " + string(zone), Group: "zones " + scopeOf(path)}
}

// scopeOf gives the start of an id, which names the service that answers for it:
// a subscription, a project, an account's region or a server.
func scopeOf(id string) string {
	parts := strings.SplitN(strings.TrimPrefix(model.ClusterID(id).Group(), "/"), "/", 3)
	if len(parts) == 1 || strings.Contains(parts[0], ":") {
		return parts[0]
	}
	return parts[0] + "/" + parts[1]
}
