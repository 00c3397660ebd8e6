package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/zonewarden/zonewarden/shared/internal/core/ledger"
	"github.com/zonewarden/zonewarden/shared/internal/gateway/caller"
	"github.com/zonewarden/zonewarden/shared/internal/gateway/webhook"
	"github.com/zonewarden/zonewarden/shared/internal/server"
	"github.com/zonewarden/zonewarden/shared/internal/test/webhookclient"
)

// How many times the work may grow with ten times the clusters, by what has to be read for the answer.
const (
	aboutOne = 2
	aboutAll = 12
)

// onePublisher lets one cluster of the fleet use the gateway.
const onePublisher = `  - {name: apps, match: {name: c00005}, zone: "` + labelledZone + `", externalDns: {allow: ["*.{{.Name}}"]}}` + "\n"

type fleetCommand struct {
	line   string
	status int
	growth float64
}

// fleetCommands run in this order, on one ledger. new.json and gone.json are events about the cluster
// c99999, and made-up.yaml describes another. empty.yaml names an empty ledger.
var fleetCommands = []fleetCommand{
	{"validate", 0, aboutOne},
	{"configs", 0, aboutOne},
	{"status c00001", 0, aboutOne},
	{"plan --cluster c00001", 0, aboutOne},
	{"plan --cluster-file made-up.yaml", 2, aboutOne},
	{"reconcile --cluster c00001", 0, aboutOne},
	{"token c00005", 0, aboutOne},
	{"token c00005 --revoke", 0, aboutOne},
	{"replay new.json --dry-run", 2, aboutOne},
	{"replay new.json", 0, aboutOne},
	{"announce c00004 --deleted", 0, aboutOne},
	{"replay gone.json", 0, aboutOne},
	{"forget c00002", 0, aboutOne},
	{"explain fleet-api.c00001.z1.example", 0, aboutAll},
	{"history fleet-api.c00001.z1.example", 0, aboutAll},
	{"history --cluster c00001", 0, aboutAll},
	{"restore fleet-api.c99999.z1.example", 0, aboutAll},
	{"release --cluster c00003", 0, aboutAll},
	{"release --cluster c00003 --undo", 0, aboutOne},
	{"__complete forget c", 0, aboutAll},
	{"status", 0, aboutAll},
	{"status --output html", 0, aboutAll},
	{"history", 0, aboutAll},
	{"doctor", 0, aboutAll},
	{"audit", 0, aboutAll},
	{"audit --prune", 0, aboutAll},
	{"restore --since 1h --dry-run", 2, aboutAll},
	{"plan", 0, aboutAll},
	{"ledger export backup.jsonl", 0, aboutAll},
	{"ledger import backup.jsonl --config empty.yaml", 0, aboutAll},
}

// everyRecordCommands check every record, and then change each. ttl.yaml changes every TTL.
var everyRecordCommands = []fleetCommand{
	{"reconcile", 0, aboutAll},
	{"activate --config ttl.yaml", 0, aboutAll},
	{"reconcile --config ttl.yaml", 0, aboutAll},
	{"rollback", 0, aboutAll},
	{"release --all", 0, aboutAll},
	{"release --all --undo", 0, aboutAll},
}

var fleetRoutes = []struct {
	method, path string
	growth       float64
}{
	{http.MethodGet, "/readyz", aboutOne},
	{http.MethodGet, "/readyz/config", aboutOne},
	{http.MethodPost, "/events", aboutOne},
	{http.MethodGet, "/v1/status/c00001", aboutOne},
	{http.MethodGet, "/v1/status", aboutAll},
	{http.MethodGet, "/metrics", aboutAll},
	{http.MethodGet, "/", aboutAll},
	{http.MethodPost, "/reconcile", aboutAll},
}

// spent is what one command or route took.
type spent struct {
	what   string
	growth float64
	cpu    time.Duration
	// requests and documents are of the ledger, and calls are to DNS.
	requests, documents, calls int
}

// leastCPU is the time below which a ratio would be mostly noise.
const leastCPU = 10 * time.Millisecond

// commandList is what is run on one fleet: the routes, if they are wanted, and then some commands.
type commandList struct {
	commands []fleetCommand
	routes   bool
}

// measure compares what each command and route takes, in two fleets.
func (list commandList) measure(ctx context.Context, b *bench) error {
	small, err := b.runEverything(ctx, list, b.size/growthFactor)
	if err != nil {
		return err
	}
	large, err := b.runEverything(ctx, list, b.size)
	for i, l := range large {
		s := small[i]
		compare := func(what string, from, to, least int64) {
			ratio := float64(max(to, least)) / float64(max(from, least))
			b.add(row{what: l.what + ": " + what, measured: ratio, target: l.growth, unit: "x", note: fmt.Sprintf("%d to %d", from, to)})
		}
		compare("ms of CPU", s.cpu.Milliseconds(), l.cpu.Milliseconds(), leastCPU.Milliseconds())
		compare("ledger requests", int64(s.requests), int64(l.requests), 1)
		compare("documents read", int64(s.documents), int64(l.documents), 1)
		if l.calls > 0 {
			compare("DNS calls", int64(s.calls), int64(l.calls), 1)
		}
	}
	return err
}

func (b *bench) runEverything(ctx context.Context, list commandList, size int) ([]spent, error) {
	r := newRig(false)
	defer r.close()
	fleet, err := newSpread(ctx, r, 2, fleetRule(labelledZone)+onePublisher)
	if err = cmp.Or(err, fleet.fill(ctx, r, 0, size)); err != nil {
		return nil, err
	}
	// The other processes are on the real clock.
	r.clock.flow()
	var routes []spent
	if list.routes {
		if routes, err = runRoutes(ctx, r, fleet); err != nil {
			return nil, err
		}
	}
	commands, err := b.runCommands(ctx, r, fleet, list.commands)
	return append(routes, commands...), err
}

// runRoutes serves them in this process, so their time includes the client's and the sandbox's.
func runRoutes(ctx context.Context, r *rig, fleet spread) (all []spent, err error) {
	measure := func(what string, growth float64, work func() error) error {
		runtime.GC() // Earlier garbage is not this route's cost.
		before, failure := cpuTime()
		var after time.Duration
		c, err := r.cost(func() error {
			err := work()
			after, _ = cpuTime()
			return err
		})
		all = append(all, spent{what, growth, after - before, c.ledger.requests.total(), c.ledger.documents, c.calls.total()})
		return cmp.Or(failure, err)
	}
	event := string(fleet.arrivals(1, 2)[0])
	err = serveWith(ctx, server.Options{Store: r.ledger, Local: r.config}, func(s served) (err error) {
		for _, route := range fleetRoutes {
			err = cmp.Or(err, measure(route.method+" "+route.path, route.growth, func() error { return s.request(ctx, route.method, route.path, event) }))
		}
		return err
	})
	service, failure := r.service(ctx)
	token, _, refusal := caller.Issue(ctx, ledger.Open(r.ledger), "announced:c00005")
	if err = cmp.Or(err, failure, refusal); err != nil {
		return nil, err
	}
	client := webhookclient.Client{Gateway: r.gateway(service), Token: token}
	wanted := webhook.Endpoints{{Name: appPrefix + "0.c00005." + fleet.domain(5), Type: "A", Targets: []string{address(0)}}}
	for _, what := range []string{"external-dns adds a name", "external-dns changes nothing"} {
		err = cmp.Or(err, measure(what, aboutOne, func() error {
			_, err := client.Pass(ctx, wanted)
			return err
		}), r.expectPublished(1))
	}
	return all, err
}

func (b *bench) runCommands(ctx context.Context, r *rig, fleet spread, commands []fleetCommand) (all []spent, err error) {
	self, failure := os.Executable()
	dir, err := b.export(ctx, r)
	if err = cmp.Or(failure, err); err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	const extra = 99999
	write := func(name, text string) error { return os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600) }
	err = errors.Join(
		writeEvents(dir, "new.json", fleet.arrivals(extra, extra+1)...), writeEvents(dir, "gone.json", departure(extra)),
		write("made-up.yaml", fmt.Sprintf("{name: made-up, api: 10.255.0.1, networks: [%q], labels: {zone: %q}}", route53.network(0), fleet[0])),
		write("ttl.yaml", withOtherTTL(r.yaml)), write("empty.yaml", strings.Replace(r.yaml, fileLedger, "sqlite:empty.db", 1)),
	)
	for _, command := range commands {
		var used consumption
		c, failure := r.cost(func() (err error) {
			used, err = b.programs.exiting(ctx, dir, command.status, self, strings.Fields(asCommand+" "+command.line)...)
			return err
		})
		requests, documents, unread := takeUsage(filepath.Join(dir, usageFile))
		all, err = append(all, spent{command.line, command.growth, used.cpu, requests, documents, c.calls.total()}), errors.Join(err, failure, unread)
	}
	return all, err
}
