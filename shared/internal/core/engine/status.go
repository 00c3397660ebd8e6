package engine

import (
	"context"
	"slices"
	"time"

	"github.com/zonewarden/zonewarden/shared/internal/core/ledger"
	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/core/plan"
	"github.com/zonewarden/zonewarden/shared/internal/driver"
)

var (
	queued  = model.NewCondition(model.InProgress, "it is waiting its turn")
	leaving = model.NewCondition(model.InProgress, "it is waiting to be given up")
)

// ClusterStatus is a cluster's state, by the ledger alone.
type ClusterStatus struct {
	ledger.Cluster
	Resources []ResourceStatus
}

// ResourceStatus is the state of one of a cluster's claims.
type ResourceStatus struct {
	Key    model.Key
	Domain model.Name
	Rule   string
	Wanted model.Value
	Origin model.Origin
	// Published says that the cluster's external-dns asked for it.
	Published bool
	// Leaving says that the cluster has given it up.
	Leaving bool
	// Until is when its grace ends, if it is in one.
	Until     time.Time
	Progress  plan.Progress
	Condition model.Condition
	// unprocessed says that no lease holder has acted on the claim as it is now.
	unprocessed bool
}

// Findings lists everything that keeps the cluster from being settled.
func (s ClusterStatus) Findings() []Finding {
	var findings []Finding
	for _, condition := range s.Conditions {
		findings = append(findings, Finding{Cluster: s.Facts.ID, Condition: condition})
	}
	for _, resource := range s.Resources {
		if resource.Condition != (model.Condition{}) {
			findings = append(findings, Finding{Cluster: s.Facts.ID, Key: resource.Key, Condition: resource.Condition})
		}
	}
	return findings
}

// StatusOf reads one cluster's status. One that the ledger does not know is gone.
func StatusOf(ctx context.Context, l *ledger.Ledger, id model.ClusterID) (ClusterStatus, error) {
	return statusOf(ctx, l, id, everySlot)
}

// statusOf leaves out the settled published names that are not in the chosen slots.
func statusOf(ctx context.Context, l *ledger.Ledger, id model.ClusterID, chosen func(slot model.Key) bool) (ClusterStatus, error) {
	doc, err := l.Clusters.Get(ctx, id)
	if err != nil {
		return ClusterStatus{}, err
	}
	doc.Data.Facts.ID, doc.Data.Gone = id, doc.Data.Gone || !doc.Exists()
	return statusFrom(ctx, l, doc.Data, chosen)
}

// StatusFrom is StatusOf, for a cluster whose document has been read.
func StatusFrom(ctx context.Context, l *ledger.Ledger, c ledger.Cluster) (ClusterStatus, error) {
	return statusFrom(ctx, l, c, everySlot)
}

func statusFrom(ctx context.Context, l *ledger.Ledger, c ledger.Cluster, chosen func(slot model.Key) bool) (ClusterStatus, error) {
	resources, err := resourcesOf(ctx, l, c.Facts.ID.Claimant(), c.Claims)
	status := ClusterStatus{Cluster: c, Resources: resources}
	for i, resource := range status.Resources {
		if resource.Condition == queued || resource.Condition == leaving {
			status.Resources[i].Condition.Since = c.ClaimsChanged
		}
	}
	if err == nil {
		err = status.addPublished(ctx, l, chosen)
	}
	return status, err
}

// resourcesOf gives the status of a claimant's resources. A zone's is followed by its delegation's.
func resourcesOf(ctx context.Context, l *ledger.Ledger, claimant model.Claimant, claims model.Claims) ([]ResourceStatus, error) {
	var resources []ResourceStatus
	for _, desired := range claims.Desired {
		// While the claim has a work item, a lease holder that has not seen it may be
		// about to delete the resource. The item is read first, so that the entry is no older.
		item, err := l.Queue.ForSlot(ctx, ledger.Ref{Slot: desired.Key.Slot(), Claimant: claimant})
		if err != nil {
			return nil, err
		}
		doc, err := l.Entries.Get(ctx, desired.Key)
		if err != nil {
			return nil, err
		}
		entry := doc.Data
		resource := claimStatus(claimant, desired, entry, item.Exists() || slices.Contains(claims.Pending, desired.Key.Slot()))
		delegation, err := resourcesOf(ctx, l, desired.Key.Zone.Claimant(), entry.Delegation)
		if err != nil {
			return nil, err
		}
		resources = append(append(resources, resource), delegation...)
	}
	for _, withdrawal := range claims.Leaving {
		gone, err := leavingResources(ctx, l, withdrawal.Slot)
		if err != nil {
			return nil, err
		}
		resources = append(resources, gone...)
	}
	return resources, nil
}

// claimStatus judges one claim by its resource's entry.
func claimStatus(claimant model.Claimant, desired model.Desired, entry model.Entry, unprocessed bool) ResourceStatus {
	resource := ResourceStatus{Key: desired.Key, Domain: entry.Domain, Rule: desired.Rule, Wanted: desired.Value, Origin: entry.Origin, unprocessed: unprocessed}
	traits := driver.Traits(driver.ProviderOf(desired.Key.Zone))
	resource.Progress, resource.Condition = plan.ProgressAt(traits, plan.Claim{Claimant: claimant.Whole(), Desired: desired}, entry)
	resource.Leaving, resource.Until = desired.Leaving(), desired.Until
	if resource.Progress == plan.Ready && (awaitsDelegation(desired, entry) || unprocessed) {
		resource.Progress = plan.Queued
	}
	if resource.Progress == plan.Queued {
		resource.Condition = queued
	}
	// Nothing is wanted of a resource in its grace, so only a failure is worth reporting.
	if desired.InGrace() && !desired.Replaced() && resource.Condition.Reason.Level() != model.Failed {
		resource.Condition = model.Condition{}
	}
	return resource
}

// awaitsDelegation says that a zone has yet to claim the delegation that its rule asks for. A claim
// that is left from when the zone was being replaced does not count, once the zone is wanted again.
func awaitsDelegation(zone model.Desired, entry model.Entry) bool {
	claims := entry.Delegation.At(entry.Policy.Delegation.Slot())
	return zone.Policy.Delegation != model.Key{} && (claims == nil || claims[0].Replaced() && !zone.Leaving())
}

func leavingResources(ctx context.Context, l *ledger.Ledger, slot model.Key) ([]ResourceStatus, error) {
	docs, err := ledger.Collect(l.Entries.At(ctx, slot))
	if err != nil {
		return nil, err
	}
	if slot.Kind() == model.Cleanup && len(docs) == 0 {
		docs = append(docs, l.Entries.New(slot))
	}
	var resources []ResourceStatus
	for _, doc := range docs {
		entry := doc.Data
		if (entry.MarkerLeft || entry.Deleted) && entry.Condition == (model.Condition{}) {
			continue
		}
		resource := ResourceStatus{Key: entry.Key, Domain: entry.Domain, Origin: entry.Origin, Leaving: true, Progress: plan.Held, Condition: entry.Condition}
		if entry.Condition == (model.Condition{}) {
			resource.Progress, resource.Condition = plan.Queued, leaving
		}
		delegation, err := resourcesOf(ctx, l, slot.Zone.Claimant(), model.Claims{Leaving: entry.Delegation.Leaving})
		if err != nil {
			return nil, err
		}
		resources = append(append(resources, resource), delegation...)
	}
	return resources, nil
}
