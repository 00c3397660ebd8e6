package engine

import (
	"context"
	"time"

	"github.com/zonewarden/zonewarden/shared/internal/core/ledger"
	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/core/plan"
)

// A zone cannot be deleted while a delegation that is not ours points at it. Only a person can
// remove that, so the zone keeps no work item. The parent's lease holder enqueues the zone when
// the delegation has gone, and each sweep checks that it has not.

// usualDelegationWait is longer than it takes to remove a delegation of ours. Until it has
// passed, no request is spent on finding out why a zone waits.
const usualDelegationWait = 15 * time.Minute

// delegationOverdue says that a zone's deletion has long waited for its delegations, and that
// nothing else in its entry calls for a retry.
func delegationOverdue(zone model.Entry, now time.Time) bool {
	overdue := plan.GoesAfterDelegation(zone) && len(zone.Delegation.Leaving) > 0 && now.Sub(zone.Condition.Since) >= usualDelegationWait
	zone.Condition, zone.Delegation.Leaving = model.Condition{}, nil
	return overdue && entryRetryReason(zone) == ""
}

// waitsForOthersDelegation says that all that a zone waits for is delegations which are not ours to remove.
func (s *zoneSnapshot) waitsForOthersDelegation(ctx context.Context, zone model.Entry, now time.Time) (bool, error) {
	if !delegationOverdue(zone, now) {
		return false, nil
	}
	for _, withdrawal := range zone.Delegation.Leaving {
		left, err := s.delegationLeftBehind(ctx, withdrawal.Slot)
		if ledger.Undecodable(err) {
			return false, nil // reported with the parent zone
		}
		if err != nil || !left {
			return false, err
		}
	}
	return true, nil
}

// delegationLeftBehind says that the parent's lease holder could not complete the zone's withdrawal from a slot.
func (s *zoneSnapshot) delegationLeftBehind(ctx context.Context, slot model.Key) (bool, error) {
	doc, err := s.ledger.Entries.Get(ctx, model.RecordKey(slot.Zone, slot.Name, model.NS))
	if err != nil || doc.Data.Condition.Reason != model.LeftBehind {
		return false, err
	}
	pointer, err := s.ledger.Claims.Get(ctx, ledger.Ref{Slot: slot, Claimant: s.zone.Claimant()})
	return err == nil && pointer.Exists(), err
}

// enqueueOverdueZones enqueues the claimants that may have no work item. It comes before their
// withdrawn claims are removed, so that a crash cannot lose them.
func (p *pass) enqueueOverdueZones(ctx context.Context, withdrawn []*claimDoc) error {
	var zones []model.Key
	for _, doc := range withdrawn {
		if zone := p.snapshot.children[doc.Data.Claimant]; delegationOverdue(zone, p.now()) {
			zones = append(zones, zone.Key)
		}
	}
	return p.queue.enqueueSlots(ctx, zones...)
}
