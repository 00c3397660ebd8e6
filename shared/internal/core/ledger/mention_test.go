package ledger

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/core/restore"
	"github.com/zonewarden/zonewarden/shared/internal/store"
	"github.com/zonewarden/zonewarden/shared/internal/store/memory"
)

func newFleet(t *testing.T) *fleet {
	return &fleet{T: t, Store: memory.New(), now: time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)}
}

func (f *fleet) addEntry(entry model.Entry) {
	f.must(Open(f).Entries.overwrite(f.Context(), entryID(entry.Key), entry))
}

// addRandomChange leaves a change in the history, in a copy, in both, or in an entry.
func (f *fleet) addRandomChange(r *rand.Rand) {
	domains := []model.Name{"corp.example", "sub.corp.example", "other.example"}
	domain := domains[r.IntN(len(domains))]
	zone := model.ZoneID(fmt.Sprint("route53:Z", slices.Index(domains, domain)))
	keys := []model.Key{
		model.ZoneKey(zone), model.LinkKey(zone, "us-east-1/vpc-1"), model.RecordKey(zone, "sub", model.NS), model.RecordKey(zone, model.Apex, model.A),
		model.RecordKey(zone, "api.sub", model.A), model.RecordKey(zone, "api", model.A), model.RecordKey(zone, "www", model.A),
	}
	key := keys[r.IntN(len(keys))]
	f.now = f.now.Add(time.Duration(r.IntN(3)) * time.Second)
	intent := model.Intent{
		Action: []model.Action{model.Create, model.Update, model.Delete}[r.IntN(3)], Sent: f.now, Domain: domain,
		Cause: []model.Claimant{"announced:Dev", "announced:r&d", "announced:test", "announced:prod"}[r.IntN(4)],
	}
	if key.Kind() == model.Zone {
		intent.Before = model.Value{Domain: domain, Visibility: model.Public}
	}
	l, where := Open(f), r.IntN(12)
	if where == 0 {
		f.addEntry(model.Entry{Key: key, Intents: []model.Intent{intent}})
	}
	if where == 1 || where == 2 {
		_, err := l.Copies.Add(f.Context(), intent, []model.Copy{{Key: key}, {Key: model.RecordKey(zone, "theirs", model.TXT)}})
		f.must(err)
	}
	if where > 1 {
		f.must(l.History.Add(f.Context(), model.HistoryEntry{Time: f.now, Key: key, Intent: intent}))
	}
}

// about gives the changes that a name selects, and what a restore would make of them.
func (f *fleet) about(l *Ledger, name string) (chosen []model.PastChange, selection restore.Selection, all int) {
	past, err := l.ReadPast(f.Context())
	f.must(err)
	f.must(past.AddIntents(f.Context(), l, func(model.Entry) {}))
	named := func(e model.HistoryEntry) bool {
		spellings := []string{string(e.Key.Name), string(e.Key.Name.Under(e.Domain)), string(e.Key.Zone), string(e.Domain), e.Cause.Name()}
		return slices.ContainsFunc(spellings, func(s string) bool { return strings.EqualFold(s, name) })
	}
	chosen = slices.DeleteFunc(slices.Clone(past.Changes), func(c model.PastChange) bool { return !named(c.HistoryEntry) })
	return chosen, restore.Select(past.Changes, restore.Request{Chosen: named, Named: named}), len(past.Changes)
}

func TestAnExtractTellsTheSameOfItsNames(t *testing.T) {
	t.Parallel()
	leftOut := 0
	for seed := range uint64(40) {
		f, r := newFleet(t), rand.New(rand.NewPCG(seed, 0))
		for range 25 {
			f.addRandomChange(r)
		}
		for _, name := range []string{"dev", "r&d", "WWW", "theirs.corp.example", "api.sub.corp.example", "other.example", "route53:Z1"} {
			extract, err := Open(f).ForRestoreOf(t.Context(), name)
			f.must(err)
			wantChanges, want, all := f.about(Open(f), name)
			gotChanges, got, kept := f.about(extract, name)
			if leftOut += all - kept; !reflect.DeepEqual(gotChanges, wantChanges) || !reflect.DeepEqual(got, want) {
				t.Fatalf("seed %d, %s: the extract gives\n%+v\n%+v\nwant\n%+v\n%+v", seed, name, gotChanges, got, wantChanges, want)
			}
		}
	}
	if leftOut == 0 {
		t.Error("no extract left out any change")
	}
}

func TestAnExtractKeepsWhatIsDamaged(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	const start = `"data":{"deeds":[{"key":{"zone":"route53:Z1"`
	bodies := []string{`{"format":1,` + start, `{"format":99,` + start + `}}]}}`, `{"format":1,"data":{"deeds":7}}`}
	for i, body := range bodies {
		id := historyID(model.RecordKey("route53:Z1", model.RecordName(fmt.Sprint("n", i)), model.A))
		_, err := f.Put(t.Context(), store.Key{Partition: "history", ID: id}, []byte(body), store.Absent)
		f.must(err)
	}
	extract, err := Open(f).ForHistoryOf(t.Context(), "dev")
	f.must(err)
	if past, err := extract.ReadPast(t.Context()); err != nil || len(past.Damage) != len(bodies) {
		t.Errorf("the damage is %v, and the error %v", past.Damage, err)
	}
}
