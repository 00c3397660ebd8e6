package explain

import (
	"context"
	"slices"

	"github.com/zonewarden/zonewarden/shared/internal/core/engine"
	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/report/result"
)

// This file finds the deletions that would affect the name, and have not been made yet.

// Held is the part of the held list that affects the name.
type Held struct {
	// Held has the digest of the whole list, and only those changes.
	result.Held
	// Total counts the changes in the whole list, all of which the digest approves.
	Total int `json:"total"`
}

func (q *explainer) held(ctx context.Context, zones []Zone) (Held, error) {
	// The digest takes a read of every entry, so it is worked out only for a name that it concerns.
	if concerned, err := q.anyHeld(ctx, zones); !concerned {
		return Held{}, err
	}
	all, err := engine.HeldIn(ctx, q.ledger)
	total := len(all.Changes)
	all.Changes = slices.DeleteFunc(all.Changes, func(c engine.Change) bool { return !q.affectsName(c.Key, zones) })
	if err != nil || len(all.Changes) == 0 {
		return Held{}, err
	}
	return Held{Held: result.HeldOf(all), Total: total}, nil
}

func (q *explainer) anyHeld(ctx context.Context, zones []Zone) (bool, error) {
	for _, slot := range slotsIn(zones) {
		for doc, err := range q.ledger.Entries.At(ctx, slot) {
			if q.noteDamage(err) {
				continue
			} else if err != nil || doc.Data.Hold.Waits() {
				return err == nil, err
			}
		}
	}
	return false, nil
}

// leaving lists the claims in their grace, except on what another cluster still wants.
func (q *explainer) leaving(zones []Zone) []result.LeavingClaim {
	var leaving []result.LeavingClaim
	wanted := map[result.Resource]bool{}
	for _, cluster := range q.clusters {
		for _, d := range cluster.Claims.Desired {
			if !q.affectsName(d.Key, zones) {
				continue
			}
			resource := result.ResourceOf(d.Key)
			resource.Domain = zones[slices.IndexFunc(zones, func(z Zone) bool { return z.slot.Zone == d.Key.Zone })].Domain
			if !d.InGrace() {
				wanted[resource] = true
				continue
			}
			leaving = append(leaving, result.LeavingClaim{
				Resource: resource, Value: result.ValueOf(d.Value), Cluster: string(cluster.Facts.ID), Rule: d.Rule, Published: d.Published, Until: d.Until,
			})
		}
	}
	return slices.DeleteFunc(leaving, func(claim result.LeavingClaim) bool { return wanted[claim.Resource] })
}

// stillWants says whether a cluster has a claim on the slot, other than one in its grace.
func stillWants(claims model.Claims, slot model.Key) bool {
	return slices.ContainsFunc(claims.At(slot), func(d model.Desired) bool { return !d.InGrace() })
}
