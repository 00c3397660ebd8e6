package audit

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/zonewarden/zonewarden/shared/internal/core/engine"
	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/core/rules"
)

// choosePrunable reports the orphans, and lists those whose deletion takes nothing else away.
func (a *auditor) choosePrunable(ctx context.Context) {
	// stays has every orphan, with why it must stay, if it must.
	stays, delegations, children := map[model.Key]string{}, map[model.Key][]model.Key{}, map[model.Key]model.ZoneID{}
	for _, z := range a.audited {
		for _, key := range z.orphans {
			stays[key] = ""
		}
	}
	cnames := a.cnamesTo()
	// A zone and its delegation go together or stay together, and zones may be nested.
	for changed := true; changed; {
		changed = false
		for _, z := range a.audited {
			for _, key := range z.orphans {
				pointing := slices.IndexFunc(cnames[key.Slot()], func(cname model.Key) bool { return !goes(stays, cname) })
				switch {
				case stays[key] != "":
					continue
				case len(z.Resources[key].Others) > 0:
					stays[key] = "somebody else has added values at its name, so restore could not put it back"
				case pointing >= 0:
					stays[key] = fmt.Sprintf("the %s points at it", cnames[key.Slot()][pointing])
				case key.Kind() == model.Zone:
					delegations[key], stays[key] = a.whyZoneStays(ctx, z, stays)
				case key.Type == model.NS:
					children[key], stays[key] = a.whyDelegationStays(ctx, z, key, stays)
				}
				changed = changed || stays[key] != ""
			}
		}
	}
	for _, z := range a.audited {
		for _, key := range z.orphans {
			if a.reportOrphan(z, key, stays[key]); stays[key] == "" {
				orphan := engine.Orphan{Resource: z.Resources[key], Domain: z.Domain, Delegations: delegations[key], Child: children[key]}
				// A delegation to a cloud's servers whose zone was not found is prunable only if that zone is proved gone.
				orphan.Dangling = key.Type == model.NS && orphan.Child == "" && slices.ContainsFunc(orphan.Value.Data, isCloudServer)
				a.report.Prunable = append(a.report.Prunable, orphan)
			}
		}
	}
	slices.SortFunc(a.report.Prunable, func(x, y engine.Orphan) int { return x.Key.Compare(y.Key) })
}

func isCloudServer(server string) bool {
	_, known := cloudOf([]string{server})
	return known
}

func goes(stays map[model.Key]string, key model.Key) bool {
	why, isOrphan := stays[key]
	return isOrphan && why == ""
}

// whyZoneStays also gives the places from which a public zone could be delegated.
func (a *auditor) whyZoneStays(ctx context.Context, z *zone, stays map[model.Key]string) (delegations []model.Key, why string) {
	if others := slices.DeleteFunc(slices.Clone(z.keys), func(key model.Key) bool { return goes(stays, key) }); len(others) > 0 {
		return nil, "it holds " + describeKeys(others) + ", which may be somebody else's or is to stay"
	}
	if why = z.unread().why; why != "" || z.Visibility != model.Public {
		return nil, why
	}
	parents, parentIsKnown := a.zonesAbove(ctx, z.Domain.Parent(), model.Public), false
	for _, parent := range parents {
		if d := parent.unread(); d != (doubt{}) {
			return nil, "a delegation may point at it: " + d.why
		}
	}
	why = "no zone above it can be read"
	for _, parent := range parents {
		key := parent.delegationOf(z)
		pointsHere := overlap(parent.Resources[key].Value.Data, z.self().NameServers)
		if pointsHere && !goes(stays, key) {
			return nil, fmt.Sprintf("the %s points at it", key)
		}
		if cut, hidden := parent.cutOver(key); hidden {
			if !leadsOnlyTo(parents, cut, parent.Domain) {
				return nil, fmt.Sprintf("the %s leads to a zone that cannot be read, and a delegation there may point at it", cut.Key)
			}
			continue
		}
		delegations = append(delegations, key)
		switch live := a.livenessOf(ctx, parent); {
		case live.doubt != doubt{}:
			why = live.doubt.why
		case live.proved || pointsHere || a.rulesDelegateFrom(ctx, parent):
			parentIsKnown = true
		default:
			why = fmt.Sprintf("nothing shows that %s is the live zone of %s", parent.ID, parent.Domain)
		}
	}
	if !parentIsKnown {
		return nil, why + ", so a delegation may point at it"
	}
	return delegations, ""
}

// leadsOnlyTo says that every server of a cut, in a zone of the domain, is that of one of the zones.
func leadsOnlyTo(zones []*zone, cut model.Resource, domain model.Name) bool {
	var servers []string
	for _, z := range zones {
		if z.Domain == cut.Key.Name.Under(domain) {
			servers = append(servers, z.self().NameServers...)
		}
	}
	return len(servers) > 0 && !slices.ContainsFunc(valuesOf(cut), func(server string) bool { return !slices.Contains(servers, server) })
}

// rulesDelegateFrom says that the config itself takes the zone for a live parent.
func (a *auditor) rulesDelegateFrom(ctx context.Context, parent *zone) bool {
	return slices.ContainsFunc(rules.NamedZones(a.Config.Rules), func(named rules.NamedZone) bool {
		if named.Rule.Create == nil || named.Text != named.Rule.Create.DelegateFrom {
			return false
		}
		if ref, fixed := named.Fixed(); fixed {
			return (ref.Domain == "" || ref.Domain == parent.Domain) && a.other(ctx, ref) == parent
		}
		return named.Text.Gives(parent.ZoneRef)
	})
}

// cnamesTo lists the audited zones' CNAMEs by the name, in a zone with orphans, that answers for their target.
func (a *auditor) cnamesTo() map[model.Key][]model.Key {
	withOrphans := map[model.Name][]*zone{}
	for _, z := range a.audited {
		if len(z.orphans) > 0 {
			withOrphans[z.Domain] = append(withOrphans[z.Domain], z)
		}
	}
	cnames := map[model.Key][]model.Key{}
	if len(withOrphans) == 0 {
		return cnames
	}
	for _, from := range a.audited {
		for found := range from.served(model.CNAME) {
			for _, text := range valuesOf(found) {
				target, _ := model.ParseName(text) // An odd name is no orphan's.
				for domain := target; domain != ""; domain = domain.Parent() {
					for _, z := range withOrphans[domain] {
						slot := z.slotAnswering(target)
						cnames[slot] = append(cnames[slot], found.Key)
					}
				}
			}
		}
	}
	return cnames
}

// slotAnswering is the target's own name or, if that has no records, the nearest wildcard.
func (z *zone) slotAnswering(target model.Name) model.Key {
	name, _ := target.In(z.Domain)
	for _, ancestor := range append(name.Ancestors(), model.Apex) {
		if !z.names[name] && z.names[wildcardAt(ancestor)] {
			name = wildcardAt(ancestor)
		}
	}
	return model.RecordKey(z.ID, name, "")
}

// whyDelegationStays also gives the zone that it leads to, if one is found.
func (a *auditor) whyDelegationStays(ctx context.Context, z *zone, key model.Key, stays map[model.Key]string) (child model.ZoneID, why string) {
	child, d := a.childOf(ctx, z, z.Resources[key])
	switch _, ofCloud := cloudOf(z.Resources[key].Value.Data); {
	case child != "" && !goes(stays, model.ZoneKey(child)):
		return child, "it leads to " + string(child) + ", which stays"
	case child == "" && ofCloud && d == (doubt{}):
		return "", a.danglingDoubt(ctx, z, z.Resources[key]).why
	case child == "" && d == (doubt{}):
		return "", a.unseenChildDoubt(ctx, z, z.Resources[key]).why
	}
	return child, d.why
}

// unseenChildDoubt says why a delegation whose servers are not all one cloud's may lead to a zone that was not found.
func (a *auditor) unseenChildDoubt(ctx context.Context, z *zone, cut model.Resource) doubt {
	// Some ids do not show the domain, so a zone that cannot be read may be any delegation's.
	for _, id := range slices.Sorted(maps.Keys(a.zones)) {
		other := a.zones[id]
		if other.Domain == "" && other.Visibility != model.Private && other.err != nil && !errors.Is(other.err, errZoneMissing) {
			return doubtOf(fmt.Sprintf("%s may be its zone, and cannot be read", id), other.err)
		}
	}
	// A server that somebody has added says nothing about the zone on the cloud's own.
	byCloud := map[model.Provider][]string{}
	for _, server := range cut.Value.Data {
		if provider, known := cloudOf([]string{server}); known {
			byCloud[provider] = append(byCloud[provider], server)
		}
	}
	for _, provider := range slices.Sorted(maps.Keys(byCloud)) {
		cut.Value.Data = byCloud[provider]
		if d := a.danglingDoubt(ctx, z, cut); d != (doubt{}) {
			return d
		}
	}
	return doubt{}
}

// Digest approves exactly the prunable orphans, as they are now. It is empty if there are none.
func (r Report) Digest() string {
	if len(r.Prunable) == 0 {
		return ""
	}
	sum := sha256.New()
	for _, o := range r.Prunable {
		fmt.Fprintf(sum, "%q %q %q %d %q %q %q\n", o.Key, o.Owner, o.Handle, o.Value.TTL, o.Value.Data, o.Value, o.Value.Tags)
		for _, set := range o.Native {
			fmt.Fprintf(sum, "%q %q\n", set.ID, set.Form)
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:8])
}

// Approved gives the orphans that a digest approves: all of the prunable ones, or none.
func (r Report) Approved(digest string) []engine.Orphan {
	if digest != r.Digest() {
		return nil
	}
	return r.Prunable
}
