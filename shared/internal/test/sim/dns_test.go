package sim

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/driver"
)

// The providers differ as their traits say, and also: Azure has etags, works on
// zones and links in the background, and deletes a zone's records with it. The
// others compare values, take batches, and refuse to delete a zone with records.
const (
	azure   model.Provider = "azure"
	gcp     model.Provider = "gcp"
	aws     model.Provider = "aws"
	rfc2136 model.Provider = "rfc2136"
)

var providers = []model.Provider{azure, gcp, aws, rfc2136}

func traitsOf(zone model.ZoneID) model.Traits { return driver.Traits(driver.ProviderOf(zone)) }

func hasEtags(zone model.ZoneID) bool { return driver.ProviderOf(zone) == azure }

func markable(key model.Key) bool { return traitsOf(key.Zone).Marks(key.Kind()) }

// resource is a zone, a link or a record set.
type resource struct {
	value  model.Value
	marked bool
	// createdAt and changed are steps, which also serve as its id and its etag.
	createdAt, changed int
	token              string
	// ours is the truth, which no reader is told.
	ours bool
	// native is its form at the provider, if its value does not say everything.
	native []model.Native
	// wasOthers says that it was somebody else's when it was lost.
	wasOthers bool
	// unmarked is the step at which we took our marker off it, if we did.
	unmarked int
	// maker is the process that created it, if we did.
	maker *process
	// On Cloudflare, others are somebody else's values beside ours, and added are those of our own late creations.
	others, added []string
}

func (t *resource) servers() []string { return []string{fmt.Sprintf("ns%d.example.net", t.createdAt)} }

// dns is every zone of every provider.
type dns struct {
	resources map[model.Key]*resource
	// locked are those with an operation under way.
	locked     map[model.Key]bool
	operations []driver.Outcome
	usedTokens map[string]bool
	// writes counts the requests to write, whatever came of them.
	writes int
}

func (d *dns) keys() []model.Key { return slices.SortedFunc(maps.Keys(d.resources), model.Key.Compare) }

func (d *dns) zone(id model.ZoneID) *resource { return d.resources[model.ZoneKey(id)] }

// inside lists a zone's contents, of one kind or, with none, of both.
func (d *dns) inside(zone model.ZoneID, kinds ...model.ResourceKind) []model.Key {
	return slices.DeleteFunc(d.keys(), func(key model.Key) bool {
		return key.Zone != zone || key.Kind() == model.Zone || len(kinds) > 0 && !slices.Contains(kinds, key.Kind())
	})
}

func (d *dns) isLastLink(key model.Key) bool {
	return key.Kind() == model.Link && traitsOf(key.Zone).KeepsOneLink && len(d.inside(key.Zone, model.Link)) == 1
}

// request is one atomic write.
type request struct {
	from    *process
	changes []model.Change
	// zone is the one that it was addressed to, where zones have ids.
	zone *resource
	// readAt is the step at which its sender last read the zone.
	readAt int
	// sentAt is the step at which it was sent. It may take effect later.
	sentAt int
	fault  faultKind
	// lastRead is set on Cloudflare.
	lastRead lastRead
}

var (
	stale = driver.Outcome{Result: driver.Stale}
	busy  = driver.Outcome{Result: driver.Refused, Err: &driver.Fault{Reason: model.Throttled, Message: "another operation is pending"}}
)

func conflict(message string) driver.Outcome {
	return driver.Outcome{Result: driver.Refused, Err: &driver.Fault{Reason: model.ProviderConflict, Message: message}}
}

// accept is a provider's whole answer to a write.
func (w *world) accept(r request) driver.Outcome {
	if onCloudflare(r.changes[0].Key.Zone) {
		return w.acceptByID(r)
	}
	for _, change := range r.changes {
		if refusal := w.refusalOf(r, change); refusal.Result != "" {
			w.logf("  %s", refusal.Result)
			return refusal
		}
	}
	key := r.changes[0].Key
	apply := func() driver.Outcome {
		for _, change := range r.changes {
			w.apply(r, change)
		}
		return driver.Outcome{Result: driver.Applied}
	}
	operation := len(w.operations)
	pending := driver.Outcome{Result: driver.Pending, Operation: strconv.Itoa(operation), PollAfter: 3 * time.Second}
	switch provider := driver.ProviderOf(key.Zone); {
	case provider == rfc2136, provider == azure && key.Kind() == model.Record, provider == gcp && key.Kind() == model.Zone:
		return apply()
	case provider == azure:
		w.locked[key], w.operations = true, append(w.operations, pending)
		w.after(w.upTo(longestOperation), func() {
			delete(w.locked, key)
			w.operations[operation] = driver.Outcome{Result: driver.Refused, Err: fault{kind: broken}.refusal()}
			if r.fault != failsLater {
				w.operations[operation] = apply()
			}
		})
	default:
		done := apply()
		w.operations = append(w.operations, pending)
		w.after(w.upTo(longestOperation), func() { w.operations[operation] = done })
	}
	return pending
}

const longestOperation = 12 * time.Second

func (w *world) refusalOf(r request, change model.Change) driver.Outcome {
	key := change.Key
	found, zone := w.resources[key], w.zone(key.Zone)
	switch {
	case w.locked[key] || w.locked[model.ZoneKey(key.Zone)]:
		return busy
	case r.changes[0].Action == model.Create && r.changes[0].Key.Kind() == model.Zone:
		return w.refusalOfZone(r)
	case zone == nil, zone != r.zone && !hasEtags(key.Zone), (found == nil) != (change.Action == model.Create):
		return stale
	case change.Action == model.Create:
		for _, other := range w.related(key, excludes) {
			if !slices.ContainsFunc(r.changes, func(c model.Change) bool { return c.Key == other && c.Action == model.Delete }) {
				return stale
			}
		}
	case change.Before == nil:
		w.violate("%s of %s is unconditional", change.Action, key)
	case hasEtags(key.Zone) && change.Before.Version != strconv.Itoa(found.changed),
		key.Kind() == model.Zone && change.Before.Handle != strconv.Itoa(found.createdAt),
		!change.Before.Value.Equal(found.value):
		return stale
	case change.Action != model.Delete:
	case w.isLastLink(key):
		return conflict("the last link cannot be removed")
	case change.Purge && slices.ContainsFunc(w.inside(key.Zone, model.Record), func(k model.Key) bool { return !change.Copied(w.asRead(k)) }):
		return stale
	case key.Kind() == model.Zone && hasEtags(key.Zone):
		for locked := range w.locked {
			if locked.Zone == key.Zone {
				return busy
			}
		}
		if len(w.inside(key.Zone, model.Link)) > 0 {
			return stale
		}
	case key.Kind() == model.Zone && !change.Purge && len(w.inside(key.Zone, model.Record)) > 0:
		return stale
	}
	return driver.Outcome{}
}

func (w *world) refusalOfZone(r request) driver.Outcome {
	change := r.changes[0]
	existing := w.resources[change.Key]
	switch byToken := driver.ProviderOf(change.Key.Zone) == aws; {
	case byToken && w.usedTokens[change.Token]:
		return stale
	case byToken && existing != nil && r.zone == nil && (existing.ours || w.restores != nil && w.restores.restored[change.Key]):
		w.violate("a second %s was made, under another token", change.Key)
	case existing != nil:
		return stale
	case byToken && change.After.Visibility == model.Private && len(r.changes) == 1:
		return conflict("a private zone needs a network")
	}
	return driver.Outcome{}
}

// apply makes a change of ours, once the world has checked it.
func (w *world) apply(r request, change model.Change) {
	key := change.Key
	w.logf("  DNS: %s %s %s", change.Action, key, change.After)
	if w.restores != nil {
		w.checkWriteWithRestores(r, change)
	} else {
		w.checkWrite(r, change)
	}
	w.step++
	switch found := w.resources[key]; change.Action {
	case model.Create:
		made := &resource{value: change.After, marked: markable(key), createdAt: w.step, changed: w.step, ours: true, maker: r.from}
		if key.Kind() == model.Zone && driver.ProviderOf(key.Zone) == aws {
			// Its tag is a second call, which follows only if the first was answered.
			made.token, made.marked, w.usedTokens[change.Token] = change.Token, r.fault == "", true
		}
		if made.native = change.Native; change.Unowned {
			made.marked, made.ours, made.wasOthers = false, false, w.restores.lost[key].wasOthers
		}
		w.resources[key] = made
	case model.Delete:
		w.remove(key)
	case model.Unmark:
		found.marked, found.ours, found.changed, found.unmarked = false, false, w.step, w.step
	case model.Update:
		found.value = change.After
		fallthrough
	default:
		found.marked, found.ours, found.changed = markable(key) && !change.Unowned, !change.Unowned, w.step
	}
	w.dnsChanged()
}

func (d *dns) remove(key model.Key) {
	if key.Kind() == model.Zone {
		for _, content := range d.inside(key.Zone) {
			delete(d.resources, content)
		}
	}
	delete(d.resources, key)
}
