package query

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/report/result"
	"github.com/zonewarden/zonewarden/shared/internal/spelling"
)

// nothingFits is the reason of a note that says why a filter chose nothing.
const nothingFits = "nothing-fits"

// maxChoices limits what a note lists. A fleet may have a zone, or a label's value, for each cluster.
const maxChoices = 5

func isEmpty(s result.Status) bool { return len(s.Clusters)+len(s.Unclaimed)+len(s.Conditions) == 0 }

// whyNothingFits names each part of the filter that nothing fits, since it may be misspelt.
// known is all that the asker may know of.
func (f Filter) whyNothingFits(known result.Status, asker Asker) []result.Note {
	where := "in the ledger"
	if asker.Team != "" {
		where = "of team " + asker.Team
	}
	var notes []result.Note
	note := func(format string, args ...any) {
		notes = append(notes, result.Note{Reason: nothingFits, Message: fmt.Sprintf(format, args...)})
	}
	// A part that is not set chooses everything, which may be nothing too.
	fitsNothing := func(part Filter) bool { return !part.IsZero() && isEmpty(part.apply(known)) }

	if fitsNothing(Filter{Team: f.Team}) {
		note("no cluster in the ledger belongs to team %s", f.Team)
	}
	for _, label := range f.Labels {
		key, value, _ := strings.Cut(label, "=")
		switch keys, values := labelsIn(known, key); {
		case len(values) == 0:
			note("no cluster %s has a label %q%s", where, key, choices(keys))
		case !slices.Contains(values, value):
			note("no cluster %s has the value %q in its label %q%s", where, value, key, choices(values))
		}
	}
	if fitsNothing(Filter{Zone: f.Zone}) {
		note("nothing %s is in the zone %q%s", where, f.Zone, choices(zonesIn(known, strings.ContainsAny(f.Zone, ":/"))))
	}
	if fitsNothing(Filter{States: f.States}) {
		note("no cluster %s is in the state %s", where, spelling.OneOf(f.States))
	}
	if notes == nil {
		note("no cluster %s fits all these filters at once", where)
	}
	return notes
}

// labelsIn gives the keys of all the clusters' labels, and the values that one key has.
func labelsIn(s result.Status, key string) (keys, values []string) {
	for _, cluster := range s.Clusters {
		for other, value := range cluster.Labels {
			if keys = append(keys, other); other == key {
				values = append(values, value)
			}
		}
	}
	return keys, values
}

// zonesIn gives the zone of each resource, by its id or by its domain.
func zonesIn(s result.Status, byID bool) []string {
	var zones []string
	add := func(r result.Resource) {
		switch {
		case byID:
			zones = append(zones, r.Zone)
		case r.Domain != "":
			zones = append(zones, r.Domain)
		default:
			zones = append(zones, model.ZoneID(r.Zone).Name())
		}
	}
	for _, cluster := range s.Clusters {
		for _, claim := range cluster.Resources {
			add(claim.Resource)
		}
		for _, cleanup := range cluster.Cleanups {
			add(cleanup)
		}
	}
	for _, claim := range s.Unclaimed {
		add(claim.Resource)
	}
	return zones
}

// choices ends a note with what the filter could have asked for.
func choices(names []string) string {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	var listed []string
	for _, name := range names[:min(len(names), maxChoices)] {
		listed = append(listed, strconv.Quote(name))
	}
	if more := len(names) - maxChoices; more > 0 {
		listed = append(listed, fmt.Sprintf("%d more", more))
	}
	switch last := len(listed) - 1; last {
	case -1:
		return ""
	case 0:
		return "; there is " + listed[0]
	default:
		return "; there are " + strings.Join(listed[:last], ", ") + " and " + listed[last]
	}
}
