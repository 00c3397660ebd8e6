package engine

import (
	"slices"
	"time"

	"github.com/zonewarden/zonewarden/shared/internal/core/ledger"
	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/core/plan"
)

// mostSeenClusters bounds the memory of a long run. The status of any others is read from the ledger.
const mostSeenClusters = 100

// seenClusters is what the run's passes have left in the ledger for some clusters. It spares
// the report the reads that would find a cluster ready. Anything less is read afresh.
type seenClusters map[model.ClusterID]*seenCluster

type seenCluster struct {
	doc clusterDoc
	at  time.Time
	// handled are the slots at which a pass has removed the cluster's work item, after reading doc.
	handled map[model.Key]bool
	entries map[model.Key]model.Entry
}

// forgetSlots comes before work on some slots, which may fail.
func (seen seenClusters) forgetSlots(refs []ledger.Ref) {
	for _, cluster := range seen {
		for key := range cluster.entries {
			if slices.ContainsFunc(refs, func(ref ledger.Ref) bool { return ref.Slot == key.Slot() }) {
				delete(cluster.entries, key)
			}
		}
	}
}

// addPass comes after a pass has stored its entries and removed its items.
func (seen seenClusters) addPass(s *zoneSnapshot, items []*itemDoc, now time.Time) {
	for _, item := range items {
		ref := item.Data.Ref
		id, doc := model.ClusterID(ref.Claimant), s.clusters[ref.Claimant]
		if item.Exists() || doc == nil || seen[id] == nil && len(seen) >= mostSeenClusters {
			continue
		}
		if seen[id] == nil || !seen[id].doc.Same(doc) {
			seen[id] = &seenCluster{doc: *doc, at: now, handled: map[model.Key]bool{}, entries: map[model.Key]model.Entry{}}
		}
		seen[id].handled[ref.Slot] = true
	}
	for _, cluster := range seen {
		for _, d := range cluster.doc.Data.Claims.Desired {
			if slot := s.slots[d.Key.Slot()]; slot != nil && slot.entries[d.Key] != nil {
				cluster.entries[d.Key] = slot.entries[d.Key].Data
			}
		}
	}
}

// ready says that a cluster's status had nothing to report, a moment ago.
func (seen seenClusters) ready(id model.ClusterID, now time.Time) bool {
	cluster := seen[id]
	if cluster == nil || now.Sub(cluster.at) > leaseTerm {
		return false
	}
	c := cluster.doc.Data
	unready := func(d model.Desired) bool {
		entry, known := cluster.entries[d.Key]
		unprocessed := !cluster.handled[d.Key.Slot()]
		progress := claimStatus(id.Claimant(), d, entry, unprocessed).Progress
		delegates := d.Policy.Delegation != model.Key{} || !entry.Delegation.IsZero()
		return !known || unprocessed || d.Leaving() || delegates || progress != plan.Ready && progress != plan.Standby
	}
	return len(c.Conditions)+len(c.Claims.Pending)+len(c.Claims.Leaving) == 0 && c.Publishing.IsZero() && !slices.ContainsFunc(c.Claims.Desired, unready)
}
