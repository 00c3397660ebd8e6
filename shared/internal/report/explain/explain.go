// Package explain says why a name does or does not resolve. It only reads.
package explain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zonewarden/zonewarden/shared/internal/core/engine"
	"github.com/zonewarden/zonewarden/shared/internal/core/ledger"
	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/core/plan"
	"github.com/zonewarden/zonewarden/shared/internal/driver"
	"github.com/zonewarden/zonewarden/shared/internal/report/result"
	"github.com/zonewarden/zonewarden/shared/internal/store"
)

// lastChanges is how much history an explanation shows.
const lastChanges = 5

// Explanation is all that is known of one name.
type Explanation struct {
	Name string `json:"name"`
	From string `json:"from,omitempty"`
	Verdict
	// Zones could hold the name, the most specific first.
	Zones  []Zone  `json:"zones"`
	Claims []Claim `json:"claims"`
	// Misses are the rules that could produce this name, each with the reason why it does not.
	Misses     []Miss                `json:"misses"`
	Conditions []result.Condition    `json:"conditions"`
	Changes    []result.HistoryEntry `json:"changes"`
	// Leaving and Held are the deletions that would affect the name, and still wait.
	Leaving []result.LeavingClaim `json:"leaving,omitempty"`
	Held    Held                  `json:"held,omitzero"`
	// Unread lists the reads that failed. If there are any, the verdict may be wrong.
	Unread []string `json:"unread"`
}

// Verdict is the answer in one sentence.
type Verdict struct {
	Reason  Reason `json:"reason"`
	Message string `json:"message"`
	Next    string `json:"next,omitempty"`
}

// Reason is a verdict's stable code.
type Reason string

// The verdicts.
const (
	Resolves    Reason = "resolves"
	NoZone      Reason = "no-zone"
	ZoneMissing Reason = "zone-missing"
	NotLinked   Reason = "not-linked"
	Hidden      Reason = "hidden"
	NoRecord    Reason = "no-record"
	Delegated   Reason = "delegated-elsewhere"
	Undelegated Reason = "not-delegated"
	Dangling    Reason = "dangling-cname"
	Loop        Reason = "cname-loop"
)

// explainer holds the state needed to build one Explanation.
type explainer struct {
	engine.Readers
	stored store.Reader
	// ledger reads only what is asked for, and inBulk reads whole tables.
	ledger, inBulk *ledger.Ledger
	name           model.Name
	from           model.Network
	clusters       []ledger.Cluster
	// known has the zones in the ledger and the config, each with its domain if that is known without
	// calling the provider.
	known map[model.ZoneID]model.Name
	// refs holds what is known of each zone, under every spelling of its id seen so far.
	refs   map[model.ZoneID]model.ZoneRef
	unread []string
	// alias is the target of the name's CNAME, if judge found one.
	alias model.Name
}

// Name explains a name as seen from a network, which may be empty.
func Name(ctx context.Context, readers engine.Readers, stored store.Reader, name model.Name, from model.Network) (Explanation, error) {
	q := &explainer{
		Readers: readers, stored: stored, ledger: ledger.LazyCopy(stored), inBulk: ledger.InMemoryCopy(stored),
		name: name, from: from, refs: map[model.ZoneID]model.ZoneRef{}, unread: []string{},
	}
	root, err := q.ledger.Root.Get(ctx)
	if err == nil {
		err = engine.CheckOwner(root, readers.Config.Owner)
	}
	if err != nil {
		return Explanation{}, err
	}
	// A rule may make the name from any cluster's facts, so every cluster is read.
	for doc, err := range q.inBulk.ClustersWithPublished(ctx) {
		if q.noteDamage(err) {
			continue
		} else if err != nil {
			return Explanation{}, err
		}
		q.clusters = append(q.clusters, doc.Data)
	}
	slices.SortFunc(q.clusters, func(a, b ledger.Cluster) int { return cmp.Compare(a.Facts.ID, b.Facts.ID) })

	if q.known, err = q.knownZones(ctx); err != nil {
		return Explanation{}, err
	}
	e := Explanation{Name: string(name), From: string(from.ID), Zones: q.zones(ctx)}
	e.Misses = q.misses()
	e.Verdict = q.followAliases(ctx, e.Zones)
	if e.Claims, e.Conditions, err = q.claims(ctx, e.Zones); err != nil {
		return Explanation{}, err
	}
	if err := q.addUnpublished(ctx, &e); err != nil {
		return Explanation{}, err
	}
	e.Leaving = q.leaving(e.Zones)
	if e.Held, err = q.held(ctx, e.Zones); err != nil {
		return Explanation{}, err
	}
	if e.Changes, err = q.changes(ctx, e.Zones); q.noteDamage(err) {
		err = nil
	}
	if last := len(e.Changes) - 1; e.Reason != Resolves && len(e.Claims) == 0 && last >= 0 && e.Changes[last].Action == string(plan.Delete) {
		e.Next = "if its deletion was a mistake, run zonewarden restore --dry-run " + restorable(e.Changes[last], name)
	}
	e.Unread, e.Verdict = q.unread, e.withReadErrors(q.unread)
	return e, err
}

// restorable is what to name in order to undo a deletion: the record, or else the zone.
func restorable(deletion result.HistoryEntry, name model.Name) string {
	if r := deletion.Resource; r.Kind == string(model.Record) && model.RecordName(r.Name).Under(model.Name(r.Domain)) == name {
		return string(name)
	}
	return cmp.Or(deletion.Resource.Domain, string(name))
}

// noteDamage counts a document that cannot be decoded as unread, and says whether err is about one.
func (q *explainer) noteDamage(err error) bool {
	damage, ok := errors.AsType[*ledger.DocumentError](err)
	if ok {
		q.noteReadError(fmt.Errorf("%w; %s", damage, damage.Condition().Next))
	}
	return ok
}

// withReadErrors replaces the advice of a verdict that a failed read may have caused.
func (v Verdict) withReadErrors(unread []string) Verdict {
	if len(unread) > 0 && v.Reason == NoZone {
		v.Next = "restore access to what was not read, and ask again"
	}
	return v
}

// judge resolves the name as the clouds do. The most specific zone linked to the network decides.
// If there is none, the public zones decide.
func (q *explainer) judge(zones []Zone) Verdict {
	existing := slices.DeleteFunc(slices.Clone(zones), func(z Zone) bool { return !z.Exists })
	existing = slices.DeleteFunc(slices.Clone(existing), func(z Zone) bool {
		// Resolvers never reach a public zone that its parent does not delegate to, so it cannot
		// hide the parent's record.
		parent, has := parentOf(z, existing)
		return has && len(z.Records) == 0 && len(parent.Records) > 0
	})
	answering := slices.IndexFunc(existing, func(z Zone) bool { return z.Link == Linked })
	holding := slices.IndexFunc(existing, func(z Zone) bool { return len(z.Records) > 0 })
	if answering < 0 && q.from.ID == "" && holding >= 0 && existing[holding].private() {
		answering = holding
	}
	if answering < 0 {
		answering = slices.IndexFunc(existing, func(z Zone) bool { return !z.private() })
	}
	missing := slices.IndexFunc(zones, func(z Zone) bool { return !z.Exists })

	switch {
	case answering >= 0 && len(existing[answering].Records) > 0:
		return q.answered(existing[answering], existing)
	case holding >= 0 && existing[holding].private() && existing[holding].Link != Linked:
		return q.unlinked(existing[holding])
	case holding >= 0:
		return Verdict{
			Hidden, fmt.Sprintf("%s has it, but %s answers first, and does not", existing[holding].ID, existing[answering].ID),
			"put the record in the zone that answers, or take that zone out of the way",
		}
	case missing >= 0 && (len(existing) == 0 || len(zones[missing].Domain) > len(existing[0].Domain)):
		return Verdict{ZoneMissing, fmt.Sprintf("%s does not exist", zones[missing].ID), model.ZoneMissing.Next()}
	case len(existing) == 0:
		return Verdict{NoZone, "no zone that zonewarden knows of, or could find, holds such names", "check the spelling, or add a rule for its zone"}
	}
	zone := existing[max(answering, 0)]
	if len(zone.Delegations) > 0 {
		return Verdict{
			Delegated, fmt.Sprintf("%s delegates it, at %s, to a zone that zonewarden does not know", zone.ID, zone.Delegations[0].Name),
			"ask the name servers of that delegation",
		}
	}
	return Verdict{NoRecord, fmt.Sprintf("%s has no such record", zone.ID), "see the claims and rules below, if there are any"}
}

func (q *explainer) unlinked(zone Zone) Verdict {
	switch {
	case zone.Link == Unready:
		return Verdict{NotLinked, zone.ID + " has it, but its link to that network is not in service", "wait for the link or, if it has failed, reconcile"}
	case driver.ProviderOf(model.ZoneID(zone.ID)) != q.from.Provider:
		return Verdict{
			NotLinked, zone.ID + " has it, but cannot be linked to another cloud's network",
			"give the name a zone on that cloud; with DNS forwarding, ask from the resolver's network",
		}
	}
	return Verdict{
		NotLinked, zone.ID + " has it, but is not linked to that network",
		"add the network to the rule's links; with custom DNS servers, ask from their network",
	}
}

// parentOf finds the nearest public zone above a public one.
func parentOf(zone Zone, existing []Zone) (Zone, bool) {
	above := slices.IndexFunc(existing, func(z Zone) bool { return !z.private() && len(z.Domain) < len(zone.Domain) })
	if zone.private() || above < 0 {
		return Zone{}, false
	}
	return existing[above], true
}

// answered gives the verdict when the zone has the record. A public zone must also be delegated
// from its parent.
func (q *explainer) answered(zone Zone, existing []Zone) Verdict {
	if parent, has := parentOf(zone, existing); has && !parent.delegates(zone) {
		return Verdict{
			Undelegated, fmt.Sprintf("%s has it, but %s does not delegate to that zone", zone.ID, parent.ID),
			"give the rule's create block a delegateFrom",
		}
	}
	where := ""
	if zone.private() && q.from.ID == "" {
		where = ", for the networks linked to it: try one with --from"
	}
	if record := zone.Records[0]; record.Type == string(model.CNAME) && len(record.Values) > 0 {
		q.alias = model.Name(record.Values[0])
	}
	return Verdict{Reason: Resolves, Message: zone.ID + " answers" + where}
}

func (q *explainer) changes(ctx context.Context, zones []Zone) ([]result.HistoryEntry, error) {
	all, err := ledger.HistoryAt(ctx, q.stored, q.name, slotsIn(zones))
	entries := []result.HistoryEntry{}
	for _, entry := range all {
		named := entry.Key.Kind() == model.Record && entry.Key.Name.Under(entry.Domain) == q.name
		if named || q.affectsName(entry.Key, zones) {
			entries = append(entries, result.HistoryEntryOf(entry))
		}
	}
	return entries[max(0, len(entries)-lastChanges):], err
}

// slotsIn lists the slots of all the resources that affect the name.
func slotsIn(zones []Zone) []model.Key {
	var slots []model.Key
	for _, zone := range zones {
		for _, key := range zone.keys {
			slots = append(slots, key.Slot())
		}
	}
	slices.SortFunc(slots, model.Key.Compare)
	return slices.Compact(slots)
}

// affectsName reports whether a resource affects how the name resolves: its record, a wildcard or
// delegation above it, its zone, or the zone's link to the network.
func (q *explainer) affectsName(key model.Key, zones []Zone) bool {
	return slices.ContainsFunc(zones, func(z Zone) bool {
		return slices.Contains(z.keys, key) || key.Kind() == model.Record && key.Slot() == z.slot
	})
}
