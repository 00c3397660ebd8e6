package sim

import (
	"fmt"
	"testing"
	"time"

	"github.com/zonewarden/zonewarden/shared/internal/core/model"
)

// loss is a world with one cluster, which has a name in a shared zone and a delegated zone that may be purged.
type loss struct {
	*world
	// start is that of the window.
	start time.Time
	// name is in the shared zone, and api is in the cluster's own.
	name, api, delegation model.Key
}

// simulateLoss puts the cluster's own zone at child. The window opens once the cluster has its DNS.
func simulateLoss(t *testing.T, child model.Provider, address int, script func(loss)) {
	t.Helper()
	violation, trace := simulate(t, 0, func(w *world) {
		w.restores = newRestoreChecker()
		w.setUp(testConfig{placement: placement{rfc2136, child, gcp}, ttl: 300, names: true, own: true, delegate: true, purge: true}, 1)
		w.inTurn(on('a', arrive(address)))
		w.settle()
		w.openWindow()
		script(loss{
			world: w, start: justNow(), name: w.wants(w.clusters[0])[0].key,
			api: model.RecordKey(w.ownZone("a"), "api", model.A), delegation: model.RecordKey(w.parentZone(), "a", model.NS),
		})
	})
	if violation != "" {
		t.Fatalf("scenario at %s: %s\n%s", child, violation, shortTrace(trace))
	}
}

// justNow is early enough for a process whose clock is behind.
func justNow() time.Time { return time.Now().Add(-30 * time.Second) }

// become changes the cluster, and lets everything follow.
func (l loss) become(edit func(*cluster)) {
	on('a', edit)(l.world)
	l.run()
	l.needsSweep = true
	l.settle()
}

func (l loss) restoreNow() {
	l.restore(l.start, false)
	l.run()
}

// expectRestored restores, and compares DNS with what was lost. A repeat must write nothing.
func (l loss) expectRestored() {
	l.restoreNow()
	if l.checkRestored() == 0 {
		l.violate("nothing was lost, so nothing is proved")
	}
	l.checkRestoresAreInHistory()
	l.expectNoWrites("in a repeated restore", func(*world) { l.restoreNow() })
}

// take has somebody else write a record set after the loss.
func (l loss) take(key model.Key, value model.Value) {
	l.createAsOther(key, value)
	l.restores.byOthers[key], l.restores.lastByUs[key] = true, false
}

func othersSet(t model.RecordType) model.Value {
	return model.Value{TTL: 77, Data: []string{othersValue(t)}}
}

// faultAt injects one fault, at the call of that kind with this number. It says whether that call came.
func (l loss) faultAt(kind callKind, number int, f fault) (came func() bool) {
	calls := 0
	l.pickFault = func(_ *actor, call callKind) fault {
		if call == kind {
			if calls++; calls == number {
				return f
			}
		}
		return fault{}
	}
	return func() bool { return calls >= number }
}

func TestAPurgeIsUndoneWhicheverStoreWriteFails(t *testing.T) {
	t.Parallel()
	for number, more := 1, true; more; number++ {
		simulateLoss(t, gcp, 1, func(l loss) {
			mail := model.RecordKey(l.api.Zone, "mail", "MX")
			l.createAsOther(mail, othersSet(model.TXT))
			l.resources[mail].native = []model.Native{{Value: othersSet(model.TXT), Form: "10 mx.example."}}
			came := l.faultAt(storeWrite, number, fault{kind: broken})
			l.become(leave)
			more = came()
			l.expectRestored()
		})
	}
}

func TestAPurgeCopiesExactlyWhatItDeletes(t *testing.T) {
	simulateLoss(t, gcp, 1, func(l loss) {
		// Just before each of the first writes, somebody replaces their record with another.
		wiki := func(n int) model.Key {
			return model.RecordKey(l.api.Zone, model.RecordName(fmt.Sprint("wiki", n)), model.TXT)
		}
		l.createOthersRecord(wiki(0))
		writes := 0
		l.pickFault = func(_ *actor, call callKind) fault {
			if call == cloudWrite && writes < 6 && l.zone(l.api.Zone) != nil {
				l.remove(wiki(writes))
				writes++
				l.createOthersRecord(wiki(writes))
			}
			return fault{}
		}
		on('a', leave)(l.world)
		l.tickFor(5 * time.Minute)
		l.settle()
		l.expectRestored()
	})
}

// The link comes just before each write in turn, or while that write is on its way.
func TestALinkThatComesDuringAPurgeIsRestoredIfItWasRead(t *testing.T) {
	for _, home := range []model.Provider{aws, gcp} {
		for _, onItsWay := range []bool{false, true} {
			lostUnseen := false
			for number, more := 1, true; more; number++ {
				violation, trace := simulate(t, 0, func(w *world) {
					w.restores = newRestoreChecker()
					w.setUp(testConfig{placement: placement{home, home, home}, ttl: 300, team: true, purge: true}, 1)
					w.inTurn(on('a', arrive(1)))
					w.settle()
					w.openWindow()
					l, writes := loss{world: w, start: justNow()}, 0
					link := model.LinkKey(w.teamZone(), w.network(othersNetwork))
					addLink := func() { w.createAsOtherIfAbsent(link, model.Value{}) }
					var landsAt time.Time
					w.pickFault = func(_ *actor, call callKind) fault {
						if call != cloudWrite {
							return fault{}
						}
						switch writes++; {
						case writes == number && onItsWay:
							w.after(time.Second, addLink)
							landsAt = time.Now().Add(2 * time.Second)
							return fault{appliesLate, 2 * time.Second}
						case time.Now().Before(landsAt):
							return fault{pauseBefore, 3 * time.Second} // so that no second try overtakes it
						case writes == number:
							addLink()
						}
						return fault{}
					}
					// At Cloud DNS, the zone goes in a later run than its contents.
					w.after(30*time.Minute, func() { w.fire(model.Sweep, 0) })
					l.become(leave)
					more, w.pickFault = writes > number, nil
					l.expectRestored()
					lostUnseen = lostUnseen || w.restores.unseen[link]
				})
				if violation != "" {
					t.Fatalf("a link at write %d at %s, on its way %t: %s\n%s", number, home, onItsWay, violation, shortTrace(trace))
				}
			}
			if lostUnseen != onItsWay {
				t.Errorf("at %s, with the write on its way %t: a link went with no copy: %t", home, onItsWay, lostUnseen)
			}
		}
	}
}

func TestARestoreIsFinishedAfterAFaultAtEachWrite(t *testing.T) {
	t.Parallel()
	for _, f := range []fault{{kind: crashAfter}, {appliesLate, time.Minute}} {
		for number, more := 1, true; more; number++ {
			simulateLoss(t, aws, 1, func(l loss) {
				l.become(leave)
				came := l.faultAt(cloudWrite, number, f)
				l.restoreNow()
				more = came()
				l.settle()
				l.expectRestored()
			})
		}
	}
}

func TestARestoreOnASlowStoreWritesWithinItsLease(t *testing.T) {
	simulateLoss(t, gcp, 1, func(l loss) {
		for n := range 40 {
			l.createOthersRecord(model.RecordKey(l.api.Zone, model.RecordName(fmt.Sprint("wiki", n)), model.TXT))
		}
		l.become(leave)
		l.pickFault = func(_ *actor, call callKind) fault {
			if call == storeWrite {
				return fault{pauseBefore, time.Second}
			}
			return fault{}
		}
		l.expectRestored()
	})
}

func TestARestoreBesideALateDeletionSaysSo(t *testing.T) {
	// The name is still there at the first time. By the second, its deletion has been repeated.
	for _, at := range []time.Duration{20 * time.Second, 150 * time.Second} {
		simulateLoss(t, gcp, 1, func(l loss) {
			began := time.Now()
			l.pickFault = func(_ *actor, call callKind) fault {
				if call == cloudWrite && time.Since(began) < 30*time.Second {
					return fault{appliesLate, 4 * time.Minute}
				}
				return fault{}
			}
			on('a', leave)(l.world)
			l.after(at, func() { l.restore(l.start, false) })
			l.tickFor(10 * time.Minute)
			if l.resources[l.name] == nil && !l.restores.reported[l.name] {
				l.violate("a restore called %s back, and it is not", l.name)
			}
			l.settle()
			l.expectRestored()
		})
	}
}

func TestARestoreAndAClusterThatReturnsMakeOneZone(t *testing.T) {
	simulateLoss(t, aws, 1, func(l loss) {
		l.become(leave)
		l.pickFault = func(_ *actor, call callKind) fault {
			if call == cloudWrite && !l.clusters[0].alive {
				return fault{appliesLate, 3 * time.Minute}
			}
			return fault{}
		}
		l.restore(l.start, false)
		l.after(time.Minute, func() { on('a', arrive(2))(l.world) })
		l.tickFor(5 * time.Minute)
		l.settle()
		l.checkClustersReturn(l.testConfig)
	})
}

func TestARestoreLeavesWhatOthersHaveMadeSince(t *testing.T) {
	for _, other := range []func(loss) model.Key{
		func(l loss) model.Key { return l.name },
		func(l loss) model.Key { return model.RecordKey(l.name.Zone, "a", model.NS) },
		func(l loss) model.Key { return model.RecordKey(l.delegation.Zone, "wiki.a", model.A) },
	} {
		simulateLoss(t, gcp, 1, func(l loss) {
			l.become(leave)
			l.take(other(l), othersSet(other(l).Type))
			l.step++
			l.expectRestored()
		})
	}
}

func TestARestoreLeavesAZoneThatTookAnothersPlace(t *testing.T) {
	simulateLoss(t, gcp, 1, func(l loss) {
		l.become(leave)
		l.createAsOther(model.ZoneKey(l.api.Zone), model.Value{Domain: "unrelated.example", Visibility: model.Public})
		l.restoreNow()
		for _, key := range []model.Key{l.api, l.delegation} {
			if l.resources[key] != nil {
				l.violate("restored for somebody else's zone: %s", key)
			}
		}
	})
}

func TestARestoreKeepsToItsWindowAndToTheRules(t *testing.T) {
	simulateLoss(t, gcp, 1, func(l loss) {
		l.become(arrive(2))
		l.expectNoWrites("against a rule", func(*world) { l.restoreNow() })
		l.tickFor(time.Minute)
		l.start = justNow()
		l.openWindow()
		l.become(leave)
		l.expectRestored()
	})
}

func TestAClusterThatReturnsAdoptsOnlyWhatWasRestoredForIt(t *testing.T) {
	// Its own names, as the restore left them.
	simulateLoss(t, gcp, 1, func(l loss) {
		l.become(leave)
		l.expectRestored()
		l.checkClustersReturn(l.testConfig)
	})
	// Not a name that somebody has changed since.
	simulateLoss(t, gcp, 1, func(l loss) {
		l.become(leave)
		l.expectRestored()
		l.take(l.name, othersSet(model.A))
		l.become(arrive(2))
	})
	// Not a name that went with the cluster again, and that somebody then made alike.
	simulateLoss(t, gcp, 1, func(l loss) {
		value := l.resources[l.name].value
		l.become(leave)
		l.expectRestored()
		l.become(arrive(1))
		l.become(leave)
		l.take(l.name, value)
		l.become(arrive(2))
	})
	// Not somebody else's record that a purge took.
	simulateLoss(t, gcp, 0, func(l loss) {
		l.createOthersRecord(l.api)
		l.become(leave)
		l.expectRestored()
		l.become(arrive(2))
	})
}
