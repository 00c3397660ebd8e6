package sim

import (
	"testing"

	"github.com/zonewarden/zonewarden/shared/internal/core/model"
)

// The delegation is pruned, but its zone has to stay. Later somebody else deletes the zone.
func TestAPrunedDelegationStaysAwayWithoutItsZone(t *testing.T) {
	simulatePruning(t, func(o *orphanage) {
		o.settle()
		o.onApproval = func() { o.createOthersRecord(model.RecordKey(o.ownZone("b"), "wiki", model.A)) }
		o.prune()
		o.run()
		o.remove(model.ZoneKey(o.ownZone("b")))
		o.restores = o.deleted
		o.restore(o.window, false)
		if o.run(); !o.restores.reported[o.delegationOfB()] {
			o.violate("not restored: nothing was said of %s", o.delegationOfB())
		}
	})
}
