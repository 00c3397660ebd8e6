package engine

import (
	"context"
	"slices"

	"github.com/zonewarden/zonewarden/shared/internal/core/ledger"
	"github.com/zonewarden/zonewarden/shared/internal/core/model"
)

// applySafety gives a cluster's next document its grace, and says of each new withdrawal
// whether the deletions that follow can be held.
func (s *clusterSyncer) applySafety(ctx context.Context, stored, next ledger.Cluster, request syncRequest, noGrace map[model.Key]bool) ledger.Cluster {
	next.Publishing.Exemption = s.publishingExemption(stored, next)
	fromSafety := func(d model.Desired) bool { return d.InGrace() || !d.DelegatedUntil.IsZero() || d.Approved }
	if s.Config.Safety == nil && !slices.ContainsFunc(stored.Claims.Desired, fromSafety) ||
		s.isReleased(next) || slices.ContainsFunc(next.Conditions, claimsMayBeOld) {
		return next
	}
	if !next.Gone {
		leaving := next.Claims.Leaving
		next.Claims = stored.Claims.WithDesired(s.withGrace(ctx, stored, next, request, noGrace), s.rules.withdrawal)
		// A withdrawal may have been made, or changed, for another reason than a dropped claim.
		next.Claims = next.Claims.WithWithdrawals(leaving)
	}
	next.Claims.Leaving = slices.Clone(next.Claims.Leaving)
	for i, w := range next.Claims.Leaving {
		if isNewWithdrawal(stored.Claims, w) {
			next.Claims.Leaving[i].Exemption = s.exemption(stored, next, w.Slot)
		}
	}
	return next
}

func isNewWithdrawal(before model.Claims, w model.Withdrawal) bool {
	return !slices.ContainsFunc(before.Leaving, func(old model.Withdrawal) bool { return old.Slot == w.Slot })
}

func (s *clusterSyncer) exemption(stored, next ledger.Cluster, slot model.Key) model.Exemption {
	had := stored.Claims.At(slot)
	switch {
	case s.lossesApproved(stored, next), slices.ContainsFunc(had, model.Desired.LossApproved):
		return model.Approved
	// A label that arrives together with the loss does not excuse it.
	case !s.excepted(stored.Facts) || !s.excepted(next.Facts):
		return ""
	case slices.ContainsFunc(had, model.Desired.SharedByRule):
		return model.NotCounted
	}
	return model.Excepted
}

// lossesApproved says that a cluster is taking up a config whose losses were approved, and
// that nothing else about it has changed. So whatever it loses now was in the approved list.
func (s *session) lossesApproved(stored, next ledger.Cluster) bool {
	if s.active.Approved == "" || stored.Generation >= s.active.Generation {
		return false
	}
	return stored.InConfig || !next.Gone && stored.Facts.SameFacts(next.Facts)
}

func (s *session) excepted(facts model.Cluster) bool {
	return s.Config.Safety != nil && s.Config.Safety.Breaker.Except.Fits(facts)
}

// losesDNS says that a cluster gives up something that the breaker counts.
func losesDNS(before, after model.Claims) bool {
	return slices.ContainsFunc(after.Leaving, func(w model.Withdrawal) bool {
		return w.Exemption == "" && !w.Keep && (!w.Leave || len(w.Except) > 0) && isNewWithdrawal(before, w)
	})
}

// beforeLoss comes before a cluster's next document is stored.
func (s *clusterSyncer) beforeLoss(ctx context.Context, stored, next ledger.Cluster) error {
	// The config may have been put right within the grace, and after this run began.
	if end, _ := nextGraceEnd(stored); !end.IsZero() && !s.now().Before(end) {
		if err := s.checkStillActive(ctx); err != nil {
			return err
		}
	}
	if !losesDNS(stored.Claims, next.Claims) {
		return nil
	}
	return s.breaker.count(ctx, next.Facts.ID.Claimant())
}
