package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/zonewarden/zonewarden/shared/internal/core/ledger"
	"github.com/zonewarden/zonewarden/shared/internal/core/model"
)

// historyCheckInterval is how often a sweep looks for history that has expired.
const historyCheckInterval = 24 * time.Hour

// finishIfLast notes that the sweep has covered everything, unless other shards remain.
func (s *sweeper) finishIfLast(ctx context.Context, shard ledger.SweepShard) error {
	if shard.Stage != "" {
		others, err := ledger.Collect(s.ledger.Queue.ForSweeps(ctx))
		if err != nil || slices.ContainsFunc(others, isShard) {
			return err
		}
	}
	if s.awaitingFirstSweep {
		// A cluster that cannot be decoded has not made its claims, so deletions go on waiting.
		for _, err := range skipUndecodable(s.cachedLedger().Clusters.All(ctx), func(error) { shard.Generation = 0 }) {
			if err != nil {
				return err
			}
		}
		// Slots that were worked on during a slow call may have had to wait for this.
		s.work.queue.retryAllZones()
	}
	s.finished, s.awaitingFirstSweep = &shard, s.awaitingFirstSweep && shard.Generation < s.active.Generation
	return nil
}

// recordOutcome stores how the run's part of a sweep went. It comes after the
// changes, since a sweep whose writes fail has not succeeded.
func (s *sweeper) recordOutcome(ctx context.Context, findings []Finding) error {
	failed := slices.ContainsFunc(findings, Finding.failed)
	if s.report.scope != wholeFleet || s.preview || s.finished == nil && !failed || ctx.Err() != nil {
		return nil
	}
	expire := false
	err := s.editLastSweep(ctx, func(last *ledger.Sweep) {
		if failed {
			last.ShardFailed = s.now()
		}
		last.NoteFailures(s.ownFailures(), s.finished)
		if s.finished == nil {
			return
		}
		now := s.now()
		last.Names = s.ledger.Clusters.CheckNames(ctx, *last, s.active.Generation, now)
		last.Unreserved = s.leavesUnreserved(ctx, *last)
		last.Finished, last.Generation = now, max(last.Generation, s.finished.Generation)
		if last.ShardFailed.Before(s.finished.Began) {
			last.Succeeded = last.Finished
		}
		if expire = s.now().Sub(last.HistoryChecked) > historyCheckInterval; expire {
			last.HistoryChecked = s.now()
		}
	})
	if err != nil || !expire {
		return err
	}
	return s.ledger.ExpirePast(ctx, s.now())
}

// leavesUnreserved gives Sweep.Unreserved for the sweep that has finished. A sweep goes on past
// a cluster that it cannot store, and that cluster's names must not count as free.
func (s *sweeper) leavesUnreserved(ctx context.Context, last ledger.Sweep) bool {
	if generation := s.finished.Generation; generation < last.Generation || generation == last.Generation && !last.Unreserved {
		return last.Unreserved
	}
	// The last shard does not know what the others have missed.
	mayHaveMissed := s.missedCluster || s.finished.Stage != ""
	return mayHaveMissed && s.work.clusters.names.anyUnreserved(ctx)
}

// ownFailures are those that no cluster's status shows.
func (s *sweeper) ownFailures() []ledger.SweepFailure {
	var failures []ledger.SweepFailure
	for _, f := range s.report.findings {
		if f.failed() && f.Cluster == "" {
			failures = append(failures, ledger.SweepFailure{Key: f.Key, Condition: f.Condition, Seen: s.now()})
		}
	}
	return failures
}

func (s *sweeper) editLastSweep(ctx context.Context, edit func(*ledger.Sweep)) error {
	for range maxRounds {
		last, err := s.ledger.Sweeps.LastOrBlank(ctx)
		if err != nil {
			return err
		}
		edit(&last.Data)
		if err := s.ledger.Sweeps.Save(ctx, last); !errors.Is(err, ledger.ErrConflict) {
			return err
		}
	}
	return ledger.ErrContended
}

// endImportWait ends an import's wait for approval, after a whole sweep that left nothing to approve.
func (s *sweeper) endImportWait(ctx context.Context, findings []Finding) error {
	unsure := func(f Finding) bool {
		return f.hidesChanges() || f.Reason == model.InProgress || f.Reason == model.ApprovalNeeded
	}
	if s.active.ImportedAt.IsZero() || s.preview || s.finished == nil || s.finished.Stage != "" || slices.ContainsFunc(findings, unsure) {
		return nil
	}
	root, err := s.ledger.Root.Get(ctx)
	if err != nil {
		return err
	}
	root.Data.ImportedAt = time.Time{}
	return ledger.IgnoreConflict(s.ledger.Root.Save(ctx, root))
}
