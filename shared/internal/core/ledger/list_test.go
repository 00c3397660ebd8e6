package ledger

import (
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/zonewarden/zonewarden/shared/internal/core/model"
)

func numbered(zone model.ZoneID, i int) model.Key {
	return model.RecordKey(zone, model.RecordName(fmt.Sprint("n", i)), model.A)
}

func TestEachZoneIsFoundWithoutReadingAllItsEntries(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	want := map[model.ZoneID]model.Name{"large": "large.example", "small": "small.example", "borrowed": ""}
	for zone, records := range map[model.ZoneID]int{"large": 3 * bulkPage, "small": 2, "borrowed": 2} {
		for i := range records {
			f.addEntry(model.Entry{Key: numbered(zone, i)})
		}
		if want[zone] != "" {
			f.addEntry(model.Entry{Key: model.ZoneKey(zone), Value: model.Value{Domain: want[zone]}})
		}
	}
	docs, err := Collect(EntriesOfEachZone(t.Context(), f))
	f.must(err)
	got := map[model.ZoneID]model.Name{}
	for _, doc := range docs {
		got[doc.Data.Key.Zone] = doc.Data.Value.Domain
	}
	if !reflect.DeepEqual(got, want) || f.read > bulkPage+10 {
		t.Errorf("reading %d documents gave %v, want %v", f.read, got, want)
	}
}

func TestANamesHistoryIsFoundInEveryZone(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	link := model.LinkKey("corp", "hub")
	want := []model.Key{link, model.RecordKey("corp", "api.dev", model.A), model.RecordKey("gone", "api", model.A), model.RecordKey("own", model.Apex, model.A)}
	keys := append(slices.Clone(want), model.LinkKey("corp", "spoke"), model.LinkKey("gone", "hub"))
	for i := range 3 * bulkPage {
		keys = append(keys, numbered("corp", i))
	}
	for i, key := range keys {
		entry := model.HistoryEntry{Time: f.now.Add(time.Duration(i)), Key: key, Intent: model.Intent{Action: model.Create}}
		f.must(Open(f).History.Add(t.Context(), entry))
	}
	entries, err := HistoryAt(t.Context(), f, "api.dev.corp.example", []model.Key{link})
	var got []model.Key
	for _, entry := range entries {
		got = append(got, entry.Key)
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v and %v, want %v", got, err, want)
	}
}
