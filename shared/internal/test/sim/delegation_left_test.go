package sim

import (
	"maps"
	"testing"
	"time"

	"github.com/zonewarden/zonewarden/shared/internal/core/model"
)

var delegatedFromGCP = testConfig{placement: placement{home: aws, child: aws, parent: gcp}, own: true, delegate: true, ttl: 300}

// leaveDelegationBehind drops delegateFrom under observe, manages the zone again, and lets its cluster go.
func leaveDelegationBehind(w *world) {
	rules := w.testConfig
	for _, edit := range []func(){
		func() { rules.observe = true }, func() { rules.delegate = false }, func() { rules.observe = false },
	} {
		edit()
		switchTo(rules)(w)
		w.run()
		w.tickFor(time.Minute)
	}
	on('a', leave)(w)
	w.settle()
	if w.zone(w.ownZone("a")) == nil || w.resources[model.RecordKey(w.parentZone(), "a", model.NS)] == nil {
		w.violate("the zone or its delegation has gone")
	}
}

func TestAZoneThatWaitsForADelegationThatWasLeftCostsNoWrites(t *testing.T) {
	for _, safety := range []bool{false, true} {
		rules := delegatedFromGCP
		rules.safety = safety
		simulateFleet(t, rules, 1, arrive(1), func(w *world) {
			leaveDelegationBehind(w)
			stored := maps.Clone(w.storeWrites)
			if w.tickFor(20 * time.Minute); !maps.Equal(stored, w.storeWrites) {
				w.violate("ticks took the ledger's count from %v to %v", stored, w.storeWrites)
			}
			w.checkSecondRun()
			w.finish()
		})
	}
}

// The sweep that finds the delegation gone dies after each of its writes in turn, and ticks do the rest.
func TestAZoneFollowsADelegationThatWasLeftDespiteACrash(t *testing.T) {
	for n, crashed := 1, true; crashed && !t.Failed(); n++ {
		simulateFleet(t, delegatedFromGCP, 1, arrive(1), func(w *world) {
			leaveDelegationBehind(w)
			w.othersCleanUp()
			writes := 0
			w.pickFault = func(_ *actor, call callKind) fault {
				if anyWrite(call) {
					if writes++; writes == n {
						return fault{kind: crashAfter}
					}
				}
				return fault{}
			}
			w.fire(model.Sweep, 0)
			w.run()
			crashed, w.needsSweep = writes >= n, false
			if w.settle(); w.zone(w.ownZone("a")) != nil {
				w.violate("the zone outlasts its delegation, after a crash at write %d", n)
			}
			w.finish()
		})
	}
}
