package restore

import (
	"slices"

	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/core/plan"
)

// Zone is what is known of one zone while its targets are decided.
type Zone struct {
	ID     model.ZoneID
	Owner  string
	Traits model.Traits
	State  model.ZoneState
	// Cuts are plan.Cuts of State.
	Cuts []model.Resource
	// Entry is the ledger's entry for the zone itself.
	Entry model.Entry
	// Coming says that the zone is missing, and is created first.
	Coming bool
	// Targets are all those of the restore.
	Targets map[model.Key]Target
}

// Resource is what the ledger holds on a target's slot.
type Resource struct {
	Slot plan.Slot
	// Earlier is the last write by which a restore put it back, if there was one.
	Earlier model.Restoration
	// CleaningUp says that a cleanup after external-dns has not finished with it.
	CleaningUp bool
}

// Decision is what to do about a target. With neither a change nor a condition, it is as it was.
type Decision struct {
	Change *model.Change
	// Condition says why there is no change, or what will undo it.
	Condition model.Condition
}

func blocked(reason model.Reason, next, format string, args ...any) Decision {
	return Decision{Condition: model.NewCondition(reason, format, args...).WithNext(next)}
}

const (
	nextForObstacle = "if the old one is to come back, remove what is in its way, and restore again"
	// NextForSettling is the advice while an earlier write may yet take effect.
	NextForSettling = "run zonewarden reconcile or wait for a tick, and restore again: an unanswered write takes up to six minutes to settle"
)

// Decide never deletes, and replaces only a value that zonewarden wrote.
func (z Zone) Decide(t Target, r Resource) Decision {
	if d, unfit := z.unfitFor(t); unfit {
		return d
	}
	found, exists := z.State.Resources[t.Key]
	switch {
	case exists && found.Health == model.Busy:
		return blocked(model.InProgress, "restore again when it has finished", "the provider is still working on it")
	case exists && found.Health == model.Broken:
		return blocked(model.ForeignResource, nextForObstacle, "it exists in a failed state")
	case r.CleaningUp || unsettled(r.Slot.Entry(t.Key), exists):
		return blocked(model.Settling, NextForSettling, "an earlier write to it is not settled yet")
	case exists && t.inPlace(found):
		return Decision{}
	case !exists || found.Hidden:
		return z.create(t, r, t.Native)
	case identified(t.Native) && identified(found.Native):
		return z.createBeside(t, r, found)
	}
	return z.replace(t, r, found)
}

// unfitFor says why nothing can be put back in the zone.
func (z Zone) unfitFor(t Target) (Decision, bool) {
	self, exists := z.State.Resources[model.ZoneKey(z.ID)]
	was, deleted := z.Targets[model.ZoneKey(z.ID)]
	switch {
	case !exists && !z.Coming && t.Key.Kind() != model.Zone:
		d := blocked(model.ZoneMissing, "see the zone's own condition, if it has one; otherwise create the zone, and restore again", "its zone does not exist")
		return Decision{Condition: d.Condition.ForPerson()}, true
	case z.Entry.HasIntent(model.Delete):
		return blocked(model.Settling, NextForSettling, "the deletion of its zone is not settled yet"), true
	case !exists:
	case self.Unmanageable != "":
		return blocked(model.ForeignResource, nextForObstacle, "in its zone's place is %s", self.Unmanageable), true
	case deleted && !self.Value.SameAnswer(was.Value), t.Loss.Domain != "" && t.Loss.Domain != self.Value.Domain:
		return blocked(model.ForeignResource, nextForObstacle, "in its zone's place is another, for %s", self.Value), true
	}
	return Decision{}, false
}

// unsettled says that a late write could undo the restore, or that the ledger would take
// what is put back for its own, and delete it.
func unsettled(entry model.Entry, exists bool) bool {
	return !exists && entry.Origin.Owned() || slices.ContainsFunc(entry.Intents, func(i model.Intent) bool { return i.Undoes.IsZero() })
}

// inPlace says that what was found is the target.
func (t Target) inPlace(found model.Resource) bool {
	switch {
	case t.Key.Kind() == model.Link:
		return true
	case t.Unmanageable == "" && found.Unmanageable == "":
		return found.Value.Equal(t.Value) && !found.Hidden
	}
	return len(t.Native) > 0 && !slices.ContainsFunc(t.Native, func(set model.Native) bool { return !slices.ContainsFunc(found.Native, set.Same) })
}

func (z Zone) create(t Target, r Resource, sets []model.Native) Decision {
	for _, claim := range r.wanting() {
		other := claim.Key == t.Key && !claim.Value.SameAnswer(t.Value)
		if other || claim.Key.Excludes(t.Key) || claim.Key.PairsWith(t.Key) && claim.IsTarget() && !r.wants(t.Key) {
			return ruleWouldUndo(claim)
		}
	}
	if t.Dangling && t.Child == "" {
		const next = "if its zone exists again, delegate to the name servers that it has now"
		return Decision{Condition: blocked(model.ZoneMissing, next, "it would lead nowhere: its zone was already gone when it was pruned").Condition.ForPerson()}
	}
	if why := z.obstacle(t); why != "" {
		return blocked(model.ForeignResource, nextForObstacle, "%s", why)
	}
	d := Decision{Change: &model.Change{Action: model.Create, Key: t.Key, After: t.Value, Native: sets, Unowned: true, OtherOwner: t.OtherOwner}}
	if t.Key.Kind() != model.Zone && awaitsPurge(z.Entry) {
		d.Condition = blocked(model.RuleWouldUndo, "give the zone's rule keep: true", "nothing claims its zone, whose purge will delete it again").Condition
	}
	return d
}

// awaitsPurge says that a zone is ours, and is to be deleted with all that it holds.
func awaitsPurge(zone model.Entry) bool {
	return zone.Origin == model.Created && zone.Policy.Purge && zone.Unclaimed && zone.KeptBy == ""
}

// createBeside adds the sets that are missing among those of one name and type.
func (z Zone) createBeside(t Target, r Resource, found model.Resource) Decision {
	missing := slices.DeleteFunc(slices.Clone(t.Native), func(set model.Native) bool { return indexOfSet(found.Native, set.ID) >= 0 })
	if len(missing) == 0 {
		return blocked(model.ForeignResource, nextForObstacle, "somebody has since put another set there, with the same identifier")
	}
	return z.create(t, r, missing)
}

// replace decides on a resource that exists, and is not as it was.
func (z Zone) replace(t Target, r Resource, found model.Resource) Decision {
	last, ourValue := t.lastWrite(found)
	// Route 53 creates a zone and tags it in two writes.
	halfMade := !r.Earlier.Done && r.Earlier.Token != "" && found.Token == r.Earlier.Token && len(found.Value.Tags) < len(t.Value.Tags)
	ourValue = (ourValue || halfMade) && found.Unmanageable == "" && t.Unmanageable == "" && t.Key.Type.Writable() == (t.Key.Kind() == model.Record) &&
		(found.Owner == "" || found.Owner == z.Owner)
	claims := slices.DeleteFunc(r.wanting(), func(c plan.Claim) bool { return c.Key != t.Key || c.Value.Equal(t.Value) })
	entry := r.Slot.Entry(t.Key)
	owned := entry.Origin.Owned() && (found.Owner == z.Owner || !z.Traits.Marks(t.Key.Kind()))
	switch {
	case ourValue && !halfMade && !last.Undoes.IsZero() && !last.Undoes.After(t.Loss.Time):
		return Decision{} // An earlier restore went back at least as far.
	case !ourValue && found.Unmanageable == "" && t.Unmanageable == "" && found.Value.SameAnswer(t.Value):
		return Decision{} // It was created again, with another TTL or other tags.
	case len(claims) > 0 && entry.Origin != "" && (!ourValue || !t.Named || !owned):
		return ruleWouldUndo(claims[0])
	case !ourValue:
		return blocked(model.ForeignResource, nextForObstacle, "it has since been given %s, which is left as it is", describe(found))
	}
	d := Decision{Change: &model.Change{Action: model.Update, Key: t.Key, Before: &found, After: t.Value, Unowned: !owned}}
	if len(claims) > 0 {
		d.Condition = ruleWouldUndo(claims[0]).Condition
		d.Condition.Message = "it goes back only until the next tick or reconcile: " + d.Condition.Message
	}
	return d
}

// lastWrite finds the write of ours that gave the resource the value that it has. There is none
// if the resource was deleted or created in the meantime, other than by a restore.
func (t Target) lastWrite(found model.Resource) (model.Intent, bool) {
	for _, c := range slices.Backward(t.later) {
		switch {
		case !c.Undoes.IsZero() && c.After.Equal(found.Value):
			return c.Intent, true
		case c.Unconfirmed && c.Action != model.Delete:
		case c.Action == model.Update && c.After.Equal(found.Value):
			return c.Intent, !t.recreated()
		default:
			return model.Intent{}, false
		}
	}
	return t.Loss.Intent, t.Loss.Action == model.Update && t.Loss.After.Equal(found.Value)
}

func (t Target) recreated() bool {
	return slices.ContainsFunc(t.later, func(c model.PastChange) bool { return c.Action == model.Create && c.Undoes.IsZero() })
}

func describe(found model.Resource) string {
	if found.Unmanageable != "" {
		return found.Unmanageable
	}
	return found.Value.String()
}

// wanting lists the claims that would write to the slot.
func (r Resource) wanting() []plan.Claim {
	return slices.DeleteFunc(slices.Clone(r.Slot.Claims), func(c plan.Claim) bool { return c.Mode == model.Observe || c.Leaving() })
}

func (r Resource) wants(key model.Key) bool {
	return slices.ContainsFunc(r.wanting(), func(c plan.Claim) bool { return c.Key == key })
}

func ruleWouldUndo(claim plan.Claim) Decision {
	wanted := string(claim.Key.Type) + " " + claim.Value.String()
	if claim.Key.Kind() == model.Zone {
		wanted = "other tags"
	}
	return blocked(model.RuleWouldUndo, "", "rule %s wants %s there for %s, and would undo the restore", claim.Rule, wanted, claim.Claimant.Name())
}
