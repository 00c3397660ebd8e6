package fleet

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/zonewarden/zonewarden/shared/internal/core/engine"
	"github.com/zonewarden/zonewarden/shared/internal/core/ledger"
	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/core/rules"
	"github.com/zonewarden/zonewarden/shared/internal/report/result"
	"github.com/zonewarden/zonewarden/shared/internal/store"
)

// Detail is the fleet's status, and what else the ledger knows of how it came about.
type Detail struct {
	result.Status
	ByCluster map[model.ClusterID]ClusterDetail
	Entries   map[model.Key]model.Entry
	Past      ledger.Past
}

// ClusterDetail is what a cluster's status leaves out.
type ClusterDetail struct {
	API model.Endpoint
	// Priorities has those of its claims that are not 0.
	Priorities map[ClaimID]int
	Refused    []rules.Refusal
}

// ClaimID identifies one of a cluster's claims. A rule may give a cluster a name that it also publishes.
type ClaimID struct {
	Key       model.Key
	Published bool
}

// InDetail reads each table from the store once, and decodes each entry once. The status and the past are decoded in parallel.
func InDetail(ctx context.Context, stored store.Reader, owner string) (Detail, error) {
	l := ledger.InMemoryCopy(stored)
	l.Entries = l.Entries.DecodedOnce()
	detail := Detail{ByCluster: map[model.ClusterID]ClusterDetail{}, Entries: map[model.Key]model.Entry{}}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		detail.Status, err = all(ctx, l, owner, func(cluster engine.ClusterStatus) (err error) {
			detail.ByCluster[cluster.Facts.ID], err = detailOf(ctx, l, cluster)
			return err
		})
		return err
	})
	group.Go(func() (err error) {
		if detail.Past, err = l.ReadPast(ctx); err != nil {
			return err
		}
		return detail.Past.AddIntents(ctx, l, func(entry model.Entry) { detail.Entries[entry.Key] = entry })
	})
	if err := group.Wait(); err != nil {
		return Detail{}, err
	}
	for _, damage := range detail.Past.Damage {
		NoteDamage(&detail.Status, damage)
	}
	return detail, nil
}

func detailOf(ctx context.Context, l *ledger.Ledger, cluster engine.ClusterStatus) (ClusterDetail, error) {
	detail := ClusterDetail{API: cluster.Facts.API, Priorities: map[ClaimID]int{}}
	for _, desired := range cluster.Claims.Desired {
		if desired.Priority != 0 {
			detail.Priorities[ClaimID{desired.Key, desired.Published}] = desired.Priority
			// A zone claims its delegation with the same priority.
			detail.Priorities[ClaimID{Key: desired.Policy.Delegation}] = desired.Priority
		}
	}
	if !slices.ContainsFunc(cluster.Conditions, func(c model.Condition) bool { return c.Reason == model.NameRefused }) {
		return detail, nil
	}
	var err error
	if detail.Refused, err = engine.RefusedRecords(ctx, l, cluster.Cluster); ledger.Undecodable(err) {
		return detail, nil // The status reports it.
	}
	return detail, err
}
