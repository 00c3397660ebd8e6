package ledger

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/store"
	"github.com/zonewarden/zonewarden/shared/internal/store/memory" //nolint:depguard // for in-memory copies, not as a backend
)

// No id leads from a cluster to the changes that it caused, or to what it left behind. Finding those takes
// a read of whole tables, but most documents need not be decoded: their text lacks the name.

// words are texts in lower case, one of which is in any document about some records, zones or clusters.
type words [][]byte

// wordsOf takes names and ids.
func wordsOf(names []string) (w words) {
	for _, name := range names {
		if strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\\' }) {
			return words{{}} // It may be stored in another spelling, so every document is decoded.
		}
		name = strings.ToLower(strings.TrimSuffix(name, "."))
		w = append(w, []byte(name))
		for _, relative := range relativeNames(name) {
			w = append(w, []byte(`"`+relative+`"`))
		}
	}
	// An escape may stand for any character.
	return append(w, []byte(`\u`), []byte(`\/`))
}

// relativeNames lists the names that a record may have in the zones above it.
func relativeNames(name string) (names []string) {
	for i, r := range name {
		if r == '.' {
			names = append(names, name[:i])
		}
	}
	return names
}

func (w words) in(document store.Document) bool {
	text := bytes.ToLower(document.Body)
	return slices.ContainsFunc(w, func(word []byte) bool { return bytes.Contains(text, word) })
}

var knownStarts = func() (starts [][]byte) {
	for format := 1; format <= Format; format++ {
		starts = append(starts, fmt.Appendf(nil, `{"format":%d,"data":{`, format))
	}
	return starts
}()

// mayBeDamaged says that a document's text does not show which resource it is about. It must then be
// decoded, so that any damage is reported.
func mayBeDamaged(document store.Document) bool {
	known := slices.ContainsFunc(knownStarts, func(start []byte) bool { return bytes.HasPrefix(document.Body, start) })
	return !known || !has(document, `"key":{"zone":"`) || !json.Valid(document.Body)
}

func has(document store.Document, text string) bool {
	return bytes.Contains(document.Body, []byte(text))
}

// Mentioning reads every entry that names a cluster, and perhaps some others.
func (t Entries) Mentioning(ctx context.Context, id model.ClusterID) iter.Seq2[*Doc[model.Entry], error] {
	w := wordsOf([]string{string(id)})
	return decodeEach[model.Entry](only(listAll(ctx, t.store, t.partition), func(d store.Document) bool { return w.in(d) || mayBeDamaged(d) }))
}

// ForHistoryOf gives a ledger from which ReadPast tells the same of some records, zones or clusters as
// from this one. What it tells of any others is incomplete. With no names, it gives this ledger.
func (l *Ledger) ForHistoryOf(ctx context.Context, names ...string) (*Ledger, error) {
	return l.extractPast(ctx, names, l.Copies.partition, l.Restorations.partition)
}

// ForRestoreOf is ForHistoryOf, with all else that a restore of those may need: the whole past of
// zones, links and delegations, the entries of links, and every entry that has an intent.
func (l *Ledger) ForRestoreOf(ctx context.Context, names ...string) (*Ledger, error) {
	return l.extractPast(ctx, names, l.Copies.partition, l.Restorations.partition, l.Entries.partition)
}

// extractPast reads the history first, as ReadPast does, so that no deletion is seen without its copies.
func (l *Ledger) extractPast(ctx context.Context, names []string, others ...string) (*Ledger, error) {
	if len(names) == 0 {
		return l, nil
	}
	var history, kept []store.Document
	for document, err := range listAll(ctx, l.store, l.History.partition) {
		if err != nil {
			return nil, err
		}
		history = append(history, document)
	}
	// A change that only a copy or an intent tells of may be to a record whose history lacks the names.
	w, wholeZones := wordsOf(names), map[string]bool{}
	for _, partition := range others {
		for document, err := range listAll(ctx, l.store, partition) {
			if err != nil {
				return nil, err
			}
			if partition == l.Entries.partition && !isOfKind(document.Key.ID, model.Link) && !has(document, `"intents"`) && !mayBeDamaged(document) {
				continue
			}
			if kept = append(kept, document); w.in(document) {
				wholeZones[zonePrefixIn(document.Key.ID)] = true
			}
		}
	}
	kept = append(kept, slices.DeleteFunc(history, func(d store.Document) bool {
		return isOfKind(d.Key.ID, model.Record) && !wholeZones[zonePrefixIn(d.Key.ID)] && !has(d, `"NS"`) && !w.in(d) && !mayBeDamaged(d)
	})...)
	extract := memory.New()
	for _, document := range kept {
		if _, err := extract.Put(ctx, document.Key, document.Body, store.Absent); err != nil {
			return nil, err
		}
	}
	return Open(extract), nil
}
