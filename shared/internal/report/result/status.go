package result

import (
	"slices"
	"time"

	"github.com/zonewarden/zonewarden/shared/internal/core/engine"
	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/core/plan"
)

// Status is the state of the clusters and their DNS, according to the ledger.
type Status struct {
	Owner      string    `json:"owner"`
	Generation int       `json:"generation"`
	LastSweep  time.Time `json:"lastSweep,omitzero"`
	// Released says that `release --all` is in force.
	Released bool      `json:"released"`
	Clusters []Cluster `json:"clusters"`
	// Unclaimed lists the resources that zonewarden still owns, though no cluster claims them.
	Unclaimed []Claim `json:"unclaimed"`
	// Conditions lists the conditions of all the clusters and resources above.
	Conditions []Condition `json:"conditions"`
	// Held lists the deletions that wait for approval, in the whole fleet.
	Held Held `json:"held,omitzero"`
	// Notes say why a filter chose nothing.
	Notes []Note `json:"notes,omitempty"`
}

// State sums up a cluster.
type State string

// A cluster's state is one of these, or the level of its most severe condition.
const (
	Ready     State = "ready"
	Observing State = "observing"
	// Unmatched means that no rule gives the cluster any DNS.
	Unmatched State = "unmatched"
	Leaving   State = "leaving"
	Gone      State = "gone"
	Released  State = "released"
)

// Cluster is one cluster's status.
type Cluster struct {
	ID          string            `json:"id"`
	Name        string            `json:"name"`
	Kind        string            `json:"kind,omitempty"`
	Incarnation string            `json:"incarnation,omitempty"`
	Location    string            `json:"location,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	// Team is the one that it belongs to by the active config, if any.
	Team      string  `json:"team,omitempty"`
	State     State   `json:"state"`
	Resources []Claim `json:"resources"`
	// Cleanups are those that the cluster's end would lead to.
	Cleanups []Resource `json:"cleanups,omitempty"`
}

// Claim is one resource's status.
type Claim struct {
	Resource Resource `json:"resource"`
	Value    Value    `json:"value,omitzero"`
	Rule     string   `json:"rule,omitempty"`
	// Published says that the cluster's external-dns asked for it.
	Published bool `json:"published,omitempty"`
	// Origin is created, adopted or borrowed, once the resource is there.
	Origin string `json:"origin,omitempty"`
	// State is ready, standby, observing, released, queued, held, leaving or kept.
	State string `json:"state"`
	// Until is when the grace of a leaving resource ends.
	Until time.Time `json:"until,omitzero"`
}

// ClusterOf converts a cluster's status.
func ClusterOf(s engine.ClusterStatus) Cluster {
	cluster := Cluster{
		ID: string(s.Facts.ID), Name: s.Facts.Name, Kind: string(s.Facts.Kind), Incarnation: s.Facts.Incarnation,
		Location: s.Facts.Location, Labels: s.Facts.Labels, State: stateOf(s), Resources: []Claim{},
	}
	if cluster.Name == "" {
		cluster.Name = s.Facts.ID.Name()
	}
	for _, id := range s.OwnerIDs {
		if !id.Observed && !id.Keep && !id.Gone && !s.Facts.Preserve {
			cluster.Cleanups = append(cluster.Cleanups, ResourceOf(model.CleanupKey(id.Zone, id.ID)))
		}
	}
	for _, r := range s.Resources {
		claim := Claim{Resource: ResourceOf(r.Key), Value: ValueOf(r.Wanted), Rule: r.Rule, Published: r.Published, Origin: string(r.Origin), State: string(r.Progress)}
		claim.Resource.Domain = string(r.Domain)
		if r.Leaving && r.Condition.Reason != model.DeletionHeld {
			claim.State, claim.Until = string(Leaving), r.Until
		}
		cluster.Resources = append(cluster.Resources, claim)
	}
	return cluster
}

func stateOf(s engine.ClusterStatus) State {
	findings := s.Findings()
	has := func(level model.Level) bool {
		return slices.ContainsFunc(findings, func(f engine.Finding) bool { return f.LevelAt(time.Now()) == level })
	}
	switch {
	case has(model.Failed):
		return State(model.Failed)
	case has(model.Attention):
		return State(model.Attention)
	case s.Released || slices.ContainsFunc(s.Claims.Desired, func(w model.Desired) bool { return w.Released }):
		return Released
	case s.Gone && (!s.Claims.IsZero() || len(s.OwnerIDs) > 0):
		return Leaving
	case s.Gone:
		return Gone
	case has(model.Waiting):
		return State(model.Waiting)
	case len(s.Resources) == 0 && (slices.ContainsFunc(s.OwnerIDs, func(id model.OwnerID) bool { return !id.Observed }) || s.Publishing.Allowed()):
		return Ready
	case len(s.Resources) == 0 && len(s.OwnerIDs) == 0:
		return Unmatched
	case !slices.ContainsFunc(s.Resources, func(r engine.ResourceStatus) bool { return r.Until.IsZero() }):
		return Leaving
	case !slices.ContainsFunc(s.Resources, func(r engine.ResourceStatus) bool { return r.Progress != plan.Observing }):
		return Observing
	}
	return Ready
}

// ConditionsIn gives a cluster's conditions, with their zones' domains.
func ConditionsIn(s engine.ClusterStatus) []Condition {
	conditions := ConditionsOf(s.Findings())
	for i := range conditions {
		for _, r := range s.Resources {
			if resource := &conditions[i].Resource; resource.Zone == string(r.Key.Zone) && r.Domain != "" {
				resource.Domain = string(r.Domain)
			}
		}
	}
	return conditions
}

// UnclaimedOf converts the ledger entry of an owned resource that no cluster claims.
func UnclaimedOf(entry model.Entry) Claim {
	claim := Claim{Resource: ResourceOf(entry.Key), Value: ValueOf(entry.Value), Origin: string(entry.Origin), State: string(plan.Held)}
	claim.Resource.Domain = string(entry.Domain)
	if entry.Condition == (model.Condition{}) {
		claim.State = "kept"
	}
	return claim
}
