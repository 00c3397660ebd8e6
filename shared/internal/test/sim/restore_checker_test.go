package sim

import (
	"maps"
	"slices"

	"github.com/zonewarden/zonewarden/shared/internal/core/model"
)

// restoreChecker is what the world remembers in order to check a restore. None of it comes
// from the ledger.
type restoreChecker struct {
	// lost has each resource as it was before our first change to it in the window. It is
	// nil until the window opens.
	lost map[model.Key]resource
	// atStart are the keys that existed when the window opened.
	atStart map[model.Key]bool
	// unseen are other people's links that came after the driver's last read of a zone's links,
	// while its deletion was on its way. Route 53 and Cloud DNS delete them with the zone, with no copy.
	unseen map[model.Key]bool
	// lastByUs says that the last write to a key was ours. byOthers are the keys that
	// somebody else has written since the losses.
	lastByUs, byOthers map[model.Key]bool
	// restored are the keys that a restore has written.
	restored map[model.Key]bool
	// reported are the keys for which a restore has given a condition.
	reported map[model.Key]bool
	// delegatedBy is the restore that last delegated to a zone.
	delegatedBy map[model.ZoneID]*process
}

func newRestoreChecker() *restoreChecker {
	return &restoreChecker{
		atStart: map[model.Key]bool{}, unseen: map[model.Key]bool{}, lastByUs: map[model.Key]bool{}, byOthers: map[model.Key]bool{},
		restored: map[model.Key]bool{}, reported: map[model.Key]bool{}, delegatedBy: map[model.ZoneID]*process{},
	}
}

func (w *world) openWindow() {
	w.restores.lost = map[model.Key]resource{}
	for key := range w.resources {
		w.restores.atStart[key] = true
	}
}

// checkWriteWithRestores sees every change of ours just before it takes effect.
func (w *world) checkWriteWithRestores(r request, change model.Change) {
	if r.from.restoring {
		w.checkRestoreWrite(r, change)
	} else if change.Action != model.Create {
		w.noteLoss(r, change)
	}
	w.restores.lastByUs[change.Key] = true
}

func (w *world) noteLoss(r request, change model.Change) {
	c, key := w.restores, change.Key
	purgedLink := w.purge && change.Action == model.Delete && key.Kind() == model.Link && w.zone(key.Zone).ours
	if !c.lastByUs[key] && !purgedLink || w.resources[key].wasOthers && !purgedLink {
		w.violate("somebody else's resource changed: %s of %s", change.Action, key)
	}
	if change.Action.OnlyMarker() || c.lost == nil {
		return
	}
	keys := []model.Key{key}
	if key.Kind() == model.Zone && change.Action == model.Delete && len(w.delegations(key.Zone)) > 0 {
		w.violate("dangling delegation: %s was deleted first", key.Zone)
	}
	if key.Kind() == model.Zone && change.Action == model.Delete {
		// Without a purge, Azure takes a record that arrives just before its zone's deletion.
		keys = append(keys, slices.DeleteFunc(w.inside(key.Zone), func(k model.Key) bool { return !change.Purge && k.Kind() == model.Record })...)
	}
	for _, key := range keys {
		if _, known := c.lost[key]; !known {
			was := *w.resources[key]
			was.wasOthers = !was.ours
			c.lost[key] = was
			c.unseen[key] = key != change.Key && key.Kind() == model.Link && !hasEtags(key.Zone) && was.wasOthers && was.createdAt > r.sentAt
		}
	}
}

func (w *world) checkRestoreWrite(r request, change model.Change) {
	c, key := w.restores, change.Key
	c.restored[key] = true
	if _, lost := c.lost[key]; !lost {
		w.violate("restored what was not lost: %s", key)
	}
	switch {
	case change.Action == model.Create:
	case change.Action != model.Update:
		w.violate("a restore made a %s: %s", change.Action, key)
	case !c.lastByUs[key]:
		w.violate("a restore overwrote somebody: %s", key)
	case !change.Unowned && !w.resources[key].ours:
		w.violate("a restore took what was not ours: %s", key)
	}
	for other, found := range w.resources {
		if c.byOthers[other] && found.changed < r.readAt && (hides(key, other) || hides(other, key)) {
			w.violate("a restore hid a name: %s and %s", key, other)
		}
	}
	if child := w.ownZone(string(key.Name)); key.Type == model.NS {
		if c.delegatedBy[child] = r.from; w.zone(child) == nil || !slices.Equal(change.After.Data, w.zone(child).servers()) {
			w.violate("dangling delegation: %s was restored with %s", key, change.After)
		}
	} else if c.delegatedBy[key.Zone] == r.from && !r.from.faulted {
		w.violate("restored out of order: %s came after its zone's delegation", key)
	}
}

// excused says that somebody else, or a rule, has a say in the place of what was lost.
func (w *world) excused(key model.Key) bool {
	c := w.restores
	for other := range c.byOthers {
		if other == key || excludes(other, key) || halves(other, key) || hides(other, key) || hides(key, other) {
			return true
		}
	}
	for other := range c.lost {
		if !c.atStart[key] && (excludes(other, key) || halves(other, key)) {
			return true
		}
	}
	return w.slotIsWanted(key)
}

func (w *world) slotIsWanted(key model.Key) bool {
	return slices.ContainsFunc(w.clusters, func(c *cluster) bool {
		return slices.ContainsFunc(w.wants(c), func(want want) bool { return want.key.Slot() == key.Slot() })
	})
}

// checkRestored compares DNS with what was lost.
func (w *world) checkRestored() (compared int) {
	for _, key := range slices.SortedFunc(maps.Keys(w.restores.lost), model.Key.Compare) {
		was, now := w.restores.lost[key], w.resources[key]
		if w.excused(key) || now == nil && w.restores.unseen[key] {
			continue
		}
		if child := w.zone(w.ownZone(string(key.Name))); key.Type == model.NS && child != nil {
			was.value.Data = child.servers()
		}
		switch compared++; {
		case now == nil:
			w.violate("not restored: %s is missing", key)
		case !now.value.Equal(was.value) || !model.SameNative(now.native, was.native):
			w.violate("not restored: %s holds %+v %v, not %+v %v", key, now.value, now.native, was.value, was.native)
		case now.marked && w.restores.restored[key]:
			w.violate("restored with our marker: %s", key)
		}
	}
	return compared
}
