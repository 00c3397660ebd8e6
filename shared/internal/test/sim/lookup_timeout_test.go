package sim

import (
	"slices"
	"testing"
	"time"

	"github.com/zonewarden/zonewarden/shared/internal/core/model"
)

// A cluster whose lookup of a zone timed out has no claim there yet. So a shared name goes
// with its last holder, and comes back when the lookup is tried again.
func TestASharedNameReturnsAfterALookupTimedOut(t *testing.T) {
	rules := namesAt(aws)
	rules.names, rules.front = false, true
	simulateFleet(t, rules, 2, leave, func(w *world) {
		www := model.RecordKey(w.sharedZone(), "www", model.A)
		on('a', arrive(1))(w)
		w.tickFor(time.Minute)

		reads := 0
		w.pickFault = func(_ *actor, call callKind) fault {
			// The first read is of the cluster, and the second is the lookup.
			if call == cloudRead {
				if reads++; reads == 2 {
					return fault{pauseBefore, 45 * time.Second}
				}
			}
			return fault{}
		}
		on('b', arrive(2))(w)
		w.run()
		on('a', leave)(w)
		w.run()
		if left := w.resources[www]; left != nil {
			w.violate("%s is still %v", www, left.value.Data)
		}

		w.tickFor(2 * time.Minute)
		if back := w.resources[www]; back == nil || !slices.Equal(back.value.Data, []string{"10.0.0.2"}) {
			w.violate("%s does not lead to b: it is %+v", www, back)
		}
		w.finish()
	})
}
