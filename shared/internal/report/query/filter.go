package query

import (
	"slices"
	"strings"

	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/driver"
	"github.com/zonewarden/zonewarden/shared/internal/report/result"
)

// Filter chooses the clusters that fit every field that is set.
type Filter struct {
	Team string
	// Labels are each KEY=VALUE. A cluster must have them all.
	Labels []string
	// Zone is a domain, or a zone as the config or the ledger writes it.
	Zone string
	// States are those of which a cluster must be in one.
	States []string
}

// States lists those that a cluster in the ledger can be in.
func States() []string {
	return []string{
		string(result.Ready), string(model.Waiting), string(model.Attention), string(model.Failed), string(result.Observing),
		string(result.Unmatched), string(result.Leaving), string(result.Gone), string(result.Released),
	}
}

// IsZero says that every cluster fits.
func (f Filter) IsZero() bool { return f.onlyZone() && f.Zone == "" }

func (f Filter) onlyZone() bool { return f.Team == "" && len(f.Labels)+len(f.States) == 0 }

// ParseLabels reads labels that are each written as KEY=VALUE.
func ParseLabels(texts []string) (map[string]string, error) {
	labels := map[string]string{}
	for _, text := range texts {
		key, value, found := strings.Cut(text, "=")
		if !found || key == "" {
			return nil, invalidf("the label %q is not of the form KEY=VALUE", text)
		}
		if _, twice := labels[key]; twice {
			return nil, invalidf("the label %q is given twice", key)
		}
		labels[key] = value
	}
	return labels, nil
}

func (f Filter) check() error {
	if _, err := ParseLabels(f.Labels); err != nil {
		return err
	}
	for _, state := range f.States {
		if !slices.Contains(States(), state) {
			return invalidf("%q is not a cluster's state: use %s", state, strings.Join(States(), ", "))
		}
	}
	if strings.ContainsAny(f.Zone, ":/") {
		if _, err := driver.ParseZone(f.Zone); err != nil {
			return invalidf("the zone %q: %v", f.Zone, err)
		}
	}
	return nil
}

// apply keeps the clusters that fit, and the conditions that concern them.
func (f Filter) apply(status result.Status) result.Status {
	if f.IsZero() {
		return status
	}
	inZone := zoneMatcher(f.Zone)
	status.Clusters = keep(status.Clusters, func(c result.Cluster) bool { return f.fits(c, inZone) })
	status.Unclaimed = keep(status.Unclaimed, func(c result.Claim) bool { return f.onlyZone() && inZone(c.Resource) })
	shown := map[string]bool{}
	for _, cluster := range status.Clusters {
		shown[cluster.ID] = true
	}
	status.Conditions = keep(status.Conditions, func(c result.Condition) bool {
		if c.Cluster != "" {
			return shown[c.Cluster]
		}
		// A document that cannot be decoded may be that of a cluster which fits.
		return c.Reason == string(model.LedgerError) || f.onlyZone() && inZone(c.Resource)
	})
	// The list stays whole, because its digest approves all of it.
	if !slices.ContainsFunc(status.Conditions, func(c result.Condition) bool { return c.Reason == string(model.DeletionHeld) }) {
		status.Held = result.Held{}
	}
	return status
}

func (f Filter) fits(c result.Cluster, inZone func(result.Resource) bool) bool {
	for _, label := range f.Labels {
		key, wanted, _ := strings.Cut(label, "=")
		if value, found := c.Labels[key]; !found || value != wanted {
			return false
		}
	}
	claimsInZone := func(claim result.Claim) bool { return inZone(claim.Resource) }
	return (f.Team == "" || c.Team == f.Team) &&
		(len(f.States) == 0 || slices.Contains(f.States, string(c.State))) &&
		(f.Zone == "" || slices.ContainsFunc(c.Resources, claimsInZone) || slices.ContainsFunc(c.Cleanups, inZone))
}

// zoneMatcher gives a test of whether a resource is in the zone that text names.
func zoneMatcher(text string) func(result.Resource) bool {
	hasDomain := func(r result.Resource, domain string) bool {
		return r.Zone != "" && (strings.EqualFold(r.Domain, domain) || strings.EqualFold(model.ZoneID(r.Zone).Name(), domain))
	}
	ref, err := driver.ParseZone(text)
	if err != nil {
		return func(r result.Resource) bool { return hasDomain(r, strings.TrimSuffix(text, ".")) }
	}
	// The config may say PROVIDER:DOMAIN where the ledger has the zone's id.
	provider, byDomain := strings.CutSuffix(strings.TrimSuffix(string(ref.ID), "/"+string(model.Private)), ":"+ref.ID.Name())
	return func(r result.Resource) bool {
		return r.Zone == string(ref.ID) || byDomain && strings.HasPrefix(r.Zone, provider+":") && hasDomain(r, ref.ID.Name())
	}
}

// keep never returns nil, so that JSON has [] and not null.
func keep[T any](items []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(append([]T{}, items...), func(item T) bool { return !wanted(item) })
}
