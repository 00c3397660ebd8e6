package engine

import (
	"errors"
	"testing"
	"time"

	"github.com/zonewarden/zonewarden/shared/internal/core/ledger"
)

// failReadAndCrash leaves the ledger as a run does that dies just after it has stored a failed read of dev.
func (f *fixture) failReadAndCrash() {
	f.readErr = errors.New("429")
	f.begin().scheduler.clusters.sync(f.Context(), syncRequest{id: dev})
	queue := ledger.Open(f.store).Queue
	item, err := queue.ForCluster(f.Context(), dev)
	f.must(err)
	f.must(queue.Remove(f.Context(), item))
}

func TestTicksEndAPublishedGraceAfterAFailedReadAndACrash(t *testing.T) {
	const names = 11
	for name, stillUnreadable := range map[string]bool{"readable at its end": false, "readable only later": true} {
		t.Run(name, func(t *testing.T) {
			f, published := newSafeFixture(t, names)
			f.failReadAndCrash()
			f.must(f.publish(Publication{Cluster: dev, Delete: published[dev]}))
			f.tickAfter(testGrace - time.Minute)
			f.expectRecords(2 * names)

			if stillUnreadable {
				f.tickAfter(2 * time.Minute)
				f.expectRecords(2 * names)
				for _, item := range f.queued() {
					if !item.Data.NotBefore.After(f.time) {
						t.Errorf("%+v does not back off", item.Data)
					}
				}
			}
			f.readErr = nil
			f.tickAfter(2 * time.Minute)
			f.expectRecords(names)
			f.expectSettled()
		})
	}
}
