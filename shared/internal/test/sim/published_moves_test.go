package sim

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/zonewarden/zonewarden/shared/internal/core/engine"
	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/store/memory"
)

func TestRandomWorldsWithSharedNamesAndALostLedger(t *testing.T) {
	runWorlds(t, 60, func(w *world) {
		a := newPublishingWorld(w, func(a *publishingWorld) { a.rules, a.parent = appRules{merge: true}, azure })
		a.begin(false)
		a.askForPromises()
		a.logf("the ledger is lost")
		a.store, a.generation = memory.New(), 0
		a.activate(a.testConfig, approving)
		a.run()
		a.pickFault = a.randomFaults()
		for _, c := range a.clusters {
			a.deliver(c, a.change(c, func(*cluster) {}))
			a.after(a.upTo(time.Minute), func() { a.pass(c) })
		}
		a.after(2*time.Minute, func() { a.pickFault = nil })
		a.run()
		a.checkSettled()
	})
}

// linkMove is a world in which a cluster's published names move, with the hub's link, to another
// private zone of the same domain.
type linkMove struct {
	*publishingWorld
	from, to model.ZoneID
}

func TestRandomWorldsWithPublishedNamesThatMove(t *testing.T) {
	runWorlds(t, 60, func(w *world) {
		a := newPublishingWorld(w, func(a *publishingWorld) { a.rules, a.home = appRules{}, gcp })
		m := linkMove{a, zoneID(gcp, "old", model.Private), zoneID(gcp, "new", model.Private)}
		for _, zone := range []model.ZoneID{m.from, m.to} {
			a.createAsOther(model.ZoneKey(zone), model.Value{Domain: appsDomain, Visibility: model.Private})
		}
		a.clusters, a.ownChecks = a.clusters[:1], m.checkWrite
		m.publishIn(m.from)
		a.begin(a.chance(0.3))
		names := len(a.inside(m.from))
		a.pickFault = a.randomFaults()
		m.publishIn(m.to)
		// The new zone may refuse a record for a while.
		slow := model.RecordKey(m.to, "shop", model.A)
		a.locked[slow] = a.chance(0.5)
		for range 4 {
			a.after(a.upTo(time.Minute), func() { a.fire(model.Tick, pick(a.scheduler, 0, 300*time.Millisecond)) })
		}
		a.after(2*time.Minute, func() { a.pickFault = nil; delete(a.locked, slow) })
		if a.settle(); len(a.inside(m.from)) > 0 || len(a.inside(m.to)) != names {
			a.violate("missing or wrong: the old zone has %v, and the new one %v", a.inside(m.from), a.inside(m.to))
		}
		a.checkSecondRun()
	})
}

func TestAKeptValueMovesOrWaitsForTheClusterThatHasItsName(t *testing.T) {
	violation, trace := simulate(t, 0, func(w *world) {
		a := newPublishingWorld(w, func(a *publishingWorld) { a.rules = appRules{} })
		a.begin(false)
		for _, name := range []string{"web.a", "shop"} {
			a.want(a.clusters[0], name, model.CNAME)
			a.want(a.clusters[0], name, model.TXT)
		}
		a.checkSettled()
		moved := appRules{moved: true}
		a.start("activate", func(ctx context.Context, p *process) bool {
			p.effects = effects{"root": func() { a.rulesActivated(moved) }}
			_, err := engine.Activate(ctx, p.view(a.configOf(moved)), remoteStore{p}, "")
			return err == nil
		}, func(bool) {})
		a.checkSettled()
		has := func(zone model.ZoneID, name model.RecordName) bool {
			return slices.ContainsFunc(a.keptIn(zone, a.clusters[0]), func(r model.PublishedRecord) bool { return r.Name == string(name)+"."+appsDomain })
		}
		if !has(a.newParentZone(), "web.a") || has(a.newParentZone(), "shop") == has(a.parentZone(), "shop") {
			a.violate("claimed value lost: the old zone has %v, and the new one %v", a.inside(a.parentZone()), a.inside(a.newParentZone()))
		}
	})
	if violation != "" {
		t.Errorf("%s\n%s", violation, shortTrace(trace))
	}
}

// publishIn activates a config, with no fault.
func (m linkMove) publishIn(zone model.ZoneID) {
	next := testConfig{placement: m.placement, extra: fmt.Sprintf(
		"  - {name: apps, zone: %q, links: [%s], externalDns: {allow: [\"*\"]}}\nsafety: {brake: 100, grace: 0s}\n", zone, m.network(hub))}
	pickFault := m.pickFault
	m.pickFault = nil
	m.start("activate", func(ctx context.Context, p *process) bool {
		p.effects = effects{"root": func() { m.testConfig = next; m.generation++ }}
		_, err := engine.Activate(ctx, p.view(next), remoteStore{p}, "")
		return err == nil
	}, func(bool) {})
	m.run()
	m.pickFault = pickFault
}

func (m linkMove) checkWrite(_ request, change model.Change) {
	key := change.Key
	cutsOver := key.Kind() == model.Link && (key.Zone == m.to || change.Action == model.Delete)
	for _, old := range m.inside(m.from, model.Record) {
		if cutsOver && m.resources[model.RecordKey(m.to, old.Name, old.Type)] == nil {
			m.violate("broken before made: %s of %s, and the new zone lacks %s", change.Action, key, old.Name)
		}
	}
	if key.Kind() == model.Record && change.Action == model.Delete && len(m.inside(m.to, model.Link)) == 0 {
		m.violate("broken before made: %s was deleted, and the new zone has no link", key)
	}
}
