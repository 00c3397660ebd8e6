package query

import (
	"cmp"
	"slices"

	"github.com/zonewarden/zonewarden/shared/internal/core/ledger"
	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/report/result"
)

// A team's caller is told only about its own clusters. What it gets is built from the fields that are
// known to be safe, so that a field or a reason that is added later stays hidden until it is added here.

// statusForTeam takes a status whose clusters are all the team's.
func statusForTeam(s result.Status) result.Status {
	return result.Status{
		Owner: s.Owner, Generation: s.Generation, LastSweep: s.LastSweep, Released: s.Released,
		Clusters: s.Clusters, Unclaimed: []result.Claim{}, Conditions: conditionsForTeam(s.Conditions), Notes: s.Notes,
	}
}

// ResultForTeam keeps what concerns the clusters that a team's caller announced. The run may also
// have done work that others had queued.
func ResultForTeam(r result.Result, own map[model.ClusterID]ledger.Cluster) result.Result {
	isOwn := func(id string) bool {
		_, found := own[model.ClusterID(id)]
		return found
	}
	shown := result.Result{
		Outcome: result.Done, Events: r.Events, Changes: []result.Change{}, Rejections: r.Rejections,
		Leaving: keep(r.Leaving, func(c result.LeavingClaim) bool { return isOwn(c.Cluster) }),
		Notes:   keep(r.Notes, func(n result.Note) bool { return isOwn(n.Cluster) }),
		Conditions: conditionsForTeam(keep(r.Conditions, func(c result.Condition) bool {
			return isOwn(c.Cluster) || c.Cluster == "" && (c.Reason == string(model.LedgerError) || c.Reason == string(model.Interrupted))
		})),
	}
	for _, change := range r.Changes {
		if isOwn(change.Cluster) {
			shown.Changes = append(shown.Changes, changeForTeam(change, own[model.ClusterID(change.Cluster)]))
		}
	}
	switch {
	case r.Events.Failed > 0 || slices.ContainsFunc(shown.Conditions, func(c result.Condition) bool { return c.Level == string(model.Failed) }):
		shown.Outcome = result.Retry
	case len(shown.Conditions) > 0:
		shown.Outcome = result.Waiting
	}
	return shown
}

// changeForTeam gives the value that the cluster asks for. The values in DNS, and the reason, may be another cluster's.
func changeForTeam(c result.Change, cluster ledger.Cluster) result.Change {
	change := result.Change{Action: c.Action, State: c.State, Resource: c.Resource, Cluster: c.Cluster, Reason: "the cluster no longer claims it"}
	c.Resource.Domain = "" // no part of the key
	for _, desired := range cluster.Claims.Desired {
		if result.ResourceOf(desired.Key) == c.Resource {
			change.After, change.Reason = result.ValueOf(desired.Value), "rule "+desired.Rule+" asks for it"
		}
	}
	return change
}

// ownMessages are the reasons whose messages hold nothing but a cluster's own facts, and the config's rules.
var ownMessages = []model.Reason{
	model.AddressMissing, model.NetworkMissing, model.LabelMissing, model.ValueUnmapped, model.ClusterDeleting, model.ClusterMoving,
	model.ClusterUnwatched, model.ClusterUnreadable, model.RuleUnusable, model.RulesDisagree, model.ExpectUnmet, model.ZoneUnresolved,
	model.SourceChanged, model.NameRefused, model.ZoneMissing, model.Settling, model.LastLink, model.ZoneInUse, model.Contested,
	model.DeletionHeld, model.Interrupted,
}

// plainMessages stand in for those that may name another cluster, or quote its records.
var plainMessages = map[model.Reason]string{
	model.InProgress:      "its change is queued or under way",
	model.Throttled:       "the provider has asked for a pause",
	model.Replacing:       "it waits for a replacement to be ready",
	model.ClaimsDisagree:  "another cluster has the name",
	model.ForeignResource: "something that is not this cluster's is in the way",
	model.OwnerIDInUse:    "another cluster may have the same owner id",
	model.LedgerError:     "the ledger, or a document in it, cannot be read or written",
}

func conditionsForTeam(conditions []result.Condition) []result.Condition {
	shown, seen := []result.Condition{}, map[result.Condition]bool{}
	for _, c := range conditions {
		if reason := model.Reason(c.Reason); !slices.Contains(ownMessages, reason) {
			c.Message = cmp.Or(plainMessages[reason], "the platform team's zonewarden status has the details")
		}
		if !seen[c] {
			shown, seen[c] = append(shown, c), true
		}
	}
	return shown
}
