package ledger

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/zonewarden/zonewarden/shared/internal/core/model"
)

// Cluster is a cluster as last read, and what it wants. Wanted values live
// only here, so that one compare-and-swap changes them all.
type Cluster struct {
	Facts model.Cluster `json:"facts"`
	// Generation is that of the config under which Claims was computed.
	Generation int               `json:"generation"`
	Gone       bool              `json:"gone,omitempty"`
	Claims     model.Claims      `json:"claims,omitzero"`
	Conditions []model.Condition `json:"conditions,omitempty"`
	// Replacements are the items that a claim's ReplacedByMask chooses from. They are empty once the document is read.
	Replacements []model.RuleItem `json:"replacements,omitempty"`
	// ClaimsChanged is when Claims last gave a zone work to do.
	ClaimsChanged time.Time `json:"claimsChanged,omitzero"`
	// Released says that the operator has ended our ownership of its DNS.
	Released bool `json:"released,omitempty"`
	// InConfig says that the config, not an event, announced it.
	InConfig bool `json:"inConfig,omitempty"`
	// OwnerIDs are those of its external-dns, whose records are cleaned up when it is gone.
	OwnerIDs []model.OwnerID `json:"ownerIds,omitempty"`
	// Publishing is what its external-dns may publish. What it has published is in its pages.
	Publishing model.Publishing `json:"publishing,omitzero"`
	// Reservations are for the names that filters have made for it.
	Reservations []model.Reservation `json:"reservations,omitempty"`
	// Announcements is what events have announced.
	Announcements model.AnnouncementLog `json:"heard,omitzero"`
	// Access ends with the incarnation.
	Access model.Access `json:"access,omitzero"`
}

// NeedsFormat2 implements newerData. An older release would keep Access as a field that it does not
// know, and so hand one incarnation's tokens to the next.
func (c Cluster) NeedsFormat2() bool {
	cleansUp := len(c.OwnerIDs) > 0 || slices.ContainsFunc(c.Claims.Leaving, func(w model.Withdrawal) bool { return w.Slot.OwnerID != "" })
	hasAccess := c.Access.Issuer != "" || !c.Access.NotBefore.IsZero() || len(c.Access.TokenHashes) > 0
	return cleansUp || hasAccess || len(c.Reservations) > 0 || !c.Publishing.IsZero() || slices.ContainsFunc(c.Claims.Desired, model.Desired.NeedsFormat2)
}

// Clusters holds a document for each cluster.
type Clusters struct{ Table[Cluster] }

// Get reads one cluster.
func (t Clusters) Get(ctx context.Context, id model.ClusterID) (*Doc[Cluster], error) {
	return t.get(ctx, clusterID(id))
}

// InGroup reads the clusters that share a model.ClusterID.Group.
func (t Clusters) InGroup(ctx context.Context, group string) iter.Seq2[*Doc[Cluster], error] {
	return t.scan(ctx, groupPrefix(group), bulkPage)
}

// ForClusters reads the items of the clusters that are to be read again.
func (t WorkItems) ForClusters(ctx context.Context) iter.Seq2[*Doc[WorkItem], error] {
	return t.scan(ctx, clusterItems, bulkPage)
}
