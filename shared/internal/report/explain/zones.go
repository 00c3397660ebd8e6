package explain

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/zonewarden/zonewarden/shared/internal/core/ledger"
	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/driver"
)

// Zone is a zone that could hold the name, as it is now.
type Zone struct {
	ID         string `json:"id"`
	Domain     string `json:"domain"`
	Visibility string `json:"visibility,omitempty"`
	Exists     bool   `json:"exists"`
	// Link is set for a private zone, if a network was given.
	Link LinkState `json:"link,omitempty"`
	// LinkKeptByRule is the rule whose keep makes that link outlast its last claim.
	LinkKeptByRule string `json:"linkKeptByRule,omitempty"`
	// Records answer for the name: its own, or else the nearest wildcard's.
	Records []Record `json:"records"`
	// Delegations are the NS sets at or above the name.
	Delegations []Record `json:"delegations"`

	nameServers []string
	// keys are the resources that were read, and slot is the slot of the name itself.
	keys []model.Key
	slot model.Key
}

// LinkState says whether a zone is linked to the network.
type LinkState string

// The states of a link.
const (
	Linked   LinkState = "linked"
	Unlinked LinkState = "absent"
	Unready  LinkState = "not-in-service"
)

// Record is a live record set.
type Record struct {
	Name   string   `json:"name"`
	Type   string   `json:"type"`
	TTL    int64    `json:"ttl"`
	Values []string `json:"values"`
	// Proxied says that resolvers get the provider's own addresses in place of the values.
	Proxied bool `json:"proxied,omitempty"`
	// Origin is created, adopted or borrowed, if the ledger knows it. It is unknown if the
	// ledger's document cannot be decoded.
	Origin string `json:"origin,omitempty"`
	// KeptByRule is the rule whose keep makes it outlast its last claim.
	KeptByRule string `json:"keptByRule,omitempty"`
}

func (z Zone) private() bool { return z.Visibility == string(model.Private) }

func (z Zone) delegates(child Zone) bool {
	return slices.ContainsFunc(z.Delegations, func(ns Record) bool {
		there := model.RecordName(ns.Name).Under(model.Name(z.Domain)) == model.Name(child.Domain)
		// A server that takes dynamic updates does not tell us its public names.
		served := len(child.nameServers) == 0 || slices.ContainsFunc(ns.Values, func(s string) bool { return slices.Contains(child.nameServers, s) })
		return there && served
	})
}

// zones reads every zone that could hold the name, the most specific first.
func (q *explainer) zones(ctx context.Context) []Zone {
	above, near := map[model.ZoneID]model.ZoneRef{}, []string{string(q.from.ID)}
	for _, id := range slices.Sorted(maps.Keys(q.known)) {
		if zone := q.resolve(ctx, id, q.known[id]); q.name.Within(zone.Domain) {
			above[zone.ID], near = zone, append(near, string(zone.ID))
		}
	}
	if finder, finds := q.Zones.(driver.Finder); finds {
		found, err := finder.Above(ctx, q.name, near)
		q.noteReadError(err)
		for _, zone := range found {
			above[zone.ID] = zone
		}
	}

	zones := []Zone{}
	for _, zone := range slices.SortedFunc(maps.Values(above), func(a, b model.ZoneRef) int {
		return cmp.Or(len(b.Domain)-len(a.Domain), cmp.Compare(a.ID, b.ID))
	}) {
		read, err := q.read(ctx, zone)
		if q.noteReadError(err); err == nil {
			zones = append(zones, read)
		}
	}
	return zones
}

func (q *explainer) knownZones(ctx context.Context) (map[model.ZoneID]model.Name, error) {
	known := map[model.ZoneID]model.Name{}
	for _, rule := range q.Config.Rules {
		written := []string{string(rule.Zone)}
		if rule.Create != nil {
			written = append(written, string(rule.Create.DelegateFrom))
		}
		for _, text := range written {
			if zone, err := driver.ParseZone(text); err == nil && !strings.Contains(text, "{{") {
				known[zone.ID] = zone.Domain
			}
		}
	}
	for _, cluster := range q.clusters {
		if zone := cluster.Facts.Zone; zone != "" && !cluster.Gone {
			known[zone] = ""
		}
	}
	for doc, err := range ledger.EntriesOfEachZone(ctx, q.stored) {
		if q.noteDamage(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		entry := doc.Data
		known[entry.Key.Zone] = cmp.Or(known[entry.Key.Zone], entry.Value.Domain, entry.Winner.Wanted.Domain)
	}
	return known, nil
}

// resolve looks a zone up at its provider, unless its domain shows that it cannot hold the name.
func (q *explainer) resolve(ctx context.Context, id model.ZoneID, domain model.Name) model.ZoneRef {
	zone, err := driver.ParseZone(string(id))
	zone.Domain = cmp.Or(zone.Domain, domain)
	if err == nil && (zone.Domain == "" || q.name.Within(zone.Domain)) {
		resolved, err := q.Zones.Resolve(ctx, zone)
		if q.noteReadError(err); err != nil {
			return model.ZoneRef{}
		}
		resolved.Domain = cmp.Or(resolved.Domain, zone.Domain)
		zone = resolved
	}
	q.refs[id], q.refs[zone.ID] = zone, zone
	return zone
}

func (q *explainer) noteReadError(err error) {
	if err != nil && !slices.Contains(q.unread, err.Error()) {
		q.unread = append(q.unread, err.Error())
	}
}

// answeringTypes leaves out NS: a delegation sends the question elsewhere.
var answeringTypes = slices.DeleteFunc(model.RecordTypes(), func(t model.RecordType) bool { return t == model.NS })

func (q *explainer) read(ctx context.Context, at model.ZoneRef) (Zone, error) {
	own, _ := q.name.In(at.Domain)
	zone := Zone{
		ID: string(at.ID), Domain: string(at.Domain), Visibility: string(at.Visibility), Records: []Record{}, Delegations: []Record{},
		keys: q.keysIn(at), slot: model.Key{Zone: at.ID, Name: own},
	}
	query := driver.Query{Zone: at.ID}
	for _, key := range zone.keys {
		query.Targets = append(query.Targets, driver.Target{Key: key})
	}
	state, err := q.Zones.Read(ctx, query)
	if err != nil {
		return Zone{}, err
	}
	itself, exists := state.Resources[model.ZoneKey(at.ID)]
	zone.Exists, zone.nameServers = exists, itself.NameServers
	if exists && zone.private() && q.from.ID != "" {
		zone.Link = Unlinked
	}

	for _, key := range zone.keys {
		found, exists := state.Resources[key]
		if !exists || key.Kind() == model.Zone {
			continue
		}
		record := Record{Name: string(key.Name), Type: string(key.Type), TTL: found.Value.TTL, Values: slices.Concat(found.Value.Data, found.Others), Proxied: found.Value.Proxied}
		switch entry, err := q.ledger.Entries.Get(ctx, key); {
		case q.noteDamage(err):
			record.Origin = "unknown"
		case err != nil:
			return Zone{}, err
		case entry.Data.Origin.Owned():
			record.Origin, record.KeptByRule = string(entry.Data.Origin), entry.Data.KeptByRule
		default:
			record.Origin = string(entry.Data.Origin)
		}
		switch {
		case key.Kind() == model.Link && found.Health == "":
			zone.Link, zone.LinkKeptByRule = Linked, record.KeptByRule
		case key.Kind() == model.Link:
			zone.Link, zone.LinkKeptByRule = Unready, record.KeptByRule
		case key.Type == model.NS:
			zone.Delegations = append(zone.Delegations, record)
		case len(zone.Records) == 0 || zone.Records[0].Name == record.Name:
			zone.Records = append(zone.Records, record)
		}
	}
	if len(zone.Delegations) > 0 {
		// Nothing at or below a delegation is answered from this zone.
		zone.Records = []Record{}
	}
	return zone, nil
}

// keysIn lists the resources in a zone that affect the name, nearest first.
func (q *explainer) keysIn(zone model.ZoneRef) []model.Key {
	keys := []model.Key{model.ZoneKey(zone.ID)}
	if zone.Visibility == model.Private && q.from.Provider == zone.Provider {
		keys = append(keys, model.LinkKey(zone.ID, q.from.ID))
	}
	add := func(name model.Name, types ...model.RecordType) {
		relative, _ := name.In(zone.Domain)
		for _, t := range types {
			if relative != model.Apex || t != model.CNAME {
				keys = append(keys, model.RecordKey(zone.ID, relative, t))
			}
		}
	}
	add(q.name, answeringTypes...)
	for name := q.name; name != zone.Domain; name = name.Parent() {
		add("*."+name.Parent(), answeringTypes...)
		if zone.Visibility == model.Public {
			add(name, model.NS)
		}
	}
	return keys
}
