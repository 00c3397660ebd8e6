package engine

import (
	"fmt"
	"testing"
	"time"

	"github.com/zonewarden/zonewarden/shared/internal/config"
	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/core/rules"
	"github.com/zonewarden/zonewarden/shared/internal/driver"
)

// DNS holds what was written, though the ledger has only the intent.
func TestTheBrakeCountsWritesThatAreNotYetConfirmed(t *testing.T) {
	const clusters = 11
	for name, c := range map[string]struct {
		record  rules.Template
		existed bool
		records int
	}{
		"new names":             {"{{.Name}}", false, clusters},
		"a new shared name":     {"shared", false, 1},
		"a changed shared name": {"shared", true, 1},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			rule := nameRule("names", testZone)
			rule.Records[0].Name = c.record
			f.activate(rule)
			moveTo := func(address string) {
				for i := range clusters {
					f.sync(syncRequest{id: f.setCluster(fmt.Sprintf("c%d", i), address)})
				}
				f.reconcile()
			}
			if c.existed {
				moveTo("192.0.2.1")
			}
			f.beforeWrite = func(change model.Change) *driver.Outcome {
				f.dns[change.Key] = change.After
				return &driver.Outcome{Result: driver.Pending, Operation: "1", PollAfter: time.Minute}
			}
			moveTo("192.0.2.2")
			f.beforeWrite = nil

			active := f.config
			for want, list := range map[int][]rules.Rule{0: {rule, nameRule("more", otherZone)}, clusters: nil} {
				f.config = &config.Config{Owner: active.Owner, Rules: list}
				got, err := CheckBrake(f.Context(), f.readers(), f.store)
				if f.must(err); got.LossCount() != want || got.Refused != (want > 0) {
					t.Errorf("the brake counted %d losses, want %d; refused: %t", got.LossCount(), want, got.Refused)
				}
			}

			f.config = active
			f.tickAfter(time.Hour)
			f.tickAfter(time.Hour)
			f.expectRecords(c.records)
			f.expectSettled()
		})
	}
}
