package server

import (
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"

	"github.com/zonewarden/zonewarden/shared/internal/app"
	"github.com/zonewarden/zonewarden/shared/internal/core/ledger"
	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/gateway/caller"
	"github.com/zonewarden/zonewarden/shared/internal/intake"
	"github.com/zonewarden/zonewarden/shared/internal/store/memory"
)

const bound = "teams.pay.clusters"

func TestATeamAnnouncesItsOwnClusters(t *testing.T) {
	w := newWorld(t).withTeams(Access{Token: token}, "")
	first := w.creation("dev", "10.0.0.1", "team=pay")
	w.post(w.pay, first).want(t, 200, `"action":"create"`, "10.0.0.1")
	w.post(w.pay, w.creation("DEV", "10.0.0.2", "team=pay")).want(t, 200, `"action":"update"`)
	w.post(w.pay, first).want(t, 200, "older than", `"overruled":true`)
	w.post(w.pay, w.event("deleted", `"name": "dev", "uid": "earlier"`)).want(t, 200, "announcement-ignored")
	w.expect("api.dev", "10.0.0.2")
	w.get(w.pay, "/dev").want(t, 200, `"team":"pay"`, `"state":"ready"`)

	gone := w.deletion("dev")
	w.post(w.pay, gone).want(t, 200, `"action":"delete"`)
	w.post(w.pay, gone).want(t, 200)
	w.expect("api.dev")
	w.post(w.pay, w.creation("dev", "10.0.0.3", "team=pay"), w.creation("brief", "10.0.0.4", "team=pay"), w.deletion("brief")).want(t, 200)
	w.expect("api.dev", "10.0.0.3")
	w.expect("api.brief")
	w.settled()
}

func TestATeamCannotGetOut(t *testing.T) {
	world := newWorld(t)
	world.call("POST", "/v1/projects/acme/locations/europe-west1/clusters", `{"cluster": {"name": "cloudy"}}`)
	w := world.withTeams(Access{Token: token}, "")
	beforeMove := w.creation("moved", "10.0.0.5", "team=pay")
	w.post(w.pay, w.creation("mine", "10.0.0.1", "team=pay"), beforeMove, w.creation("hidden", "10.0.0.1", "team=pay")).want(t, 200)
	theirs, late := w.creation("theirs", "10.0.0.2", "team=ops"), w.creation("hidden", "10.0.0.7", "team=ops")
	for _, event := range []string{
		theirs, w.creation("platforms", "10.0.0.3"), w.creation("moved", "10.0.0.6", "team=ops"), w.creation("shared", "10.0.0.8", "team=pay", "audited=yes"),
		w.creation("was-theirs", "10.0.0.4", "team=ops"), w.deletion("was-theirs"), w.deletion("hidden"), late,
		w.event("created", `"name": "with-uid", "uid": "7", "api": ["10.0.0.2"], "labels": {"team": "ops"}`),
	} {
		w.post(token, event).want(t, 200)
	}
	mine := func(name string) string { return w.creation(name, "10.6.6.6", "team=pay") }
	const facts, only = `"name": "mine", "api": ["10.6.6.6"], "labels": {"team": "pay"}`, "may only send announcements"
	for _, attempt := range []struct {
		name, want string
		events     []string
	}{
		{"no label", "it has no label team, which the team wants to be pay", []string{w.creation("new", "10.6.6.6")}},
		{"another team's label", bound, []string{w.creation("new", "10.6.6.6", "team=ops")}},
		{"a label's value in capitals", `its label team is \"PAY\", and the team wants pay`, []string{w.creation("new", "10.6.6.6", "team=PAY")}},
		{"a label's key in capitals", bound, []string{w.creation("new", "10.6.6.6", "Team=pay", "team=ops")}},
		{"a pattern as a label", bound, []string{w.creation("new", "10.6.6.6", "team=*")}},
		{"labels that fit two teams", "it fits another team too", []string{w.creation("new", "10.6.6.6", "team=pay", "audited=yes")}},
		{"handing a cluster to another team", bound, []string{w.creation("mine", "10.6.6.6", "team=ops")}},
		{"handing a cluster to the platform", bound, []string{w.creation("mine", "10.6.6.6")}},
		{"an old event with another team's label", bound, []string{eventAt(time.Unix(1e9, 0), "created", `"name": "mine", "labels": {"team": "ops"}`)}},
		{"another team's name", bound, []string{mine("theirs")}},
		{"that name in capitals", bound, []string{mine("Theirs")}},
		{"the platform's name", bound, []string{mine("platforms")}},
		{"a name that the config lists", bound, []string{mine("listed")}},
		{"a cloud's name", bound, []string{mine("cloudy")}},
		{"a cluster that fits two teams", bound, []string{mine("shared")}},
		{"the name of another team's deleted cluster", bound, []string{mine("was-theirs")}},
		{"a name whose newest creation, though deleted, is another team's", bound, []string{mine("hidden")}},
		{"another team's name with a new uid", bound, []string{w.event("created", `"name": "with-uid", "uid": "8", "labels": {"team": "pay"}`)}},
		{"another team's name and uid", bound, []string{w.event("created", `"name": "with-uid", "uid": "7", "labels": {"team": "pay"}`)}},
		{"deleting another team's cluster", bound, []string{w.deletion("theirs")}},
		{"deleting it with a label", bound, []string{w.event("deleted", `"name": "theirs", "labels": {"team": "pay"}`)}},
		{"deleting its next incarnation", bound, []string{w.event("deleted", `"name": "with-uid", "uid": "8"`)}},
		{"deleting a cloud's cluster", bound, []string{w.deletion("cloudy")}},
		{"a tombstone for a name that is not announced yet", bound, []string{w.event("deleted", `"name": "future", "labels": {"team": "pay"}`)}},
		{"a tombstone for a name that was another team's", bound, []string{w.deletion("was-theirs")}},
		{"a replay from before the cluster moved", bound, []string{beforeMove}},
		{"deleting a cluster that has moved", bound, []string{w.deletion("moved")}},
		{"another team's event, with its id and time", bound, []string{strings.Replace(theirs, `"ops"`, `"pay"`, 1)}},
		{"another source, and attributes that name a team", bound, []string{strings.Replace(w.deletion("theirs"), `"source": "ci"`, `"source": "ops", "team": "", "Team": "ops"`, 1)}},
		{"a creation from the future", "in the future", []string{eventAt(time.Now().Add(50*time.Minute), "created", facts)}},
		{"a tombstone from the future", "in the future", []string{eventAt(time.Now().Add(50*time.Minute), "deleted", `"name": "mine", "uid": "next"`)}},
		{"a batch that ends out of bounds", bound, []string{mine("new"), w.deletion("mine"), w.deletion("theirs")}},
		{"a batch with a sweep", only, []string{mine("new"), `{"zonewarden": "sweep"}`}},
		{"a tick", only, []string{`{"zonewarden": "tick"}`}},
		{"a wrapped announcement", bound, []string{`{"detail-type": "x", "source": "ci", "detail": ` + w.deletion("theirs") + `}`}},
		{"a cloud's event", only, []string{string(w.cloud.Events()[0])}},
		{"an event about nothing", only, []string{`{"specversion": "1.0", "id": "1", "source": "ci", "type": "other"}`}},
	} {
		w.unchanged(attempt.name, func() {
			if got := w.post(w.pay, attempt.events...); got.status != 403 || !strings.Contains(got.body, attempt.want) {
				t.Errorf("%s: %d %s", attempt.name, got.status, got.body)
			}
		})
	}
	w.unchanged("a malformed, far-future or large delivery", func() {
		w.post(w.pay, mine("new"), w.event("created", `"name": "new", "team": "ops"`)).want(t, 400, "unknown key")
		w.post(w.pay, eventAt(time.Now().AddDate(50, 0, 0), "created", facts)).want(t, 400, "hour ahead")
		w.post(w.pay, slices.Repeat([]string{mine("new")}, maxTeamBatch+1)...).want(t, 413)
	})
	for _, route := range []string{"POST /reconcile", "GET /", "GET /metrics", "OPTIONS /events", "GET /events", "POST /v1/status", "GET /external-dns", "POST /external-dns/records"} {
		method, path, _ := strings.Cut(route, " ")
		w.unchanged(route, func() { w.request(w.pay, method, path, "{}").want(t, 403, only) })
	}
	send(t, "POST", w.url+"/events?access_token="+w.pay, w.deletion("theirs")).want(t, 403, bound)
	w.expect("api.theirs", "10.0.0.2")
	w.settled()
}

// The platform hands a cluster to another team at each point of the first team's request in turn.
func TestARaceCannotGetRoundTheBounds(t *testing.T) {
	w := newWorld(t).withTeams(Access{Token: token}, "")
	platform := app.NewService(w.store, nil, silent)
	for kind, attempt := range map[string]func(name string) string{
		"delete": w.deletion, "repoint": func(name string) string { return w.creation(name, "10.6.6.6", "team=pay") },
	} {
		// Once the team's event is stored, the older handover is rightly ignored.
		for at, stored := int64(1), false; !stored; at++ {
			name := fmt.Sprint(kind, at)
			w.post(w.pay, w.creation(name, "10.0.0.1", "team=pay")).want(t, 200)
			handover, err := intake.Message("test", []byte(w.creation(name, "10.0.0.2", "team=ops")))
			w.must(err)
			var calls atomic.Int64
			var moved atomic.Bool
			w.beforeCall.Store(new(func() {
				if calls.Add(1) == at {
					platform.Handle(w.Context(), handover, nil)
					doc, err := ledger.Open(w.store).Clusters.Get(w.Context(), model.ClusterID("announced:"+name))
					moved.Store(err == nil && doc.Data.Facts.Labels["team"] == "ops")
				}
			}))
			got := w.post(w.pay, attempt(name))
			w.beforeCall.Store(nil)
			if stored = !moved.Load(); !stored {
				got.want(t, 403, bound)
				w.expect("api."+name, "10.0.0.2")
			} else if at < 4 {
				t.Fatalf("the handover failed at call %d, before the team's event could be stored", at)
			}
		}
	}
	platform.Run(w.Context(), model.Sweep)
	w.settled()
}

func TestATeamWhoseClockIsAheadCannotSilenceThePlatform(t *testing.T) {
	w := newWorld(t).withTeams(Access{Token: token}, "")
	w.post(w.pay, eventAt(time.Now().Add(700*time.Millisecond), "created", `"name": "dev", "api": ["10.0.0.1"], "labels": {"team": "pay"}`)).want(t, 200)
	w.expect("api.dev", "10.0.0.1")
	w.post(token, eventAt(time.Now(), "deleted", `"name": "dev"`)).want(t, 200)
	w.expect("api.dev")
	w.settled()
}

func TestATeamReadsOnlyItsOwnClusters(t *testing.T) {
	world := newWorld(t)
	world.call("POST", "/v1/projects/acme/locations/europe-west1/clusters", `{"cluster": {"name": "twin"}}`)
	w := world.withTeams(Access{Token: token}, "safety: {breaker: {clusters: 1, within: 10m}},")
	secrets := []string{"secret", "10.7.", "digest", "projects/acme/locations"}
	w.post(token, w.creation("secret-1", "10.7.0.1", "team=ops", "wants=shop", "pool=yes"), w.creation("secret-2", "10.7.0.2", "team=ops"),
		w.creation("secret-3", "10.7.0.3"), w.creation("twin", "10.0.0.2", "team=pay"), w.creation("held", "10.0.0.3", "team=pay")).want(t, 202)
	w.post(token, w.deletion("secret-2"), w.deletion("secret-3")).want(t, 202, "digest")
	w.lacks(w.post(w.pay, w.deletion("held")).want(t, 202, "deletion-held"), secrets...)

	// Another team's work is queued in the zone, so the team's run does it.
	queued, err := intake.Message("test", []byte(w.creation("secret-4", "10.7.0.4", "team=ops")))
	w.must(err)
	active, err := app.NewService(w.store, nil, silent).Active(w.Context())
	w.must(err)
	run, err := active.Begin(w.Context())
	w.must(err)
	run.Submit(w.Context(), queued[0], func(bool, error) {})
	w.expect("api.secret-4")
	w.lacks(w.post(w.pay, w.creation("mine", "10.0.0.1", "team=pay", "wants=shop", "pool=yes")).want(t, 202, "another cluster has the name"), secrets...)
	w.expect("api.secret-4", "10.7.0.4")
	w.expect("pool", "10.0.0.1", "10.7.0.1")

	w.get(token, "/mine").want(t, 200, "secret-1 came first")
	w.get(token, "/twin").want(t, 400, "names 2 clusters")
	for path, want := range map[string]string{
		"": "held listed mine twin", "?team=pay": "held listed mine twin", "?zone=corp.example&state=attention": "held mine twin", "?label=team=ops": "",
		"/mine": "mine", "/held": "held", "/twin": "twin", "/secret-1": "", "/announced:secret-1": "", "/projects/acme/locations/europe-west1/clusters/twin": "",
	} {
		got := w.get(w.pay, path)
		if w.lacks(got, secrets...); w.names(got) != want {
			t.Errorf("%s shows %q, want %q", path, w.names(got), want)
		}
	}
	// Another team's label looks like one that nobody has.
	w.get(w.pay, "?label=team=ops").want(t, 200, `no cluster of team pay has the value \"ops\" in its label \"team\"; there is \"pay\""`)
	if theirs, nobodys := w.get(w.pay, "/secret-1"), w.get(w.pay, "/secret-9"); theirs.body != nobodys.body {
		t.Errorf("another team's cluster can be told from none:\n%s%s", theirs.body, nobodys.body)
	}
	for _, pair := range [][2]response{
		{w.post(w.pay, w.deletion("secret-1")), w.post(w.pay, w.deletion("secret-9"))},
		{w.get(w.pay, "?team=ops"), w.get(w.pay, "?team=none")},
	} {
		pair[0].want(t, 403, strings.Replace(pair[1].want(t, 403).body, "secret-9", "secret-1", 1))
	}
}

func TestATeamsTokenEnds(t *testing.T) {
	w := newWorld(t).withTeams(Access{Token: token}, "")
	l, ops, second := ledger.Open(w.store), w.issue("ops"), w.issue("pay")
	for _, forged := range []string{w.pay + "A", strings.Replace(w.pay, ".pay.", ".ops.", 1), "zonewarden-team.pay.", "zonewarden-team."} {
		w.get(forged, "").want(t, 401)
	}

	backup, err := ledger.Export(w.Context(), w.store)
	w.must(err)
	var text bytes.Buffer
	w.must(backup.Write(&text))
	if secret := w.pay[strings.LastIndex(w.pay, ".")+1:]; strings.Contains(text.String(), secret) {
		t.Error("the token is in the ledger")
	}
	backup, err = ledger.ReadBackup("export", &text)
	w.must(err)
	imported := memory.New()
	w.must(backup.Restore(w.Context(), imported))
	if root, err := ledger.Open(imported).Root.Get(w.Context()); err != nil || caller.TeamOf(root.Data, w.pay) != "pay" {
		t.Errorf("the token did not survive an import: %v", err)
	}

	if revoked, err := caller.RevokeForTeam(w.Context(), l, "pay"); revoked != 2 || err != nil {
		t.Fatalf("revoked %d: %v", revoked, err)
	}
	w.get(w.pay, "").want(t, 401, "revoked")
	w.get(second, "").want(t, 401)
	third := w.issue("pay")
	w.get(third, "").want(t, 200)
	for _, teams := range []string{opsTeam, allTeams} {
		w.activateTeams(teams, "")
		w.post(third, w.creation("dev", "10.0.0.1", "team=pay")).want(t, 401)
		w.get(ops, "").want(t, 200)
	}
	w.expect("api.dev")

	w.store.down.Store(true)
	w.lacks(w.get(ops, "").want(t, 503), "secret.example")
	if err := (Access{Token: ops}).Check("127.0.0.1:0"); err == nil {
		t.Error("a team's token may be serve's own")
	}
}

func TestATeamsSubject(t *testing.T) {
	world := newWorld(t)
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	world.must(err)
	keys := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "one", Algorithm: oidc.RS256}}}
	issuer := httptest.NewServer(keys)
	defer issuer.Close()
	keys.SetIssuer(issuer.URL)
	signed := func(audience, subject string) string {
		return oidctest.SignIDToken(key, "one", oidc.RS256, fmt.Sprintf(`{"iss": %q, "aud": %q, "sub": %q, "exp": %d}`, issuer.URL, audience, subject, time.Now().Add(time.Hour).Unix()))
	}
	w := world.withTeams(Access{Token: token, Issuer: issuer.URL, Audience: "dns"}, "")
	pay := signed("dns", "repo:acme/pay")
	w.post(pay, w.creation("dev", "10.0.0.1", "team=pay")).want(t, 200)
	w.unchanged("a refusal", func() {
		w.post(pay, w.creation("dev", "10.0.0.2", "team=ops")).want(t, 403, bound)
		w.request(pay, "POST", "/reconcile", "").want(t, 403)
		w.request(pay, "GET", "/external-dns/records", "").want(t, 403)
		w.post(signed("dns", "repo:acme/PAY"), w.deletion("dev")).want(t, 403, "no team's subjects")
		w.post(signed("mail", "repo:acme/pay"), w.deletion("dev")).want(t, 401)
	})
	w.activateTeams(opsTeam, "")
	w.post(pay, w.deletion("dev")).want(t, 403)
	w.expect("api.dev", "10.0.0.1")

	// A subject that serve lists has every right, though a team lists it too.
	w = world.withTeams(Access{Issuer: issuer.URL, Audience: "dns", Subjects: []string{"repo:acme/pay"}}, "")
	w.post(pay, w.creation("other", "10.0.0.2", "team=ops")).want(t, 200)
	w.settled()
}

func TestWithoutAuthenticationThereAreNoTeamsCallers(t *testing.T) {
	w := newWorld(t).withTeams(Access{}, "")
	w.post(w.pay, w.creation("dev", "10.0.0.1", "team=ops")).want(t, 200)
	w.request("", "POST", "/reconcile", "").want(t, 200)
	w.expect("api.dev", "10.0.0.1")
}

func TestATeamsPollReadsOneCluster(t *testing.T) {
	world := newWorld(t)
	world.call("POST", "/v1/projects/acme/locations/europe-west1/clusters", `{"cluster": {"name": "cloudy", "resourceLabels": {"team": "pay", "wants": "shop"}}}`)
	w := world.withTeams(Access{Token: token}, "")
	var requests atomic.Int64
	w.beforeCall.Store(new(func() { requests.Add(1) }))
	w.get(w.pay, "/cloudy").want(t, 200, `"name":"shop"`, `"name":"api.cloudy"`)
	if requests.Load() > 10 {
		t.Errorf("it took %d requests, with the check of the token", requests.Load())
	}
}

func TestStatusRoutes(t *testing.T) {
	w := newWorld(t).withTeams(Access{Token: token}, "")
	w.post(token, w.creation("a", "10.0.0.1", "team=ops", "env=a=b, c"), w.event("created", `"name": "b"`)).want(t, 202)
	for path, want := range map[string]string{
		"": "a b listed", "/A": "a", "/none": "", "?team=ops": "a", "?label=env%3Da%3Db,+c&label=team=ops": "a", "?label=env=": "",
		"?state=ready": "a listed", "?state=waiting&state=failed": "b", "?zone=Corp.Example.": "a listed",
		"?zone=projects/acme/managedZones/corp&team=pay": "listed", "?zone=other.example": "",
	} {
		if got := w.names(w.get(token, path)); got != want {
			t.Errorf("%s shows %q, want %q", path, got, want)
		}
	}
	w.lacks(w.get(token, "?team=ops"), "address-missing")
	for _, path := range []string{"/", "/a%20b", "/a?state=ready", "?teams=ops", "?team=", "?team=none", "?team=ops&team=pay", "?state=fine", "?label=env", "?zone=route54:x", "?a=%"} {
		w.get(token, path).want(t, 400, `"error"`)
	}
	w.get("", "").want(t, 401)
}
