package engine

import (
	"testing"
	"time"

	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/core/rules"
)

// movedZone has the domain of testZone, on another server.
const movedZone = model.ZoneID("rfc2136:next/corp.example")

func (f *fixture) publishIn(zone model.ZoneID, patterns ...rules.Template) {
	rule := allowRule(patterns...)
	rule.Zone = rules.Template(zone)
	f.activate(rule)
	f.sweep()
}

func (f *fixture) expectValue(key model.Key, want string) {
	if got := f.dns[key].String(); got != want {
		f.Helper()
		f.Errorf("%s is %q, want %q", key, got, want)
	}
}

func TestAKeptValueMovesWithItsRule(t *testing.T) {
	shop := app("shop", "192.0.2.7")
	text := model.PublishedRecord{Name: shop.Name, Type: model.TXT, Targets: []string{"text"}}
	refusals := map[string]Publication{
		"an unusable value": {Cluster: dev, Put: []model.PublishedRecord{app("shop", "lb.example")}},
		"a refused type":    {Cluster: dev, Delete: []model.PublishedRecord{shop}, Put: []model.PublishedRecord{text}},
	}
	for name, refused := range refusals {
		for when, first := range map[string]bool{" before the move": true, " during the move": false} {
			t.Run(name+when, func(t *testing.T) {
				f := newPublishingFixture(t)
				moved := model.RecordKey(movedZone, "shop", model.A)
				f.dns[moved] = othersAddress
				if f.put(dev, shop); first {
					f.must(f.publish(refused))
				}
				if f.publishIn(movedZone, "shop"); !first {
					f.must(f.publish(refused))
				}
				f.expectValue(record("shop"), "192.0.2.7")

				delete(f.dns, moved)
				f.time = f.time.Add(time.Hour)
				f.sweep()
				f.expectValue(moved, "192.0.2.7")
				f.expectRecords(1)
				f.expectReasons(dev, model.NameRefused)
				f.expectNoMoreWrites()
			})
		}
	}
}

func TestAPublishedNameStaysWhileItsNewZoneCannotTakeIt(t *testing.T) {
	const ownZone = model.ZoneID("rfc2136:ns/shop.corp.example")
	f := newPublishingFixture(t)
	alias := model.PublishedRecord{Name: "shop.corp.example", Type: model.CNAME, Targets: []string{"lb.example.net"}}
	old, moved := model.RecordKey(testZone, "shop", model.CNAME), model.RecordKey(movedZone, "shop", model.CNAME)
	f.put(dev, alias)

	// A CNAME cannot stand at an apex.
	f.publishIn(ownZone, "@")
	f.expectValue(old, "lb.example.net")
	f.expectRecords(1)
	f.expectNoMoreWrites()

	f.dns[moved] = model.Value{TTL: 300, Data: []string{"other.example.net"}}
	f.publishIn(movedZone, "shop")
	f.expectValue(old, "lb.example.net")

	delete(f.dns, moved)
	f.time = f.time.Add(time.Hour)
	f.sweep()
	f.expectValue(moved, "lb.example.net")
	f.expectRecords(1)
	f.expectSettled()
}
