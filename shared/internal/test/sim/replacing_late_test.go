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
