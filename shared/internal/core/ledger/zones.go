package ledger

import (
	"context"
	"iter"
	"strings"

	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/store"
)

// Zones lists the zones that have a claim or an entry. It makes a request for each, so it is for an
// in-memory copy. It passes over the documents that cannot be decoded, and reports those that it meets.
func (l *Ledger) Zones(ctx context.Context, report func(error)) (map[model.ZoneID]bool, error) {
	zones := map[model.ZoneID]bool{}
	if err := addZones(ctx, l.Claims.Table, zones, func(r Ref) model.ZoneID { return r.Slot.Zone }, report); err != nil {
		return nil, err
	}
	return zones, addZones(ctx, l.Entries.Table, zones, func(e model.Entry) model.ZoneID { return e.Key.Zone }, report)
}

// addZones reads the first document of each zone, and skips the rest.
func addZones[T any](ctx context.Context, t Table[T], zones map[model.ZoneID]bool, zoneOf func(T) model.ZoneID, report func(error)) error {
	skipTo := ""
	next := func(r *store.Range) bool {
		r.After = max(r.After, skipTo)
		return true
	}
	for doc, err := range decodeEach[T](list(ctx, t.store, store.Range{Partition: t.partition, Limit: 1}, next)) {
		if Undecodable(err) {
			report(err)
		} else if err != nil {
			return err
		} else if zone := zoneOf(doc.Data); strings.HasPrefix(doc.id, zonePrefix(zone)) {
			zones[zone], skipTo = true, zonePrefix(zone)+afterEveryKind
		}
	}
	return nil
}

// EntriesOfEachZone reads one entry of each zone that has any, and also the zone's own. It steps over
// the rest, so a zone of any size takes at most one more request.
func EntriesOfEachZone(ctx context.Context, from store.Reader) iter.Seq2[*Doc[model.Entry], error] {
	return func(yield func(*Doc[model.Entry], error) bool) {
		seen := ""
		skipTo := func(id string) string {
			// A zone's own entry comes after those of every other kind.
			if own := seen + string(model.Zone); zonePrefixIn(id) == seen && id < own {
				return own
			}
			return ""
		}
		for doc, err := range decodeEach[model.Entry](listSkippingIntact(ctx, from, "entries", skipTo)) {
			if err == nil {
				seen = zonePrefixIn(doc.id)
			}
			if !yield(doc, err) {
				return
			}
		}
	}
}
