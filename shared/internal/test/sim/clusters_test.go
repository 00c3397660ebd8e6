package sim

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"strconv"
	"time"

	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/driver"
	azurespec "github.com/zonewarden/zonewarden/shared/internal/driver/azure/spec"
)

// cluster is the truth about one name, which clusters may bear in turn.
type cluster struct {
	name      string
	announced bool

	alive bool
	// incarnation rises at each birth, and revision at each change.
	incarnation, revision int
	// address is the last byte of its API server's. With 0 it has none.
	address  int
	form     form
	network  int
	green    bool
	deleting bool
	// unlabelled says that no rule of a config with safety matches it.
	unlabelled bool
	// lost says that its scope has gone with it, so that every read is forbidden.
	lost bool

	// lastAsked is how things stood when its status was last read.
	lastAsked [5]int
	// undelivered counts its events that have not been acknowledged.
	undelivered int
	// commanded says that the operator is busy with it.
	commanded bool
	// releasedAt is the step at which it was released, while it is.
	releasedAt   int
	everReleased bool
}

// form is how a cluster's API server is reached.
type form int

const (
	ipv4 form = iota
	ipv6
	hostName
	// ownName is a host name too: the one that the names rule usually gives it.
	ownName
)

// addressTypes are the record types that the forms call for.
var addressTypes = []model.RecordType{ipv4: model.A, ipv6: model.AAAA, hostName: model.CNAME, ownName: model.CNAME}

func (c *cluster) id() model.ClusterID {
	if c.announced {
		return model.ClusterID("announced:" + c.name)
	}
	return model.ClusterID("aks:" + c.name)
}

func (c *cluster) endpoint() string {
	switch c.form {
	case ipv6:
		return fmt.Sprintf("fd00::%d", c.address)
	case hostName:
		return fmt.Sprintf("h%d.example.net", c.address)
	case ownName:
		return "api." + c.name + ".corp.example"
	case ipv4:
	}
	return fmt.Sprintf("10.0.0.%d", c.address)
}

func (w *world) facts(c *cluster) model.Cluster {
	facts := model.Cluster{
		ID: c.id(), Incarnation: strconv.Itoa(c.incarnation), Kind: azurespec.AKS, Name: c.name, Phase: model.Running, Source: source,
		Labels:   model.Tags{"green": strconv.FormatBool(c.green), "revision": strconv.Itoa(c.revision)},
		Networks: []model.Network{{ID: w.network(c.network), Provider: w.home}},
	}
	switch {
	case c.address == 0:
		facts.API.AddressPending = true
	case c.form >= hostName:
		facts.API.Host = model.Name(c.endpoint())
	default:
		facts.API.Addresses = []netip.Addr{netip.MustParseAddr(c.endpoint())}
	}
	if c.unlabelled {
		facts.Labels["lost"] = "true"
	}
	if c.deleting {
		facts.Phase = model.Deleting
	}
	return facts
}

// change alters a cluster, and gives the event that tells of it.
func (w *world) change(c *cluster, edit func(*cluster)) model.Event {
	wasAlive := c.alive
	edit(c)
	if c.revision++; c.alive && !wasAlive {
		c.incarnation++
	}
	w.logf("cluster %+v", *c)
	w.stopCounting(c)
	w.reviewProtections(false)

	event := model.Event{ID: fmt.Sprintf("%s-%03d", c.name, c.revision), Hint: model.Hint{Cluster: c.id()}}
	if c.announced {
		// Its sender's clock never shows one time twice.
		at := time.Now().Add(time.Duration(c.revision)).UTC()
		event.Hint = model.Hint{Announcement: &model.Announcement{Cluster: w.facts(c), Deleted: !c.alive, Time: at, EventID: event.ID}}
	}
	return event
}

func (w *world) clusterOf(id model.ClusterID) *cluster { return w.clusters[id.Name()[0]-'a'] }

// source is where the clusters really are.
const source = "management cluster"

// remoteClusters is the world's clusters as one process reaches them.
type remoteClusters struct {
	*process
	elsewhere bool
}

func (s remoteClusters) readsWrongSource(f fault) bool {
	return s.elsewhere || f.kind == wrongSource && !s.rightSource
}

func (remoteClusters) Watches(id model.ClusterID) bool { return !id.IsAnnounced() }

func (remoteClusters) Locate(_ context.Context, hint model.Hint) ([]model.ClusterID, error) {
	return []model.ClusterID{hint.Cluster}, nil
}

func (s remoteClusters) Get(ctx context.Context, id model.ClusterID) (facts model.Cluster, err error) {
	unanswered := s.ask(ctx, func() string { return "get cluster " + id.Name() }, func(f fault) {
		switch c := s.world.clusterOf(id); {
		case s.readsWrongSource(f):
			s.world.needsSweep, err = true, &driver.GoneError{Source: "another " + source}
		case c.lost:
			err = &driver.Fault{Reason: model.AccessDenied, Message: "403", Forbidden: true}
		case c.alive:
			facts = s.world.facts(c)
			s.noteRead(c)
		default:
			err = &driver.GoneError{Source: source}
		}
	})
	return facts, cmp.Or(unanswered, err)
}

func (s remoteClusters) List(ctx context.Context) (sightings []driver.ListedCluster, err error) {
	err = s.ask(ctx, func() string { return "list clusters" }, func(f fault) {
		for _, c := range s.world.clusters {
			if c.alive && !c.announced && !s.readsWrongSource(f) && (f.kind != shortList || s.chance(0.3)) {
				sightings = append(sightings, driver.ListedCluster{ID: c.id(), Facts: new(s.world.facts(c))})
				s.noteRead(c)
			}
		}
	})
	return sightings, err
}
