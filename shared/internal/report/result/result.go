// Package result defines a run's result as other programs see it: the Go API's types, and the JSON
// from commands, functions and the server. Released fields never change.
package result

import (
	"errors"
	"time"

	"github.com/zonewarden/zonewarden/shared/internal/core/engine"
	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/driver"
	"github.com/zonewarden/zonewarden/shared/internal/intake/event"
)

// Outcome tells a platform what to do with a delivery.
type Outcome string

// The outcomes.
const (
	// Done: acknowledge.
	Done Outcome = "done"
	// Waiting: acknowledge. What remains is in the ledger, and is in Conditions.
	Waiting Outcome = "waiting"
	// Retry: something failed, so deliver it again.
	Retry Outcome = "retry"
	// Rejected: it is malformed, so dead-letter it.
	Rejected Outcome = "rejected"
)

// Result lists the changes that a run made or would make, and the problems that remain.
type Result struct {
	Outcome    Outcome     `json:"outcome"`
	Events     Events      `json:"events"`
	Changes    []Change    `json:"changes"`
	Conditions []Condition `json:"conditions"`
	// Rejections holds the first hundred malformed events, and any that stopped a file being read.
	Rejections []Rejection `json:"rejections"`
	// SweepPieces is how many shards (parts of a sweep) are left in the ledger because the sweep
	// ran out of time. Each tick takes one, so that many ticks can finish it in parallel.
	SweepPieces int `json:"sweepPieces,omitempty"`
	// Held lists the changes that wait for approval.
	Held Held `json:"held,omitzero"`
	// Leaving lists the claims that are in their grace.
	Leaving []LeavingClaim `json:"leaving,omitempty"`
	// Notes holds the first hundred notes.
	Notes []Note `json:"notes,omitempty"`
}

// Note is something to know that is no condition, such as why an event changed nothing.
type Note struct {
	// Reason is a stable code, such as announcement-ignored, ledger-empty or private-address.
	Reason  string `json:"reason"`
	Message string `json:"message"`
	Cluster string `json:"cluster,omitempty"`
	Event   string `json:"event,omitempty"`
	// Overruled says that an ignored announcement's cluster is not as it said.
	Overruled bool `json:"overruled,omitempty"`
}

// Events counts a run's events.
type Events struct {
	Handled  int `json:"handled"`
	Ignored  int `json:"ignored"`
	Failed   int `json:"failed"`
	Rejected int `json:"rejected"`
}

// Change is one decision on a resource.
type Change struct {
	// Action is create, update, adopt, delete, release, borrow, leave or none.
	Action string `json:"action"`
	// State is planned, observed, started, unconfirmed or done.
	State    string   `json:"state"`
	Resource Resource `json:"resource"`
	Before   Value    `json:"before,omitzero"`
	After    Value    `json:"after,omitzero"`
	Cluster  string   `json:"cluster,omitempty"`
	// Reason is a sentence for people. Unlike a Condition's, it is no stable code.
	Reason string `json:"reason"`
	// ImportID is a released resource's id, in the form that Terraform and OpenTofu import.
	ImportID string `json:"importId,omitempty"`
}

// Resource is a zone, a link, a record set, or the cleanup after an external-dns.
type Resource struct {
	// Kind is zone, link, record or cleanup.
	Kind string `json:"kind"`
	Zone string `json:"zone"`
	// Domain is the zone's domain, if it is known.
	Domain  string `json:"domain,omitempty"`
	Network string `json:"network,omitempty"`
	Name    string `json:"name,omitempty"`
	Type    string `json:"type,omitempty"`
	// OwnerID is set on a cleanup, and on the sets that it deletes. SetID tells apart the
	// sets that share a name and a type, such as weighted ones.
	OwnerID string `json:"ownerId,omitempty"`
	SetID   string `json:"setId,omitempty"`
}

// Value is what a record set or a zone holds.
type Value struct {
	TTL        int64             `json:"ttl,omitempty"`
	Values     []string          `json:"values,omitempty"`
	Proxied    bool              `json:"proxied,omitempty"`
	Domain     string            `json:"domain,omitempty"`
	Visibility string            `json:"visibility,omitempty"`
	Tags       map[string]string `json:"tags,omitempty"`
}

// Condition is a problem, or work that is still waiting.
type Condition struct {
	// Level is waiting, attention or failed.
	Level string `json:"level"`
	// Reason is a stable code.
	Reason   string   `json:"reason"`
	Message  string   `json:"message"`
	Next     string   `json:"next"`
	Cluster  string   `json:"cluster,omitempty"`
	Resource Resource `json:"resource,omitzero"`
	// Since is when a condition with this reason was first seen.
	Since time.Time `json:"since,omitzero"`
}

// Rejection is a malformed event.
type Rejection struct {
	Place string `json:"place"`
	Cause string `json:"cause"`
}

const maxRejections = 100

// Tally counts a run's events by their outcome.
type Tally struct {
	events     Events
	rejections []Rejection
}

// Count counts one event, given what engine.Run.Handle returned for it.
func (t *Tally) Count(relevant bool, err error) {
	switch {
	case err != nil:
		t.events.Failed++
	case relevant:
		t.events.Handled++
	default:
		t.events.Ignored++
	}
}

// Reject counts each malformed event in err.
func (t *Tally) Reject(err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, err := range joined.Unwrap() {
			t.Reject(err)
		}
		return
	}
	if err == nil {
		return
	}
	rejection := Rejection{Cause: err.Error()}
	if placed, ok := errors.AsType[*event.Error](err); ok {
		rejection = Rejection{Place: placed.Place, Cause: placed.Cause.Error()}
	}
	if t.events.Rejected++; len(t.rejections) < maxRejections || errors.Is(err, event.ErrRestUnread) {
		t.rejections = append(t.rejections, rejection)
	}
}

// Of gives the result of a run.
func Of(report engine.Report, tally Tally) Result {
	r := Result{
		Outcome: Done, Events: tally.events,
		Changes: []Change{}, Conditions: ConditionsOf(report.Findings), Rejections: append([]Rejection{}, tally.rejections...),
	}
	for _, c := range report.Changes {
		r.Changes = append(r.Changes, changeOf(c))
	}
	r.Held = HeldOf(engine.Held{Digest: report.WithheldDigest, Changes: report.Withheld, Domains: report.Domains})
	for _, claim := range report.Leaving {
		r.Leaving = append(r.Leaving, leavingOf(claim))
	}
	for _, n := range report.Notes {
		r.Notes = append(r.Notes, Note{Reason: string(n.Reason), Message: n.Message, Cluster: string(n.Cluster), Event: n.Event, Overruled: n.Overruled})
	}
	r.SweepPieces = report.SweepShards
	name := func(resource *Resource) { resource.Domain = string(report.Domains[model.ZoneID(resource.Zone)]) }
	for i := range r.Changes {
		name(&r.Changes[i].Resource)
	}
	for i := range r.Conditions {
		name(&r.Conditions[i].Resource)
	}
	if len(r.Conditions) > 0 {
		r.Outcome = Waiting
	}
	if tally.events.Rejected > 0 {
		r.Outcome = Rejected
	}
	for _, finding := range report.Findings {
		if finding.Reason.Level() == model.Failed {
			r.Outcome = Retry
		}
	}
	return r
}

func changeOf(c engine.Change) Change {
	change := Change{
		Action: string(c.Verb), State: string(c.State), Resource: ResourceOf(c.Key),
		Before: ValueOf(c.Before), After: ValueOf(c.After), Reason: c.Reason,
	}
	if c.Locator != (model.Locator{}) {
		change.ImportID = driver.ImportID(c.Key, c.Locator)
	}
	if _, isZone := c.Cause.Zone(); !isZone {
		change.Cluster = string(c.Cause)
	}
	return change
}

// NotStarted gives the result of a run that could not begin.
func NotStarted(err error, tally Tally) Result {
	finding := engine.Finding{Condition: engine.LedgerCondition(err)}
	return Of(engine.Report{Findings: []engine.Finding{finding}}, tally)
}

// ConditionsOf converts conditions. It never returns nil, so that JSON has [] and not null.
func ConditionsOf(findings []engine.Finding) []Condition {
	conditions, now := []Condition{}, time.Now()
	for _, f := range findings {
		conditions = append(conditions, Condition{
			Level: string(f.LevelAt(now)), Reason: string(f.Reason), Message: f.Message, Next: f.AdviceAt(now), Since: f.Since,
			Cluster: string(f.Cluster), Resource: ResourceOf(f.Key),
		})
	}
	return conditions
}

// ResourceOf converts a key. The zero key gives the zero Resource.
func ResourceOf(key model.Key) Resource {
	if key.Zone == "" {
		return Resource{}
	}
	return Resource{
		Kind: string(key.Kind()), Zone: string(key.Zone), Network: string(key.Network), Name: string(key.Name), Type: string(key.Type),
		OwnerID: key.OwnerID, SetID: key.SetID,
	}
}

// ValueOf converts a value.
func ValueOf(v model.Value) Value {
	return Value{TTL: v.TTL, Values: v.Data, Proxied: v.Proxied, Domain: string(v.Domain), Visibility: string(v.Visibility), Tags: v.Tags}
}
