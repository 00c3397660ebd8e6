package aws_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/driver"
	"github.com/zonewarden/zonewarden/shared/internal/driver/aws/spec"
	"github.com/zonewarden/zonewarden/shared/internal/sandbox"
)

func TestReaderCannotWrite(t *testing.T) {
	if _, writes := newWorld(t).aws.Reader().(driver.Writer); writes {
		t.Error("the reader is also a writer")
	}
}

func TestOurZoneHasOneKeyBeforeAndAfterItExists(t *testing.T) {
	w := newWorld(t)
	w.resolves("route53:Corp.Example.", model.Private, privateKey)
	w.ends(driver.Applied, newZone(model.Private, "one"), link(privateKey, hub))
	zone := w.get(model.ZoneKey(privateKey))
	if zone.Token != "one" || zone.Owner != owner {
		t.Errorf("the new zone is %+v", zone)
	}
	for range 2 {
		for _, text := range []string{"route53:corp.example", "route53:corp.example/private", "route53:" + zone.Handle, "route53:/hostedzone/" + zone.Handle} {
			w.resolves(text, "", privateKey)
		}
		w.resolves("route53:corp.example", model.Public, publicKey)
		w.restart()
	}
}

func TestOtherZonesAreKeyedByID(t *testing.T) {
	w := newWorld(t)
	w.box.SetPageSize(1)
	w.theirZone("corp.exampld", "")
	w.theirZone("dev.corp.example", "")
	w.resolves("route53:corp.example", "", publicKey)

	public := w.theirZone(domain, "")
	w.resolves("route53:corp.example", "", public)
	private := w.theirZone(domain, hub)
	w.resolves("route53:corp.example", model.Private, private)
	w.resolves("route53:corp.example/public", "", public)
	w.resolves(string(private), model.Public, private)
	w.resolves("route53:ZMISSING", "", "route53:ZMISSING")
	_, err := w.tryResolve("route53:corp.example", "")
	w.fault(err, model.ProviderConflict, string(public)+" (public)", string(private)+" (private)")
}

func TestSomebodyElsesZoneIsNeverDuplicated(t *testing.T) {
	w := newWorld(t)
	w.resolves("route53:corp.example", model.Public, publicKey)
	theirs := w.theirZone(domain, "")
	w.theirSet(theirs, "api", "A", holding("10.9.9.9"))

	state := w.query(driver.Query{Zone: publicKey, WholeZone: true}).Resources
	if len(state) != 1 || state[model.ZoneKey(publicKey)].Unmanageable == "" {
		t.Errorf("read %+v, want only an unmanageable zone", state)
	}
	w.ends(driver.Stale, newZone(model.Public, "one"))
	w.ends(driver.Stale, address(publicKey, "www"))
	w.resolves("route53:corp.example", model.Public, theirs)
	w.holds("zone corp.example public", "record api.corp.example A 300 10.9.9.9")
}

func TestOurZoneIsStillFoundBesideAnotherOfItsName(t *testing.T) {
	w := newWorld(t)
	w.ends(driver.Applied, newZone(model.Private, "one"), link(privateKey, hub))
	w.theirZone(domain, spoke)
	w.restart()
	w.ends(driver.Applied, deletion(w.get(model.ZoneKey(privateKey))))
	w.holds("zone corp.example private", "link "+string(spoke))
}

func TestAnEmptyListDoesNotHideAKnownZone(t *testing.T) {
	w := newWorld(t)
	handle := w.aws.Writer().Apply(t.Context(), []model.Change{newZone(model.Public, "one")})[0].Handle
	w.restart()
	w.box.Inject(sandbox.Fault{Action: "route53:ListHostedZonesByName", Effect: sandbox.EmptyList})
	key := model.ZoneKey(publicKey)
	if state := w.query(driver.Query{Zone: publicKey, Targets: []driver.Target{{Key: key, Expected: true, Handle: handle}}}); state.Resources[key].Token != "one" {
		t.Errorf("read %+v", state)
	}
}

func TestAnUnfinishedCreationIsFoundByItsToken(t *testing.T) {
	for name, fault := range map[string]sandbox.Fault{
		"lost reply":  {Action: "route53:CreateHostedZone", Effect: sandbox.LoseReply, Count: 1},
		"tags denied": {Action: "route53:ChangeTagsForResource", Status: http.StatusForbidden, Count: 1},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.box.Inject(fault)
			w.ends(driver.Unknown, newZone(model.Public, "one"))
			w.restart()
			w.ends(driver.Stale, newZone(model.Public, "one"))
			zone := w.get(model.ZoneKey(publicKey))
			if zone.Token != "one" || zone.Owner != "" {
				t.Fatalf("the zone is %+v", zone)
			}
			w.ends(driver.Applied, model.Change{Action: model.Mark, Key: zone.Key, Before: &zone})
			if got := w.get(zone.Key).Owner; got != owner {
				t.Errorf("its marker is %q", got)
			}
			w.holds("zone corp.example public")
		})
	}
}

func TestAZoneComesBackOnlyWithAFreshToken(t *testing.T) {
	w := newWorld(t)
	w.ends(driver.Applied, newZone(model.Public, "one"))
	first := w.get(model.ZoneKey(publicKey))
	w.call(ownID, http.MethodDelete, zonePath(spec.ZoneByID(first.Handle), ""), "")
	w.ends(driver.Stale, address(publicKey, "api"))
	w.ends(driver.Stale, newZone(model.Public, "one"))
	w.ends(driver.Applied, newZone(model.Public, "two"))
	w.ends(driver.Stale, deletion(first))
	w.holds("zone corp.example public")
}

func TestCreationsThatCannotWork(t *testing.T) {
	w := newWorld(t)
	byID := newZone(model.Public, "one")
	byID.Key.Zone = "route53:Z123"
	w.fails(byID, driver.Refused, model.ProviderConflict, string(publicKey))
	w.fails(newZone(model.Private, "one"), driver.Refused, model.ProviderConflict, "without a VPC")
	w.fails(newZone(model.Public, ""), driver.Refused, model.ProviderError, "token")
	w.theirCluster(otherID, "blue")
	w.fault(w.apply(newZone(model.Private, "one"), link(privateKey, spoke))[0].Err, model.ProviderConflict, "own account")
	w.holds()
}

func TestMoreTagsThanOneCallTakes(t *testing.T) {
	w := newWorld(t)
	tagged := func(prefix string, count int) model.Value {
		value := model.Value{Domain: domain, Visibility: model.Public, Tags: model.Tags{"kept": prefix}}
		for n := range count {
			value.Tags[fmt.Sprint(prefix, n)] = "<&>"
		}
		return value
	}
	change := newZone(model.Public, "one")
	change.After = tagged("a", 25)
	w.ends(driver.Applied, change)
	for _, after := range []model.Value{tagged("b", 48), tagged("c", 48), {Domain: domain, Visibility: model.Public}} {
		w.ends(driver.Applied, model.Change{Action: model.Update, Key: change.Key, Before: new(w.get(change.Key)), After: after})
		if got := w.get(change.Key); !got.Value.Equal(after) || got.Owner != owner {
			t.Errorf("the zone has %v of %q, want %v", got.Value.Tags, got.Owner, after.Tags)
		}
	}
}

func TestAZoneThatChangedSinceItWasReadStays(t *testing.T) {
	for name, meddle := range map[string]func(*world, model.ZoneID){
		"record": func(w *world, id model.ZoneID) { w.theirSet(id, "api", "A", holding("10.9.9.9")) },
		"link": func(w *world, id model.ZoneID) {
			w.call(ownID, http.MethodPost, zonePath(id, "/associatevpc"), "<R>"+vpcXML(spoke)+"</R>")
		},
		"marker": func(w *world, id model.ZoneID) {
			w.call(ownID, http.MethodPost, "/2013-04-01/tags/hostedzone/"+string(id[len(spec.ZonePrefix):]), "<R><RemoveTagKeys><Key>"+model.MarkerKey+"</Key></RemoveTagKeys></R>")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.ends(driver.Applied, newZone(model.Private, "one"), link(privateKey, hub))
			zone := w.get(model.ZoneKey(privateKey))
			meddle(w, spec.ZoneByID(zone.Handle))
			w.ends(driver.Stale, deletion(zone))
			w.get(zone.Key)
		})
	}
}

func TestAnEmptyZoneThatCannotGoIsAConflict(t *testing.T) {
	w := newWorld(t)
	w.ends(driver.Applied, newZone(model.Public, "one"))
	w.box.Inject(sandbox.Fault{Action: "route53:DeleteHostedZone", Status: http.StatusBadRequest, Code: "HostedZoneNotEmpty", Message: "DNSSEC is on"})
	w.fails(deletion(w.get(model.ZoneKey(publicKey))), driver.Refused, model.ProviderConflict, "DNSSEC")
}

func TestPurge(t *testing.T) {
	w := newWorld(t)
	w.ends(driver.Applied, newZone(model.Public, "one"))
	zone := w.get(model.ZoneKey(publicKey))
	w.theirOddSets(spec.ZoneByID(zone.Handle))
	w.ends(driver.Applied, hosts(publicKey, 1100)...)
	purge := deletion(zone)
	purge.Purge, purge.Contents = true, w.query(driver.Query{Zone: publicKey, WholeZone: true}).Resources

	w.box.Inject(sandbox.Fault{Action: "route53:ChangeResourceRecordSets", Status: http.StatusForbidden, Skip: 1, Count: 1})
	w.fails(purge, driver.Unknown, model.AccessDenied)
	w.ends(driver.Applied, purge)
	w.holds()
}

func TestAZoneThatIsLinkedDuringItsPurgeStays(t *testing.T) {
	w := newWorld(t)
	w.ends(driver.Applied, newZone(model.Private, "one"), link(privateKey, hub))
	w.ends(driver.Applied, address(privateKey, "api"))
	id := spec.ZoneByID(w.get(model.ZoneKey(privateKey)).Handle)
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && strings.Contains(r.URL.Path, "/rrset") {
			w.call(ownID, http.MethodPost, zonePath(id, "/associatevpc"), "<R>"+vpcXML(spoke)+"</R>")
		}
		w.box.ServeHTTP(reply, r)
	}))
	defer server.Close()
	w.config.Endpoint = server.URL
	w.restart()
	purge := func() model.Change {
		change := deletion(w.get(model.ZoneKey(privateKey)))
		change.Purge, change.Contents = true, w.query(driver.Query{Zone: privateKey, WholeZone: true}).Resources
		return change
	}
	w.ends(driver.Unknown, purge())
	w.get(model.LinkKey(privateKey, spoke))
	w.ends(driver.Applied, purge())
	w.holds()
}
