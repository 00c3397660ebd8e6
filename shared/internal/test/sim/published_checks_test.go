package sim

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/zonewarden/zonewarden/shared/internal/core/engine"
	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/core/plan"
)

// promise is one value that a cluster has at one name.
type promise struct {
	cluster *cluster
	name    model.RecordName
	value   string
}

func promiseOf(c *cluster, record model.PublishedRecord) promise {
	return promise{c, model.RecordName(strings.TrimSuffix(record.Name, "."+appsDomain)), record.Targets[0]}
}

// fromRule says that the value is the cluster's API server's, which only the platform's rules give.
func (p promise) fromRule() bool { return strings.HasPrefix(p.value, "10.0.0.") }

// allows says, with none of the engine's code, whether a cluster may publish a name.
func (r appRules) allows(c *cluster, name model.RecordName) bool {
	return !r.closed && strings.HasSuffix(string(name), "."+c.name) || !r.noShop && (name == "shop" || name == "front")
}

func isPlatformName(name model.RecordName) bool {
	return name == "front" || strings.HasPrefix(string(name), "api.")
}

func (a *publishingWorld) noteAllowed() {
	for c, own := range a.apps {
		for p := range own.everWanted {
			// A cluster follows the config before this one until it is synced.
			a.allowed[c][p.name] = a.allowed[c][p.name] || slices.ContainsFunc(a.everRules, func(r appRules) bool { return r.allows(c, p.name) })
		}
	}
}

// rulesActivated makes a config the world's, at the write that stores it.
func (a *publishingWorld) rulesActivated(rules appRules) {
	a.logf("active: %+v", rules)
	for p, until := range a.promised {
		switch {
		case p.fromRule():
		case p.name == "shop" && (rules.moved != a.rules.moved || rules.noShop && !rules.merge):
			// Another cluster may get the name first.
			delete(a.promised, p)
		case rules.allows(p.cluster, p.name) || !until.IsZero():
		case rules.grace:
			a.promised[p] = time.Now().Add(appsGrace)
		default:
			delete(a.promised, p)
		}
	}
	a.rules, a.everRules, a.testConfig = rules, append(a.everRules, rules), a.configOf(rules)
	a.generation++
	a.noteAllowed()
}

// askForPromises checks, and from then on protects, the values that status calls ready.
func (a *publishingWorld) askForPromises() {
	for _, c := range a.clusters {
		if !c.alive {
			continue
		}
		status := a.statusOf(c)
		if status.Facts.Incarnation != fmt.Sprint(c.incarnation) || status.Gone || status.Generation != a.generation {
			continue
		}
		for _, r := range status.Resources {
			if r.Leaving || r.Progress != plan.Ready || r.Key.Kind() != model.Record {
				continue
			}
			p := promise{c, r.Key.Name, r.Wanted.Data[0]}
			if _, known := a.promised[p]; known || !p.fromRule() && !a.isSteady(p, r.Key) {
				continue
			}
			if a.promised[p] = (time.Time{}); !a.serves(r.Key, p.value) {
				a.violate("status calls %s ready, but %s lacks %s", c.name, r.Key, p.value)
			}
		}
	}
}

// isSteady says that no write can be on its way that would rightly remove a published value.
func (a *publishingWorld) isSteady(p promise, key model.Key) bool {
	own := a.apps[p.cluster]
	wanted := own.wanted[model.PublishedID{Name: string(p.name) + "." + appsDomain, Type: key.Type}]
	forbade := slices.ContainsFunc(a.everRules, func(r appRules) bool { return !r.allows(p.cluster, p.name) })
	changed := slices.ContainsFunc(slices.Collect(maps.Keys(own.dropped)), func(d promise) bool { return d.name == p.name })
	return slices.Contains(wanted.Targets, p.value) && !changed && !forbade && !isPlatformName(p.name) && key.Zone == a.zoneOf(a.rules)
}

func (a *publishingWorld) serves(key model.Key, value string) bool {
	return a.resources[key] != nil && slices.Contains(a.resources[key].value.Data, value)
}

// promisedAmongMany lists the promises on the names from wantMany, unless they are about to end.
func (a *publishingWorld) promisedAmongMany() (many []promise) {
	for p, until := range a.promised {
		if strings.HasPrefix(string(p.name), "n") && until.IsZero() {
			many = append(many, p)
		}
	}
	return many
}

// checkWrite sees every change of ours just before it takes effect.
func (a *publishingWorld) checkWrite(_ request, change model.Change) {
	key, found := change.Key, a.resources[change.Key]
	if found != nil && !found.ours {
		a.violate("somebody else's resource changed: %s of %s", change.Action, key)
	}
	fromRule, fromApp := false, false
	for _, value := range change.After.Data {
		if (promise{value: value}).fromRule() {
			fromRule = true
			continue
		}
		fromApp = true
		if key.Type == model.TXT || !slices.ContainsFunc(a.clusters, func(c *cluster) bool {
			return a.apps[c] != nil && a.apps[c].everWanted[promise{c, key.Name, value}] && a.allowed[c][key.Name]
		}) {
			a.violate("out of bounds: %s was given %.40s", key, value)
		}
	}
	if fromRule && fromApp {
		a.violate("out of bounds: a published value joined the platform's in %s", key)
	}
	if found == nil {
		return
	}
	const skew = 5 * time.Second
	for _, c := range a.clusters {
		for _, value := range found.value.Data {
			p := promise{c, key.Name, value}
			until, promised := a.promised[p]
			moved := !p.fromRule() && key.Zone == a.parentZone() && a.serves(model.RecordKey(a.newParentZone(), key.Name, key.Type), value)
			if promised && !moved && !slices.Contains(change.After.Data, value) && (until.IsZero() || time.Until(until) > skew) {
				a.violate("claimed value lost: %s of %s took %s from %s", change.Action, key, value, c.name)
			}
		}
	}
}

// checkSettled lets everything come to rest, and compares DNS with what the clusters want.
func (a *publishingWorld) checkSettled() {
	a.pickFault = nil
	passes := func() (sent int) {
		for _, c := range a.clusters {
			before := a.apps[c].sent
			a.pass(c)
			a.run()
			sent += a.apps[c].sent - before
		}
		return sent
	}
	a.settle()
	passes()
	a.settle()
	if passes() > 0 {
		a.violate("a second pass sent a change")
	}
	for _, zone := range []model.ZoneID{a.parentZone(), a.newParentZone()} {
		wanted, served := a.wantedIn(zone), map[model.RecordName][]string{}
		for _, key := range a.inside(zone, model.Record) {
			if !a.resources[key].ours {
				continue
			}
			if served[key.Name] = append(served[key.Name], a.resources[key].value.Data...); wanted[key.Name] == nil && !a.awaitsMove(key) {
				a.violate("orphan: %s", key)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(wanted)) {
			if slices.Sort(served[name]); !slices.ContainsFunc(wanted[name], func(values []string) bool { return slices.Equal(values, served[name]) }) && !a.besideOthers(zone, name) {
				a.violate("missing or wrong: %s in %s has %v, not one of %v", name, zone, served[name], wanted[name])
			}
		}
	}
	a.checkConflictsShow()
	a.checkSecondRun()
}

// besideOthers says that somebody else has a record at a name.
func (a *publishingWorld) besideOthers(zone model.ZoneID, name model.RecordName) bool {
	return slices.ContainsFunc(a.inside(zone, model.Record), func(key model.Key) bool { return key.Name == name && !a.resources[key].ours })
}

// wantedIn gives, for each name in a zone, the sorted lists of values that would be right.
func (a *publishingWorld) wantedIn(zone model.ZoneID) map[model.RecordName][][]string {
	wanted, pools, platform := map[model.RecordName][][]string{}, map[model.RecordName][]string{}, map[model.RecordName][]string{}
	for _, c := range a.clusters {
		if !c.alive {
			continue
		}
		if a.rules.platform && zone == a.parentZone() {
			platform[model.RecordName("api."+c.name)], platform["front"] = []string{c.endpoint()}, append(platform["front"], c.endpoint())
		}
		alone := map[model.RecordName][]string{}
		for _, record := range slices.AppendSeq(a.keptIn(zone, c), maps.Values(a.apps[c].wanted)) {
			switch p := promiseOf(c, record); {
			case zone != a.zoneOf(a.rules) || record.Type == model.TXT || !a.rules.allows(c, p.name):
			case a.rules.merge && record.Type != model.CNAME:
				pools[p.name] = append(pools[p.name], p.value)
			default:
				alone[p.name] = append(alone[p.name], p.value)
			}
		}
		for name, values := range alone {
			wanted[name] = append(wanted[name], slices.Sorted(slices.Values(values)))
		}
	}
	for name, values := range pools {
		wanted[name] = append(wanted[name], slices.Sorted(slices.Values(values)))
	}
	for name, values := range platform {
		wanted[name] = [][]string{values}
	}
	return wanted
}

// wantsOnlyRefused says that all it wants at a name is a TXT record, which no rule allows.
func (own *app) wantsOnlyRefused(name string) bool {
	var types []model.RecordType
	for _, record := range own.wanted {
		if record.Name == name && !record.Ownership {
			types = append(types, record.Type)
		}
	}
	return slices.Equal(types, []model.RecordType{model.TXT})
}

// noteReplaced sees what a pass has listed, before it sends the difference.
func (own *app) noteReplaced(listed []model.PublishedRecord) {
	names, replaced := map[string]bool{}, map[string][]model.PublishedRecord{}
	for _, record := range listed {
		if names[record.Name] = true; record.Type != model.TXT && own.wantsOnlyRefused(record.Name) {
			replaced[record.Name] = append(replaced[record.Name], record)
		}
	}
	maps.DeleteFunc(own.replaced, func(name string, _ []model.PublishedRecord) bool { return !names[name] })
	maps.Copy(own.replaced, replaced)
}

// keptIn lists the records that rightly stay because their replacements are refused. Only those
// that are served count, since a config may have forbidden the name in the meantime, or another cluster may hold it.
func (a *publishingWorld) keptIn(zone model.ZoneID, c *cluster) (kept []model.PublishedRecord) {
	for name, records := range a.apps[c].replaced {
		for _, record := range records {
			if p := promiseOf(c, record); a.apps[c].wantsOnlyRefused(name) && a.serves(model.RecordKey(zone, p.name, record.Type), p.value) {
				kept = append(kept, record)
			}
		}
	}
	return kept
}

// awaitsMove says that a record stays in the old zone, because the new one has another cluster's.
func (a *publishingWorld) awaitsMove(key model.Key) bool {
	if !a.rules.moved || key.Zone != a.parentZone() {
		return false
	}
	rivals := len(a.wantedIn(a.newParentZone())[key.Name])
	// A kept value counts as wanted only where it is served, so one that has not moved is added here.
	for _, c := range a.clusters {
		if c.alive && slices.ContainsFunc(a.keptIn(key.Zone, c), func(r model.PublishedRecord) bool {
			p := promiseOf(c, r)
			return p.name == key.Name && a.rules.allows(c, p.name) && !a.serves(model.RecordKey(a.newParentZone(), p.name, r.Type), p.value)
		}) {
			rivals++
		}
	}
	return rivals > 1
}

// checkConflictsShow wants status to tell each cluster of what it asked for and does not have.
func (a *publishingWorld) checkConflictsShow() {
	for _, c := range a.clusters {
		if !c.alive {
			continue
		}
		findings := a.statusOf(c).Findings()
		for _, record := range a.apps[c].wanted {
			p := promiseOf(c, record)
			key := model.RecordKey(a.zoneOf(a.rules), p.name, record.Type)
			shown := slices.ContainsFunc(findings, func(f engine.Finding) bool {
				return f.Reason.Level() == model.Attention && (f.Key == key || f.Reason == model.NameRefused && strings.HasPrefix(f.Message, fmt.Sprintf("%q, of type %q", record.Name, record.Type)))
			})
			if !record.Ownership && shown == a.serves(key, p.value) {
				a.violate("status misleads: a value of %s is served in %s: %t, and its findings are %v", c.name, key, shown, findings)
			}
		}
	}
}
