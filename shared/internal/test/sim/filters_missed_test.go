package sim

import (
	"bytes"
	"context"
	"slices"
	"testing"
	"time"

	"github.com/zonewarden/zonewarden/shared/internal/core/engine"
	"github.com/zonewarden/zonewarden/shared/internal/core/ledger"
	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/store"
)

// storeFailingA fails every write of the cluster a's document.
type storeFailingA struct{ remoteStore }

func (s storeFailingA) Put(ctx context.Context, key store.Key, body []byte, version store.Version) (store.Version, error) {
	if key.Partition == "clusters" && bytes.Contains(body, []byte(`"name":"a"`)) {
		return "", errNoReply
	}
	return s.remoteStore.Put(ctx, key, body, version)
}

// fireFailingA runs a tick or a sweep that cannot store the cluster a. In a hurry, a sweep leaves shards.
func (w *world) fireFailingA(schedule model.Schedule, hurry bool) {
	w.start(string(schedule), func(ctx context.Context, p *process) bool {
		writers := engine.Writers{Store: storeFailingA{remoteStore{p}}, Zones: remoteDNS{p}, NewToken: func() string { return p.name }}
		run, err := engine.Begin(ctx, p.view(w.testConfig), writers)
		if err != nil {
			return false
		}
		if hurry {
			run.StopBy(p.Now())
		}
		_, err = run.Handle(ctx, model.Event{Hint: model.Hint{Schedule: schedule}})
		run.Finish(ctx, engine.WaitLimits{})
		return err == nil
	}, func(bool) {})
	w.run()
}

func TestAClusterThatASweepCannotStoreKeepsItsName(t *testing.T) {
	for _, inShards := range []bool{false, true} {
		violation, trace := simulate(t, 0, func(w *world) {
			s := newSchemeWorld(w, scheme{teams: [3]string{"web-1", "web_1", "db"}})
			expectSweep := func(unreserved bool) {
				last, err := ledger.Open(w.store).Sweeps.Last(context.Background())
				if err != nil || last.Data.Generation != s.generation || last.Data.Unreserved != unreserved {
					s.violate("the last sweep is %+v: %v", last, err)
				}
			}
			for _, c := range s.clusters {
				s.comeOrGo(c)
			}
			s.tickFor(time.Minute)
			s.edit(scheme{teams: s.teams, slug: true})
			s.ownChecks = func(_ request, change model.Change) { s.checkEdit(change, s.teams) }

			// The second sweep misses the cluster too.
			for range 2 {
				if s.fireFailingA(model.Sweep, inShards); inShards {
					for range 5 {
						s.fireFailingA(model.Tick, false)
					}
				}
				s.touch(s.clusters[1])
				s.run()
				expectSweep(true)
			}

			s.needsSweep = true
			if s.settle(); !slices.Equal(s.behind("web-1"), []int{0}) {
				s.violate("silent share: the name leads to %v", s.behind("web-1"))
			}
			expectSweep(false)
			s.checkSecondRun()
			s.endAll()
		})
		if violation != "" {
			t.Errorf("in shards: %t: %s\n%s", inShards, violation, shortTrace(trace))
		}
	}
}
