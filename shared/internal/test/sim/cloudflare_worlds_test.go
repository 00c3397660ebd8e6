package sim

import (
	"slices"
	"testing"
	"time"

	"github.com/zonewarden/zonewarden/shared/internal/core/model"
)

func TestCloudflareWorlds(t *testing.T) {
	t.Parallel()
	for _, kind := range []struct {
		name   string
		every  uint64
		script func(*world)
	}{
		{"random", 4, func(w *world) { w.racing = true; randomWorld(w) }},
		{"mistakes", 40, worldWithMistakes},
		{"restores", 40, func(w *world) { worldWithRestores(w) }},
		{"published", 40, func(w *world) { newPublishingWorld(w, func(*publishingWorld) { w.parent = cloudflare }).runRandomly() }},
		{"cleanups", 40, func(w *world) {
			apps := newAppWorld(w)
			apps.zone.id = zoneID(cloudflare, "corp", model.Public)
			worldWithCleanups(apps)
		}},
	} {
		t.Run(kind.name, func(t *testing.T) {
			runWorlds(t, kind.every, func(w *world) { w.usesCloudflare = true; kind.script(w) })
		})
	}
}

func namesOnCloudflare() testConfig {
	return testConfig{placement: placement{cloudflare, aws, cloudflare}, names: true, ttl: 300}
}

// delayNextWrite makes the next write to DNS take effect only after later ones have.
func (w *world) delayNextWrite() {
	w.pickFault = func(_ *actor, call callKind) fault {
		if !dnsWrite(call) {
			return fault{}
		}
		w.pickFault = nil
		return fault{appliesLate, 4 * time.Minute}
	}
}

// Elsewhere, the late write would be stale.
func TestOnCloudflareALateWriteUndoesNothingThatIsReady(t *testing.T) {
	for _, test := range []struct{ start, late func(*cluster) }{{arrive(1), arrive(2)}, {arrive(1), leave}, {leave, arrive(2)}} {
		simulateFleet(t, namesOnCloudflare(), 1, test.start, func(w *world) {
			w.delayNextWrite()
			w.after(time.Second, func() { on('a', test.late)(w) })
			w.after(time.Minute, func() { on('a', arrive(3))(w) })
			w.tickFor(8 * time.Minute)
			w.finish()
		})
	}
}

func TestOnCloudflareANameThatAlsoLeadsElsewhereIsNotReady(t *testing.T) {
	simulateFleet(t, namesOnCloudflare(), 1, arrive(1), func(w *world) {
		c := w.clusters[0]
		key := w.wants(c)[0].key
		w.addOthersValue()
		if w.settle(); callsReady(w.statusOf(c), key) {
			w.violate("status calls %s ready, beside somebody else's value", key)
		}
		w.inTurn(on('a', arrive(2)), on('a', leave))
		if left := w.resources[key]; left == nil || !slices.Equal(left.value.Data, []string{othersValue(key.Type)}) {
			w.violate("somebody else's value was not all that stayed at %s", key)
		}
		w.finish()
	})
}

// Somebody else's value would stay when ours went, so the CNAME could never be made.
func TestOnCloudflareSomebodyElsesValueBlocksAChangeOfType(t *testing.T) {
	simulateFleet(t, namesOnCloudflare(), 1, arrive(1), func(w *world) {
		w.addOthersValue()
		w.expectNoWrites("with nothing to take the name's place", on('a', func(c *cluster) { c.form = hostName }))
		w.finish()
	})
}

func TestOnCloudflareAnUpdateToSomebodyElsesValueWaitsUntilThatGoes(t *testing.T) {
	simulateFleet(t, namesOnCloudflare(), 1, arrive(1), func(w *world) {
		c := w.clusters[0]
		moved := *c
		moved.address = 2
		next := w.wants(&moved)[0]
		w.noteTouched(next.key)
		w.resources[next.key].others = []string{next.data}
		w.expectNoWrites("with a value that somebody else's record has", on('a', arrive(2)))
		if w.checkOutcome(); callsReady(w.statusOf(c), next.key) {
			w.violate("status calls %s ready, with its old value", next.key)
		}
		w.resources[next.key].others = nil
		if w.checkOutcome(); !callsReady(w.statusOf(c), next.key) {
			w.violate("%s is not ready, with nothing in its way", next.key)
		}
		w.finish()
	})
}

func TestOnCloudflareAHandoverToSomebodyElsesValueLeavesNoOldAddress(t *testing.T) {
	rules := namesOnCloudflare()
	rules.names, rules.front = false, true
	simulateFleet(t, rules, 2, leave, func(w *world) {
		w.inTurn(on('a', arrive(1)))
		key := w.wants(w.clusters[0])[0].key
		w.noteTouched(key)
		w.resources[key].others = []string{"10.0.0.2"}
		w.inTurn(on('b', arrive(2)), on('a', leave))
		if w.checkOutcome(); !slices.Equal(w.resources[key].value.Data, []string{"10.0.0.2"}) {
			w.violate("%s still leads to a cluster that is gone", key)
		}
		w.finish()
	})
}

func TestOnCloudflareARenameWaitsWhileTheNewNameAlsoLeadsElsewhere(t *testing.T) {
	simulateFleet(t, namesOnCloudflare(), 1, arrive(1), func(w *world) {
		c, renamed := w.clusters[0], w.testConfig
		renamed.renamed = true
		old, next := w.wants(c)[0].key, renamed.wants(c)[0].key
		// The run that makes the new name dies, so the next one finds the other value there too.
		w.pickFault = func(_ *actor, call callKind) fault {
			if !dnsWrite(call) {
				return fault{}
			}
			w.pickFault = nil
			w.after(time.Second, func() {
				w.noteTouched(next)
				w.resources[next].others = []string{othersValue(next.Type)}
			})
			return fault{kind: crashAfter}
		}
		switchTo(renamed)(w)
		w.tickFor(2 * time.Minute)
		if w.checkOutcome(); w.resources[old] == nil {
			w.violate("%s has gone, and its replacement is not ready", old)
		}
		w.resources[next].others = nil
		if w.checkOutcome(); w.resources[old] != nil {
			w.violate("%s outlasts the coming of its replacement", old)
		}
		w.finish()
	})
}
