package plan

import (
	"slices"

	"github.com/zonewarden/zonewarden/shared/internal/core/model"
)

// releasing says that the resource is to be left to others: everything is
// released, or a released cluster relies on it and no managed one wants it as it is.
func (r *decision) releasing(entry model.Entry) bool {
	if r.Released {
		return true
	}
	has := func(match func(Claim) bool) bool { return slices.ContainsFunc(r.claims, match) }
	managed := func(c Claim) bool { return c.Mode != model.Observe }
	switch {
	case has(func(c Claim) bool { return managed(c) && (!entry.Origin.Owned() || c.Value.SameAnswer(entry.Value)) }):
		return false
	case len(r.claims) == 0:
		// Its cluster may have been released as the name was about to change type.
		return slices.ContainsFunc(r.slot.Withdrawn, func(w Withdrawn) bool { return w.Released && r.slot.speaksFor(w, r.key) }) ||
			slices.ContainsFunc(r.slot.Claims, func(c Claim) bool { return c.Released && c.Claimant == entry.LastClaim.Claimant })
	}
	// One that was only on standby must not keep a name pointing at a cluster that has left it.
	return !r.lostItsClaim(entry) && has(func(c Claim) bool { return c.Released && (!has(managed) || c.Value.SameAnswer(entry.Value)) })
}

// release drops our marker, and then the resource from the ledger.
func (r *decision) release(step Step) Step {
	step.Observed, step.Entry.Winner, step.Entry.KeptBy = false, model.WinningClaim{}, ""
	step.Reason = "everything is released"
	if at := slices.IndexFunc(r.claims, func(c Claim) bool { return c.Released }); at >= 0 && !r.Released {
		step.Cause, step.DecidedBy = r.claims[at].Claimant, []model.Claimant{r.claims[at].Claimant}
	}
	if !r.Released {
		step.Reason = step.Cause.Name() + " is released"
	}
	if step.Entry.Origin.Owned() || step.Entry.MarkerLeft {
		step.Verb = Release
		if r.found.Owner != "" {
			step.Change = &model.Change{Action: model.Unmark, Key: r.key, Before: r.found, After: r.found.Value}
			return step
		}
	}
	// The token of a creation that may yet take effect stays, so that another try makes no second zone.
	if step.Entry.Origin.Owned() {
		step.Entry.Token = ""
	}
	step.Entry.Origin, step.Entry.Value, step.Entry.Handle = "", model.Value{}, ""
	return step
}

// releasedDelegation releases a zone's delegation with the zone. One that was on its
// way out stays too, if the zone is seen to be there.
func (r *decision) releasedDelegation(claims model.Claims) model.Claims {
	if r.found != nil {
		claims = claims.LeavingDNS(true)
	}
	return claims.WithDesired(nil, func(model.Desired) model.Withdrawal { return model.Withdrawal{Leave: true, Released: true} })
}
