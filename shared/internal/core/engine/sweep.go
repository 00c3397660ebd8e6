package engine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/zonewarden/zonewarden/shared/internal/core/ledger"
	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/driver"
)

// sweeper sends every cluster through the cluster syncer, and every zone through a
// drift check. It does so through the scheduler, so that none holds up the others.
type sweeper struct {
	*session
	work   *workScheduler
	report *reportBuilder
	// refresher is nil in a preview.
	refresher driver.Refresher
	// finished is the shard with which this run ended a sweep, if it has.
	finished *ledger.SweepShard
	// failed are the clusters that it has left to a tick.
	failed map[model.ClusterID]bool
	// missedCluster says that it could not bring some cluster's document up to date.
	missedCluster bool
}

// sweepRequest asks for a whole sweep or, if the shard has a stage, for that shard.
type sweepRequest struct {
	shard ledger.SweepShard
	// items are the work items that the sweep stands for.
	items []*itemDoc
}

// sweepResult is how far a sweep got.
type sweepResult struct {
	// shardsLeft counts the shards that it has enqueued for lack of time.
	shardsLeft int
}

func isShard(item *itemDoc) bool { return item.Data.Sweep != nil && item.Data.Sweep.Stage != "" }

// checkNotNewer keeps a run whose config has been replaced from taking the sweep
// that the new config asked for.
func (s *sweeper) checkNotNewer(ctx context.Context, items []*itemDoc) error {
	newer := func(item *itemDoc) bool {
		return item.Data.Sweep != nil && item.Data.Sweep.Generation > s.active.Generation
	}
	if slices.ContainsFunc(items, newer) {
		return s.checkStillActive(ctx)
	}
	return nil
}

// sweep enqueues, as new shards, what it has no time for. Its own items are removed
// last, so a run that dies only delays its own shard.
func (s *sweeper) sweep(ctx context.Context, request sweepRequest) (sweepResult, error) {
	s.work.queue.runEverythingEarly()
	shard := request.shard
	if shard.Stage == "" {
		shard.Began, shard.Generation = s.now(), s.active.Generation
	}
	rest, err := s.runStages(ctx, shard)
	if err != nil {
		return sweepResult{}, err
	}
	for _, next := range rest {
		err = errors.Join(err, s.ledger.Queue.EnqueueSweep(ctx, next))
	}
	for _, item := range request.items {
		if err == nil {
			err = ledger.IgnoreConflict(s.ledger.Queue.Remove(ctx, item))
		}
	}
	switch {
	case err != nil:
		return sweepResult{}, err
	case len(rest) > 0:
		return sweepResult{shardsLeft: len(rest)}, nil
	}
	return sweepResult{}, s.finishIfLast(ctx, shard)
}

// runStages does not keep the zones waiting for clusters that are slow to read.
func (s *sweeper) runStages(ctx context.Context, shard ledger.SweepShard) (rest []ledger.SweepShard, err error) {
	until := s.readDeadline()
	if shard.Stage == ledger.ZoneStage {
		return s.sweepZones(ctx, shard, until)
	}
	clusters, err := s.startClusters(ctx, shard, until)
	if err != nil {
		return nil, err
	}
	s.clusterStage = clusters
	var zones []ledger.SweepShard
	switch {
	case shard.Stage == ledger.ClusterStage, clusters.err != nil:
	case len(clusters.skipped) > 0:
		zones = []ledger.SweepShard{{Stage: ledger.ZoneStage, Began: shard.Began, Generation: shard.Generation}}
	default:
		zones, err = s.sweepZones(ctx, shard, until)
	}
	rest, failure := clusters.wait(ctx)
	if s.hadSlowCall && s.Config.Safety != nil {
		// Deletions have waited for the stage to end.
		s.work.queue.retryAllZones()
	}
	return append(rest, zones...), cmp.Or(failure, err)
}

// startClusters begins a sweep's first stage, on the ledger's clusters and the listed
// ones. A list only ever adds to the work: a cluster that it lacks gets a direct read.
func (s *sweeper) startClusters(ctx context.Context, shard ledger.SweepShard, until time.Time) (*stage, error) {
	s.dropCachedLedger()
	cached := s.cachedLedger()
	all := map[model.ClusterID]driver.ListedCluster{}
	for doc, err := range skipUndecodable(cached.Clusters.All(ctx), s.report.addError) {
		if err != nil {
			return nil, err
		}
		all[doc.Data.Facts.ID] = driver.ListedCluster{}
	}
	for _, cluster := range s.Config.Clusters {
		all[cluster.ID] = driver.ListedCluster{}
	}
	list, err := s.listClusters(ctx, shard, until)
	if err != nil {
		return nil, err
	}
	for _, cause := range driver.Causes(list.err) {
		incomplete := model.NewCondition(model.ListIncomplete, "the list of clusters is incomplete: %v", cause)
		s.report.addFinding(Finding{Condition: incomplete.WithNext(driver.FaultOf(cause).Next)})
	}
	for _, cluster := range list.found {
		all[cluster.ID] = cluster
	}
	if err := s.syncStrayPages(ctx, cached); err != nil {
		return nil, err
	}
	shard.Stage = ledger.ClusterStage
	return startStage(ctx, s.work, shard, until, slices.Collect(maps.Keys(all)), clusterTask, func(id model.ClusterID) error {
		doc, err := cached.Clusters.Get(ctx, id)
		if ledger.Undecodable(err) {
			s.missedCluster = true
			return nil // reported with the list
		}
		s.report.include(id, s.work.tasks.event)
		if err != nil || s.work.clusters.upToDate(ctx, syncRequest{id: id, lookupWait: sweepLookupWait}, doc, all[id]) && s.work.clusters.pagesUpToDate(ctx, cached, doc.Data) {
			return err
		}
		return s.syncCluster(ctx, id)
	}), nil
}

// listClusters lets a whole sweep wait for a slow list for most of its time, since it can
// hand the rest of its work to shards. After half of its time it checks the zones meanwhile.
// A shard waits only for half of its time, so that a hanging list cannot stop it.
func (s *sweeper) listClusters(ctx context.Context, shard ledger.SweepShard, until time.Time) (clusterList, error) {
	timeout, halfTime := listTimeout, time.Time{}
	if !s.deadline.IsZero() {
		left := s.deadline.Sub(s.now())
		wait := left / 2
		if shard.Stage == "" {
			wait, halfTime = left*9/10, s.now().Add(left/2)
		}
		timeout = min(timeout, max(wait, time.Second))
	}
	call := s.source.startList(ctx, timeout)
	if !call.Wait(ctx, halfTime) {
		// The sweep comes to the zones again, so those that are skipped here need no shard.
		if _, err := s.sweepZones(ctx, shard, until); err != nil {
			return clusterList{}, err
		}
		call.Wait(ctx, time.Time{})
	}
	list, err := call.Result()
	if err != nil {
		list.err = describeTimeout("list the clusters", err)
	}
	return list, nil
}

// syncCluster goes on past a cluster that fails, but only once that cluster has a
// work item: no event will come again to ask for it.
func (s *sweeper) syncCluster(ctx context.Context, id model.ClusterID) error {
	result := s.work.syncCluster(ctx, syncRequest{id: id, lookupWait: lookupWait})
	s.missedCluster = s.missedCluster || !result.stored
	err := result.err
	if err == nil || errors.Is(err, ErrNotActive) {
		return err
	}
	s.report.addError(err)
	// Only a person can mend an undecodable document, and each sweep looks again.
	if _, queued := s.work.queue.waiting[id]; queued || ledger.Undecodable(err) {
		return nil
	}
	s.failed[id] = true
	return s.ledger.Queue.EnqueueCluster(ctx, id)
}
