package ledger

import (
	"context"
	"iter"
	"sync"

	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/store"
)

// DecodedOnce gives a table whose Get and All decode each entry only once, and share it among their
// callers. It is for an in-memory copy that nobody writes to. It is safe for concurrent use.
func (t Entries) DecodedOnce() Entries {
	t.decoded = &decodedEntries{byID: map[string]entryRead{}}
	return t
}

type entryRead func() (*Doc[model.Entry], error)

type decodedEntries struct {
	mu   sync.Mutex
	byID map[string]entryRead
}

// once gives the result of the first read of an id. If d is nil, it reads each time.
func (d *decodedEntries) once(id string, read entryRead) (*Doc[model.Entry], error) {
	if d != nil {
		d.mu.Lock()
		if d.byID[id] == nil {
			d.byID[id] = sync.OnceValues(read)
		}
		read = d.byID[id]
		d.mu.Unlock()
	}
	return read()
}

// All reads every entry.
func (t Entries) All(ctx context.Context) iter.Seq2[*Doc[model.Entry], error] {
	return decodeEachWith(listAll(ctx, t.store, t.partition), func(document store.Document) (*Doc[model.Entry], error) {
		return t.decoded.once(document.Key.ID, func() (*Doc[model.Entry], error) { return decode[model.Entry](document) })
	})
}
