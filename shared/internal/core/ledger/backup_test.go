package ledger

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/store"
	"github.com/zonewarden/zonewarden/shared/internal/store/memory"
)

// strictBatches keeps to the limits of a batch, and fails the one whose number is failAt.
type strictBatches struct {
	*memory.Store
	batches, failAt int
}

func (s *strictBatches) Batch(ctx context.Context, writes []store.Write) ([]store.Version, error) {
	size, mixed := 0, false
	for _, w := range writes {
		size, mixed = size+len(w.Body), mixed || w.Key.Partition != writes[0].Key.Partition
	}
	if s.batches++; s.batches == s.failAt || mixed || size > store.MaxBatchBytes || len(writes) > store.MaxBatch {
		return nil, errors.New("refused")
	}
	return s.Store.Batch(ctx, writes)
}

func TestALargeImportIsBatchedAndGoesOnAfterAFailure(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.activate(false)
	f.add(thisRelease, "announced:dev")
	for i := range bulkPage + 200 {
		f.addEntry(model.Entry{Key: numbered("small", i)})
	}
	for i := range 5 {
		f.addEntry(model.Entry{Key: numbered("large", i), Handle: strings.Repeat("x", 300<<10)})
	}
	backup, err := Export(t.Context(), f)
	f.must(err)

	to := &strictBatches{Store: memory.New(), failAt: 3}
	err = backup.Restore(t.Context(), to)
	if root, _ := Open(to).Root.Get(t.Context()); err == nil || root.Exists() {
		t.Fatalf("an import that was cut short gave %v, and left the root %+v", err, root)
	}
	f.must(backup.Restore(t.Context(), to))
	imported, err := Export(t.Context(), to)
	f.must(err)
	same := func(a, b store.Document) bool { return a.Key == b.Key && bytes.Equal(a.Body, b.Body) }
	if !slices.EqualFunc(imported.documents, backup.documents, same) || to.batches > backup.Len()/20 {
		t.Errorf("%d batches stored %d documents, which should be the export's %d", to.batches, imported.Len(), backup.Len())
	}
}
