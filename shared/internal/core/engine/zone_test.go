package engine

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/zonewarden/zonewarden/shared/internal/core/ledger"
	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/driver"
)

// reconcile runs one batch of the zone's work, under a lease.
func (f *fixture) reconcile() zoneResult {
	run := f.begin()
	run.scheduler.queue.runEverythingEarly()
	batch, err := run.scheduler.queue.nextBatch(f.Context(), testZone, batchSize, &nextAttempt{}, f.must)
	f.must(err)
	lease, _, err := acquireLease(f.Context(), run.session, testZone, true)
	f.must(err)
	result, err := run.scheduler.zones.reconcile(f.Context(), reconcileRequest{zone: testZone, batch: batch, lease: lease, eventFor: run.report.eventFor})
	f.must(errors.Join(err, lease.release(f.Context())))
	return result
}

func TestTheIntentIsStoredBeforeTheWrite(t *testing.T) {
	f := newFixture(t)
	f.sync(syncRequest{id: f.setCluster("dev", "192.0.2.1")})
	f.beforeWrite = func(model.Change) *driver.Outcome {
		if !f.entry().HasIntent(model.Create) {
			t.Error("the ledger has no intent")
		}
		return nil
	}
	if result := f.reconcile(); len(result.writes) != 1 || result.writes[0].result != driver.Applied {
		t.Errorf("the writes are %+v", result.writes)
	}
	if entry := f.entry(); entry.Origin != model.Created || len(entry.Intents) > 0 || len(f.queued()) > 0 {
		t.Errorf("the entry is %+v", entry)
	}
	f.expectSettled()
}

func TestEachOutcomeOfAWriteIsStored(t *testing.T) {
	for _, c := range []struct {
		outcome driver.Outcome
		reason  model.Reason
		retry   ledger.RetryReason
		intents int
	}{
		{driver.Outcome{Result: driver.Stale}, model.InProgress, ledger.RetryRace, 0},
		{driver.Outcome{Result: driver.Skipped}, model.InProgress, ledger.RetryOperation, 0},
		{driver.Outcome{Result: driver.Pending, Operation: "1", PollAfter: time.Minute}, model.InProgress, ledger.RetryOperation, 1},
		{driver.Outcome{Result: driver.Unknown, Err: errors.New("timeout")}, model.OutcomeUnknown, ledger.RetryRace, 1},
		{driver.Outcome{Result: driver.Refused, Err: &driver.Fault{Reason: model.AccessDenied}}, model.AccessDenied, ledger.RetryFailure, 0},
	} {
		t.Run(string(c.outcome.Result), func(t *testing.T) {
			f := newFixture(t)
			f.sync(syncRequest{id: f.setCluster("dev", "192.0.2.1")})
			f.beforeWrite = func(model.Change) *driver.Outcome { return &c.outcome }
			f.reconcile()
			entry, items := f.entry(), f.queued()
			if entry.Origin != "" || entry.Condition.Reason != c.reason || len(entry.Intents) != c.intents || len(items) != 1 || items[0].Data.RetryReason != c.retry {
				t.Errorf("the entry is %+v, with %d work items", entry, len(items))
			}
			f.beforeWrite = nil
			for range 3 {
				f.time = f.time.Add(time.Hour)
				f.sweep()
			}
			f.expectAddress("192.0.2.1")
			f.expectSettled()
		})
	}
}

func TestADriftCheckEnqueuesOnlyWhatDiffers(t *testing.T) {
	f := newFixture(t)
	dev := f.setCluster("dev", "192.0.2.1")
	f.setCluster("lab", "192.0.2.2")
	f.sweep()
	delete(f.dns, record("dev"))

	run := f.begin()
	refs := []ledger.Ref{{Slot: record("dev").Slot()}, {Slot: record("lab").Slot()}}
	result := run.scheduler.zones.checkDrift(t.Context(), driftRequest{from: run.ledger, zone: testZone, refs: refs})
	if !slices.Equal(result.drifted, []model.Claimant{dev.Claimant()}) || len(f.queued()) != 1 {
		t.Errorf("%v drifted, and there are %d work items", result.drifted, len(f.queued()))
	}
	f.expectAddress("")
	f.reconcile()
	f.expectAddress("192.0.2.1")
	f.expectSettled()
}

func TestALeaseHasOneHolderUntilItExpires(t *testing.T) {
	f := newFixture(t)
	acquire := func() *lease {
		held, _, err := acquireLease(t.Context(), f.begin().session, testZone, true)
		f.must(err)
		return held
	}
	first := acquire()
	if first == nil || acquire() != nil {
		t.Fatal("the lease did not go to the first run alone")
	}
	f.time = f.time.Add(leaseTerm)
	if acquire() == nil || !errors.Is(first.renewIfOld(t.Context()), ledger.ErrConflict) {
		t.Error("the expired lease did not pass to the next run")
	}
}

// Route 53 refuses to remove a zone's last link, as happens if the link that was to come first has failed.
func TestWhichLinksAreTriedAgainOnceAZoneHasAnother(t *testing.T) {
	for _, c := range []struct {
		reason           model.Reason
		unclaimed, again bool
	}{{model.LastLink, true, true}, {model.ProviderConflict, true, true}, {model.ProviderConflict, false, false}, {model.LeftBehind, true, false}} {
		if got := stayedAsLastLink(model.Entry{Condition: model.Condition{Reason: c.reason}, Unclaimed: c.unclaimed}); got != c.again {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}
