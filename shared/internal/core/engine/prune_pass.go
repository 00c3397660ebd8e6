package engine

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/zonewarden/zonewarden/shared/internal/core/ledger"
	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/driver"
)

// prunePass is one try at some orphans of a zone, under its lease. It borrows a batch's way of
// sending writes and storing their outcomes, so that a tick can settle what it leaves.
type prunePass struct {
	*pass
	// work has the work item that it stored for each slot.
	work map[model.Key]*itemDoc
}

func (w *pruner) pruneOnce(ctx context.Context, items []*pruneItem) (err error) {
	zone := items[0].Key.Zone
	held, err := w.awaitLease(ctx, zone, w.limits, pruneAgain)
	if err != nil {
		return err
	}
	defer func() {
		lasting, cancel := graceContext(ctx)
		defer cancel()
		err = errors.Join(err, held.release(lasting))
	}()
	p := prunePass{work: map[model.Key]*itemDoc{}, pass: &pass{
		zoneReconciler: w.zoneReconciler, request: reconcileRequest{zone: zone, lease: held}, snapshot: newZoneSnapshot(w.ledger, zone),
		result: &zoneResult{}, retries: map[model.Key]ledger.RetryReason{}, failed: map[model.Key]bool{}, polls: map[string]driver.Outcome{},
	}}
	if items, err = p.pollStarted(ctx, items); err != nil || len(items) == 0 {
		return err
	}
	changes, err := p.decideAll(ctx, items)
	if err != nil || len(changes) == 0 {
		return err
	}
	return p.deleteAll(ctx, changes)
}

// pollStarted asks after the deletions that are under way, and gives the other items.
func (p prunePass) pollStarted(ctx context.Context, items []*pruneItem) (others []*pruneItem, _ error) {
	for _, item := range items {
		if item.state != Started {
			others = append(others, item)
			continue
		}
		doc, err := p.ledger.Entries.Get(ctx, item.Key)
		if err != nil {
			return nil, err
		}
		// If another run has stored its outcome, only a read can tell us.
		if at := doc.Data.RunningIntent(); at < 0 || doc.Data.Intents[at].Reason != PruneReason {
			others = append(others, item)
			continue
		}
		result, err := p.poll(ctx, doc)
		if err == nil && result != driver.Skipped {
			err = p.noteOutcome(ctx, item, doc, driver.Outcome{Result: result})
		}
		if err != nil {
			return nil, err
		}
	}
	return others, nil
}

// pruneWrite is the deletion of one item.
type pruneWrite struct {
	item   *pruneItem
	change model.Change
}

// decideAll reads DNS and then the ledger. It ends the items that are gone, or must stay.
func (p prunePass) decideAll(ctx context.Context, items []*pruneItem) ([]pruneWrite, error) {
	query := driver.Query{Zone: p.request.zone, WholeZone: items[0].Key.Kind() == model.Zone}
	for _, item := range items {
		query.Targets = append(query.Targets, driver.Target{Key: item.Key, Expected: true, Handle: item.Handle})
	}
	state, readErr := p.Zones.Read(ctx, query)
	p.request.lease.noteThrottle(readErr)
	var writes []pruneWrite
	for _, item := range items {
		found, exists := state.Resources[item.Key]
		switch {
		case readErr != nil:
			item.fail(driver.FaultOf(readErr).Condition())
			continue
		case !exists && item.state != "":
			item.state, item.condition, item.ended = Done, model.Condition{}, true
			continue
		case !exists:
			item.condition, item.ended = model.Condition{}, true
			continue
		}
		why, err := p.mustStay(ctx, item, state)
		if err != nil {
			return nil, err
		}
		if item.condition, item.ended = why, why.Reason != ""; !item.ended {
			writes = append(writes, pruneWrite{item, model.Change{Action: model.Delete, Key: item.Key, Before: &found}})
		}
	}
	return writes, nil
}

// fail ends the item, unless the cause may pass and it has tries left.
func (i *pruneItem) fail(why model.Condition) {
	if why.Reason != model.Throttled {
		i.tries++
	}
	i.condition = why
	i.ended = why.Reason != model.Throttled && why.Reason != model.InProgress || i.tries >= pruneTries
}

func notPruned(format string, args ...any) model.Condition {
	return model.NewCondition(model.LeftBehind, "it was not deleted: "+format, args...).WithNext(pruneAgain)
}

// mustStay says why a resource that exists is not the orphan that was approved.
func (p prunePass) mustStay(ctx context.Context, item *pruneItem, state model.ZoneState) (model.Condition, error) {
	found := state.Resources[item.Key]
	switch {
	case item.state != "":
		return model.NewCondition(model.OutcomeUnknown, "its deletion was accepted, and it is there again or still"), nil
	case found.Owner != p.Config.Owner:
		return notPruned("it no longer bears our marker"), nil
	case !found.Value.Equal(item.Value) || !model.SameNative(found.Native, item.Native) || found.Handle != item.Handle:
		return notPruned("it has changed since it was listed"), nil
	case found.Unmanageable != "" || found.Hidden || found.Health == model.Busy:
		return notPruned("the provider is working on it, or does not let it be changed"), nil
	}
	if err := p.request.lease.renewIfOld(ctx); err != nil {
		return model.Condition{}, err
	}
	entries, claims := p.ledger.Entries.At(ctx, item.Key), p.ledger.Claims.At(ctx, item.Key)
	if item.Key.Kind() == model.Zone {
		entries, claims = p.ledger.Entries.InZone(ctx, item.Key.Zone), p.ledger.Claims.InZone(ctx, item.Key.Zone)
	}
	hasEntry, err := anyDoc(entries)
	if err != nil {
		return model.Condition{}, err
	}
	hasClaim, err := anyDoc(claims)
	switch {
	case err != nil:
		return model.Condition{}, err
	case hasEntry || hasClaim:
		return notPruned("the ledger now has a claim or a write for it, or for something in it"), nil
	case item.Key.Kind() == model.Zone:
		return p.zoneMustStay(ctx, item, state)
	}
	return model.Condition{}, nil
}

func anyDoc[T any](docs iter.Seq2[*ledger.Doc[T], error]) (bool, error) {
	for _, err := range docs {
		return err == nil, err
	}
	return false, nil
}

// zoneMustStay lets only an empty zone go, and only after its delegations.
func (p prunePass) zoneMustStay(ctx context.Context, item *pruneItem, state model.ZoneState) (model.Condition, error) {
	switch {
	case len(state.Resources) > 1:
		return notPruned("it is not empty"), nil
	case state.Partial:
		return notPruned("the provider's list of its contents may be incomplete"), nil
	}
	for _, key := range item.Delegations {
		entry, err := p.ledger.Entries.Get(ctx, key)
		if err != nil {
			return model.Condition{}, err
		}
		parent, err := p.Zones.Read(ctx, driver.Query{Zone: key.Zone, Targets: []driver.Target{{Key: key, Expected: true}}})
		if err != nil {
			return driver.FaultOf(err).Condition(), nil
		}
		found, servers := parent.Resources[key], state.Resources[item.Key].NameServers
		pointsHere := slices.ContainsFunc(found.Value.Data, func(server string) bool { return slices.Contains(servers, server) })
		if pointsHere || found.Hidden || entry.Data.HasIntent(model.Create, model.Update) {
			return notPruned("the %s may still point at it", key), nil
		}
	}
	return model.Condition{}, nil
}

// deleteAll stores every copy and intent, and only then changes DNS.
func (p prunePass) deleteAll(ctx context.Context, writes []pruneWrite) error {
	if err := errors.Join(p.checkStillActive(ctx), p.request.lease.renewIfOld(ctx)); err != nil {
		return err
	}
	var changes []model.Change
	for _, write := range writes {
		// Once half of the lease is used, leave the rest for the next try, so that there is time to send the writes.
		if len(changes) > 0 && p.request.lease.left() < leaseTerm/2 {
			break
		}
		if err := p.storeDeletion(ctx, write); err != nil {
			return err
		}
		changes = append(changes, write.change)
	}
	outcomes := p.send(ctx, changes)
	lasting, cancel := graceContext(ctx)
	defer cancel()
	for i, outcome := range outcomes {
		item, doc := writes[i].item, p.snapshot.entry(changes[i].Key)
		if outcome.Result == driver.Applied || outcome.Result == driver.Pending || outcome.Result == driver.Unknown {
			item.state = Started // If the outcome cannot be stored, the next try reads what became of it.
		}
		if err := p.storeOutcome(lasting, doc, 0, outcome); err != nil {
			return err
		}
		if err := p.noteOutcome(lasting, item, doc, outcome); err != nil {
			return err
		}
	}
	return nil
}

// storeDeletion gives the orphan an entry with an intent and no origin. So a tick settles the
// write if this run does not, and nothing but an approval ever deletes the orphan.
func (p prunePass) storeDeletion(ctx context.Context, write pruneWrite) (err error) {
	item, found := write.item, *write.change.Before
	if slot := item.Key.Slot(); p.work[slot] == nil {
		p.work[slot] = p.ledger.Queue.NewForSlot(slot)
		if err := ledger.IgnoreConflict(p.ledger.Queue.Save(ctx, p.work[slot])); err != nil {
			return err
		}
	}
	item.work = p.work[item.Key.Slot()]
	intent := model.Intent{Action: model.Delete, Sent: p.now(), Domain: item.Domain, Reason: PruneReason}
	// A restore must know where a delegation leads, or it could bring back one that dangles.
	if item.Child != "" {
		intent.Cause = item.Child.Claimant()
	}
	copies := p.copiesOf(found, found.Native, true)
	for i := range copies {
		copies[i].Dangling = item.Dangling
	}
	if item.copies, err = p.ledger.Copies.Add(ctx, intent, copies); err != nil {
		return err
	}
	intent.Before, intent.SettleAfter = found.Value, p.request.lease.doc.Data.Until.Add(settleTime)
	return p.ledger.Entries.Store(ctx, p.snapshot.entry(item.Key), model.Entry{Key: item.Key, Domain: item.Domain, Intents: []model.Intent{intent}})
}

// noteOutcome follows storeOutcome. Once the write is over, it leaves nothing but history in the ledger.
func (p prunePass) noteOutcome(ctx context.Context, item *pruneItem, doc *entryDoc, outcome driver.Outcome) error {
	entry := doc.Data
	switch item.condition = entry.Condition; outcome.Result {
	case driver.Pending:
		return nil
	case driver.Unknown:
		item.state, item.ended = Unconfirmed, true
		return nil
	case driver.Applied:
		item.state, item.ended = Done, true
	case driver.Skipped:
		item.state = ""
	default:
		item.state = ""
		item.fail(entry.Condition)
	}
	entry.Condition = model.Condition{}
	if err := p.withdrawCopies(ctx, item.copies, outcome); err != nil || !entry.IsEmpty() {
		return err
	}
	if err := p.ledger.Entries.Store(ctx, doc, entry); err != nil {
		return err
	}
	return p.removeWorkItem(ctx, item)
}

// removeWorkItem leaves the item if the name's other record sets still need it.
func (p prunePass) removeWorkItem(ctx context.Context, item *pruneItem) error {
	needed, err := anyDoc(p.ledger.Entries.At(ctx, item.Key))
	if err != nil || needed {
		return err
	}
	return ledger.IgnoreConflict(p.ledger.Queue.Remove(ctx, item.work))
}
