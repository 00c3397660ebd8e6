package sim

import (
	"context"
	"testing"
	"time"

	"github.com/zonewarden/zonewarden/shared/internal/core/engine"
	"github.com/zonewarden/zonewarden/shared/internal/core/model"
)

// A run under the old config stores a new cluster's old name. The next cannot read the cluster,
// so it makes that name. Whether the cluster came before the activation or after, the end is the same.
func TestAnOldNameFromASlowRunStaysOnlyUntilItsReplacementComes(t *testing.T) {
	for _, arrival := range []time.Duration{10 * time.Second, 50 * time.Second} {
		rules := testConfig{placement: placement{cloudflare, azure, cloudflare}, names: true, renamed: true, ttl: 300}
		rules.movedTo = rules.parentZone()
		simulateFleet(t, rules, 1, leave, func(w *world) {
			c, zone := w.clusters[0], rules.movedTo
			old, obstacle := model.RecordKey(zone, "a-api", model.A), model.RecordKey(zone, "a", model.NS)
			w.createOthersRecord(obstacle)
			w.start("slow", func(ctx context.Context, p *process) bool {
				return p.work(ctx, 0, func(run *engine.Run) error {
					p.sleep(time.Minute)
					run.CheckCluster(ctx, c.id())
					return nil
				})
			}, func(bool) {})
			next := rules
			next.renamed = false
			w.after(30*time.Second, func() { w.activate(next, approving) })
			w.after(arrival, func() { w.change(c, arrive(1)) })
			w.run()

			c.lost = true
			w.fire(model.Sweep, 0)
			w.run()
			c.lost = false
			if w.checkOutcome(); w.resources[old] == nil {
				w.violate("%s is missing, and its replacement is blocked", old)
			}

			w.remove(obstacle)
			if w.checkOutcome(); w.resources[old] != nil {
				w.violate("%s outlasts the coming of its replacement", old)
			}
			w.finish()
		})
	}
}

// A new cluster gets its first claims in the team's zone, whose lookup had failed, with the config
// that drops its links elsewhere. That looks like a move, so the links wait for the team's record.
func TestWhatAFailedLookupDelayedReplacesWhatTheNextConfigDrops(t *testing.T) {
	rules := testConfig{placement: placement{gcp, gcp, gcp}, names: true, team: true, ttl: 300}
	simulateFleet(t, rules, 2, leave, func(w *world) {
		first, late := w.clusters[0], w.clusters[1]
		first.network, late.network = 1, 2
		w.deliver(first, w.change(first, arrive(1)))
		w.tickFor(2 * time.Minute)
		old, obstacle := model.LinkKey(rules.namesZone(), rules.network(hub)), model.RecordKey(rules.teamZone(), model.RecordName(late.name), model.A)
		w.createOthersRecord(obstacle)

		// The run reads the cluster, and looks up the zone of the names and then the team's.
		reads := 0
		w.pickFault = func(_ *actor, kind callKind) fault {
			if kind == cloudRead {
				if reads++; reads == 3 {
					return fault{kind: broken}
				}
			}
			return fault{}
		}
		w.change(late, arrive(2))
		w.start("check", func(ctx context.Context, p *process) bool {
			return p.work(ctx, 0, func(run *engine.Run) error {
				run.CheckCluster(ctx, late.id())
				return nil
			})
		}, func(bool) {})
		w.run()
		w.pickFault = nil

		next := rules
		next.unlinked = true
		w.activate(next, approving)
		w.run()
		if w.checkOutcome(); w.resources[old] == nil {
			w.violate("%s is gone, and its replacement is blocked", old)
		}

		w.remove(obstacle)
		if w.checkOutcome(); w.resources[old] != nil {
			w.violate("%s outlasts the coming of its replacement", old)
		}
		w.finish()
	})
}
