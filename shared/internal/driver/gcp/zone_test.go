package gcp

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/driver"
	"github.com/zonewarden/zonewarden/shared/internal/driver/gcp/spec"
	"github.com/zonewarden/zonewarden/shared/internal/sandbox/core"
	google "github.com/zonewarden/zonewarden/shared/internal/sandbox/gcp"
)

func TestReaderCannotWrite(t *testing.T) {
	if _, writes := New(spec.Config{}).Reader().(driver.Writer); writes {
		t.Error("the reader is a writer too")
	}
}

func TestLoopbackUsesNoCredentials(t *testing.T) {
	metadata := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the metadata server was asked") }))
	defer metadata.Close()
	t.Setenv("GCE_METADATA_HOST", metadata.Listener.Addr().String())
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", filepath.Join(t.TempDir(), "missing.json"))
	w := newWorld(t, "acme")
	w.before = func(r *http.Request) { same(t, r.Header.Get("Authorization"), "") }
	w.zone("corp")
	same(t, len(w.read()), 1)
	same(t, len(w.list()), 0)
}

func TestUnmanageableZones(t *testing.T) {
	for _, test := range []struct{ name, fields, want string }{
		{"corp", `"labels":{"goog-gke-node":""}`, "a zone that GKE manages"},
		{"corp", `"description":"Private zone for GKE cluster blue"`, "a zone that GKE manages"},
		{"gke-blue-0a1b2c3d-dns", `"labels":{}`, "a zone that GKE manages"},
		{"gke-blue-0a1b2c3d-dns-vpc", `"labels":{}`, "a zone that GKE manages"},
		{"gke-blue-0a1b2c3d-dns", `"labels":{"zonewarden_owner":"us"}`, ""},
		{"gke-blue-dns", `"labels":{}`, ""},
		{"corp", `"forwardingConfig":{}`, "a forwarding zone"},
		{"corp", `"peeringConfig":{}`, "a peering zone"},
		{"corp", `"serviceDirectoryConfig":{}`, "a Service Directory zone"},
		{"corp", `"reverseLookupConfig":{}`, "a managed reverse lookup zone"},
	} {
		w := newWorld(t)
		w.zone(test.name, test.fields)
		id := model.ZoneID("projects/acme/managedZones/" + test.name)
		state, err := w.Reader().Read(t.Context(), driver.Query{Zone: id})
		same(t, err, nil)
		same(t, state.Resources[model.ZoneKey(id)].Unmanageable, test.want)
		if test.want != "" {
			change := one(model.Change{Action: model.Create, Key: model.LinkKey(id, link("a").Network)})
			same(t, w.cost(func() { w.apply(change, driver.Refused) }).Writes, 0)
		}
	}
}

func TestANewZoneOfTheSameNameIsNotWritten(t *testing.T) {
	plans := map[string]func(*world) model.Change{
		"delete":  func(w *world) model.Change { return w.change(model.Delete, model.ZoneKey(corp)) },
		"relabel": func(w *world) model.Change { return w.change(model.Mark, model.ZoneKey(corp)) },
		"unlink":  func(w *world) model.Change { return w.change(model.Delete, link("a")) },
		"record":  func(w *world) model.Change { return w.change(model.Delete, model.RecordKey(corp, "api", model.A)) },
	}
	for name, plan := range plans {
		// The zone is replaced ahead of the writer's first request, or of its second.
		for turn := range 2 {
			t.Run(name, func(t *testing.T) {
				w := newWorld(t)
				build := func() {
					w.zone("corp", seenBy("a"))
					w.record("api", `"type":"A","ttl":5,"rrdatas":["10.0.0.1"]`)
				}
				build()
				change, left := plan(w), turn
				change.Purge = true
				w.before = func(*http.Request) {
					if left--; left == -1 {
						w.other(http.MethodDelete, zones+"/corp/rrsets/api.corp.example./A", "")
						w.other(http.MethodDelete, zones+"/corp", "")
						build()
					}
				}
				w.apply(one(change), driver.Stale)
				w.holds("link a", "record api.corp.example A 5 10.0.0.1")
				same(t, w.read()[model.ZoneKey(corp)].Owner, "")
			})
		}
	}
}

func TestZoneChangedSinceReadStays(t *testing.T) {
	for name, meanwhile := range map[string]func(*world){
		"relabelled": func(w *world) { w.other(http.MethodPatch, zones+"/corp", `{"labels":{"zonewarden_owner":"them"}}`) },
		"linked":     func(w *world) { w.other(http.MethodPatch, zones+"/corp", "{"+seenBy("x")+"}") },
		"filled":     func(w *world) { w.record("api", weighted) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.zone("corp", `"labels":{"zonewarden_owner":"us"}`)
			change := w.change(model.Delete, model.ZoneKey(corp))
			meanwhile(w)
			before := w.box.Dump()
			w.apply(one(change), driver.Stale)
			same(t, w.box.Dump(), before)
		})
	}
}

func TestPurge(t *testing.T) {
	w := newWorld(t)
	w.zone("corp")
	w.record("api", weighted)
	w.record("mail", `"type":"MX","ttl":5,"rrdatas":["10 mx.example."]`)
	w.box.SetPageSize(1)
	change := w.change(model.Delete, model.ZoneKey(corp))
	whole, err := w.Reader().Read(t.Context(), driver.Query{Zone: corp, WholeZone: true})
	same(t, err, nil)
	change.Purge, change.Contents = true, whole.Resources

	w.box.Deny(core.Match{Action: "dns.managedZones.delete"})
	isFault(t, w.apply(one(change), driver.Unknown)[0].Err, model.AccessDenied, "dns.managedZones.delete")
	w.holds()
	w.apply(one(change), driver.Refused)
	w.box.ClearDenials()
	w.apply(one(change), driver.Applied)
	same(t, w.box.Dump(), []string{})
}

func TestAZoneThatIsLinkedDuringItsPurgeStays(t *testing.T) {
	w := newWorld(t)
	w.zone("corp")
	w.record("api", weighted)
	purge := func() []model.Change {
		change := w.change(model.Delete, model.ZoneKey(corp))
		whole, err := w.Reader().Read(t.Context(), driver.Query{Zone: corp, WholeZone: true})
		same(t, err, nil)
		change.Purge, change.Contents = true, whole.Resources
		return one(change)
	}
	w.before = func(r *http.Request) {
		if r.Method == http.MethodPost {
			w.other(http.MethodPatch, zones+"/corp", "{"+seenBy("x")+"}")
		}
	}
	w.apply(purge(), driver.Unknown)
	w.holds("link x")
	w.apply(purge(), driver.Applied)
	same(t, w.box.Dump(), []string{})
}

func TestUnknownProjectIsNotAMissingZone(t *testing.T) {
	w := newWorld(t)
	w.box.Inject(core.Fault{Path: "*/projects/acme*", Status: http.StatusNotFound})
	_, err := w.Reader().Read(t.Context(), driver.Query{Zone: corp})
	isFault(t, err, model.ProviderError, "read project acme: 404")
	_, err = w.Reader().Resolve(t.Context(), model.ZoneRef{ID: corp})
	isFault(t, err, model.ProviderError, "read project acme: 404")
	w.apply(one(model.Change{Action: model.Create, Key: model.ZoneKey(corp), After: model.Value{Domain: "corp.example"}}), driver.Refused)
}

func TestZoneDeletedDuringARead(t *testing.T) {
	w := newWorld(t)
	w.zone("corp")
	w.before = func(r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/rrsets") {
			w.other(http.MethodDelete, zones+"/corp", "")
		}
	}
	same(t, len(w.read()), 0)
}

func TestResolve(t *testing.T) {
	w, now := newWorld(t), time.Now()
	w.now = func() time.Time { return now }
	byNumber := model.ZoneID("projects/" + google.ProjectNumber("acme") + "/managedZones/corp")
	resolves := func(id model.ZoneID, domain model.Name, visibility model.Visibility, reads int) {
		t.Helper()
		cost := w.cost(func() {
			got, err := w.Reader().Resolve(t.Context(), model.ZoneRef{ID: id})
			same(t, err, nil)
			same(t, got, model.ZoneRef{ID: corp, Provider: "gcp", Domain: domain, Visibility: visibility})
		})
		same(t, cost.Reads, reads)
	}
	w.zone("corp")
	resolves(corp, "corp.example", model.Private, 1)
	resolves(byNumber, "corp.example", model.Private, 1)
	resolves(byNumber, "corp.example", model.Private, 0)

	w.other(http.MethodDelete, zones+"/corp", "")
	now = now.Add(cachedRefMaxAge)
	resolves(byNumber, "", "", 2)
	w.zone("corp", `"dnsName":"other.example.","visibility":"public"`)
	resolves(corp, "other.example", model.Public, 1)
}
