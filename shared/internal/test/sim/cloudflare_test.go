package sim

import (
	"context"
	"slices"

	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/driver"
)

// Cloudflare has no conditional writes. Its driver reads again, and then names records by their
// ids, so a write fails only if its record has been deleted since. Each value is a record with its
// own marker, so a set of ours can gain other people's values, and those of our own late writes.
// It is not among the providers, so that the other worlds are what their seeds have always given.
const cloudflare model.Provider = "cloudflare"

const cloudflareBlock = "cloudflare: {tokenEnv: UNUSED}\n"

func onCloudflare(zone model.ZoneID) bool { return driver.ProviderOf(zone) == cloudflare }

// placed moves the shared zone, the parent zone or both to Cloudflare, in a world that uses it.
func (w *world) placed(p placement) placement {
	if !w.usesCloudflare {
		return p
	}
	return pick(w.scheduler, placement{cloudflare, p.child, cloudflare}, placement{cloudflare, p.child, p.parent}, placement{p.home, p.child, cloudflare})
}

// lastRead is what the driver saw just before it wrote.
type lastRead struct {
	step int
	sets map[model.Key]resource
}

// readAgain gives an outcome if the write is not to be sent.
func (d remoteDNS) readAgain(ctx context.Context, changes []model.Change) (read lastRead, outcome driver.Outcome) {
	w := d.world
	err := d.ask(ctx, func() string { return "read again " + changes[0].Key.String() }, func(fault) {
		read = lastRead{w.step, map[model.Key]resource{}}
		for _, change := range changes {
			if outcome = w.refusalOf(request{changes: changes, zone: w.zone(change.Key.Zone)}, change); outcome.Result != "" {
				return
			}
			if found := w.resources[change.Key]; found != nil {
				if read.sets[change.Key] = *found; change.Before.Version != w.asRead(change.Key).Version {
					outcome = stale
					return
				}
			}
		}
	})
	switch {
	case err != nil && ctx.Err() != nil:
		outcome = driver.Outcome{Result: driver.Skipped}
	case err != nil:
		outcome = driver.Outcome{Result: driver.Refused, Err: err}
	case w.racing && w.pickFault != nil && w.chance(0.15):
		pick(w.scheduler, w.interfere, w.addOthersValue)()
	}
	return read, outcome
}

// acceptByID is Cloudflare's answer to a batch.
func (w *world) acceptByID(r request) driver.Outcome {
	for _, change := range r.changes {
		if refusal := w.refusalByID(r, change); refusal.Result != "" {
			w.logf("  %s", refusal.Result)
			return refusal
		}
	}
	for _, change := range r.changes {
		w.applyByID(r, change)
	}
	return driver.Outcome{Result: driver.Applied}
}

func (w *world) refusalByID(r request, change model.Change) driver.Outcome {
	found, read := w.resources[change.Key], r.lastRead.sets[change.Key]
	staying := func(key model.Key) bool {
		deleted := slices.ContainsFunc(r.changes, func(c model.Change) bool { return c.Key == key && c.Action == model.Delete })
		return !deleted || len(w.resources[key].others) > 0 || len(w.resources[key].addedSince(r.lastRead.sets[key])) > 0
	}
	repeats := func(values []string) bool {
		return slices.ContainsFunc(values, func(v string) bool { return slices.Contains(change.After.Data, v) })
	}
	switch {
	case w.zone(change.Key.Zone) == nil:
		return stale
	case change.Action == model.Create && (slices.ContainsFunc(w.related(change.Key, excludes), staying) || found != nil && change.Key.Type == model.CNAME):
		return conflict("a CNAME cannot share a name")
	case change.Action == model.Create:
		if found != nil && (repeats(found.value.Data) || repeats(found.others)) {
			return stale
		}
	case found == nil || found.createdAt != read.createdAt:
		return stale
	case change.Action == model.Update && (repeats(found.others) || repeats(found.addedSince(read))):
		return stale
	case change.Action == model.Delete && found.changed != read.changed && r.fault == "":
		// The reply shows that the record had been edited, and the driver puts it back.
		return stale
	}
	return driver.Outcome{}
}

// applyByID makes a change, and leaves alone the records and the fields that it does not name.
func (w *world) applyByID(r request, change model.Change) {
	key, read := change.Key, r.lastRead.sets[change.Key]
	var was resource
	if found := w.resources[key]; found != nil {
		was = *found
	}
	w.apply(r, change)
	now, added := w.resources[key], was.addedSince(read)
	switch {
	case change.Action == model.Create && was.marked:
		was.value.Data, was.added = union(was.value.Data, change.After.Data), slices.Concat(was.added, change.After.Data)
		*now = was
	case change.Action == model.Create:
		now.others = was.value.Data
	case change.Action == model.Delete && len(added) > 0:
		was.value.Data, was.added, was.createdAt = union(added), nil, w.step
		w.resources[key], w.wasOurs[key] = &was, true
	case change.Action == model.Delete && len(was.others) > 0:
		w.createAsOther(key, model.Value{TTL: 300, Data: was.others})
	case change.Action == model.Unmark && len(added) > 0:
		now.others = union(was.others, slices.DeleteFunc(slices.Clone(was.value.Data), func(v string) bool { return slices.Contains(added, v) }))
		now.value.Data, now.added, now.marked, now.ours, now.createdAt = union(added), nil, true, true, w.step
	case change.Action == model.Update:
		if now.value.Data = union(now.value.Data, added); read.marked == now.marked {
			now.marked, now.ours = was.marked, was.ours
		}
	}
	if now := w.resources[key]; now != nil {
		now.joinOthers()
	}
}

// addedSince lists the values that late writes of ours have added since a read.
func (t *resource) addedSince(read resource) []string {
	return slices.DeleteFunc(slices.Clone(t.added[min(len(read.added), len(t.added)):]), func(v string) bool { return !slices.Contains(t.value.Data, v) })
}

// joinOthers follows the loss of our marker, after which all the values are one set.
func (t *resource) joinOthers() {
	if !t.marked && len(t.others) > 0 {
		t.value.Data, t.others = union(t.value.Data, t.others), nil
	}
}

func union(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

// addOthersValue adds a record to a set of ours.
func (w *world) addOthersValue() {
	keys := slices.DeleteFunc(w.keys(), func(key model.Key) bool {
		return !onCloudflare(key.Zone) || !w.resources[key].marked || key.Type == model.CNAME || w.hasOthersValue(key)
	})
	if len(keys) > 0 {
		key := pick(w.scheduler, keys...)
		w.logf("somebody else adds a value to %s", key)
		w.noteTouched(key)
		w.resources[key].others = []string{othersValue(key.Type)}
	}
}

// racedWith says that somebody changed a record after the driver's last read, which no write can detect.
func (r request) racedWith(found *resource) bool {
	return r.lastRead.sets != nil && found.changed > r.lastRead.step
}

// latecomer is a record of ours, and the only value that a cluster has ever wanted there. Somebody else's record had it first.
type latecomer struct {
	record *resource
	data   string
}

// noteLatecomer comes before a want is added to those that a cluster has ever had.
func (w *world) noteLatecomer(c *cluster, want want) {
	h, found := claim{c, want.key}, w.resources[want.key]
	if found != nil && slices.Contains(found.others, want.data) && !w.everWantedBy[h] {
		w.latecomers[h] = latecomer{found, want.data}
	} else if w.latecomers[h].data != want.data {
		delete(w.latecomers, h)
	}
}

// holdsGoneClustersValue says that none of the clusters that want a record of ours can ever have had
// it, and that nothing else lets it stay.
func (w *world) holdsGoneClustersValue(key model.Key) bool {
	found := w.resources[key]
	return !w.everUnmanaged && !w.awaitsReplacement(key) && !slices.ContainsFunc(w.clusters, func(c *cluster) bool {
		return c.everReleased || slices.ContainsFunc(w.wants(c), func(want want) bool {
			return want.key.Slot() == key.Slot() && (w.latecomers[claim{c, key}] != latecomer{found, want.data} || !slices.Contains(found.others, want.data))
		})
	})
}

// leavesClustersAddress says that somebody else's record at the name that clusters compete for has an address
// of theirs. No record of ours can have that too, so ours goes with its cluster though the name is still wanted.
func (r request) leavesClustersAddress(key model.Key) bool {
	return key.Name == "www" && slices.ContainsFunc(r.lastRead.sets[key].others, func(v string) bool { return v != othersValue(key.Type) })
}
