package ledger

import (
	"context"
	"slices"
	"time"

	"github.com/zonewarden/zonewarden/shared/internal/core/model"
)

// Sweep records a finished sweep.
type Sweep struct {
	Finished time.Time `json:"finished"`
	// Generation is the newest under which a whole sweep has run.
	Generation int `json:"generation,omitempty"`
	// Unreserved says that the sweeps under Generation have missed a cluster which may have a name still to reserve.
	Unreserved bool `json:"unreserved,omitempty"`
	// Succeeded is when a sweep last finished without an error.
	Succeeded time.Time `json:"succeeded,omitzero"`
	// ShardFailed is when a shard of a sweep last met one.
	ShardFailed time.Time `json:"pieceFailed,omitzero"`
	// HistoryChecked is when expired history was last removed.
	HistoryChecked time.Time `json:"historyChecked,omitzero"`
	// Refreshed is when our records were last refreshed, in each zone whose server may scavenge.
	Refreshed map[model.ZoneID]time.Time `json:"refreshed,omitempty"`
	// Failures are those that the last sweep met, and that belong to no cluster.
	Failures []SweepFailure `json:"failures,omitempty"`
	// Names says whether clusters can be found by their names' pointers.
	Names NameCheck `json:"names,omitzero"`
}

// SweepFailure is an incomplete list, a zone that could not be checked, or trouble with the ledger.
type SweepFailure struct {
	Key       model.Key       `json:"key,omitzero"`
	Condition model.Condition `json:"condition"`
	// Seen is when a sweep last met it.
	Seen time.Time `json:"seen"`
}

// Bounds that keep the document small, however much fails.
const (
	mostSweepFailures = 50
	longestMessage    = 1000
)

// NoteFailures adds what one run of a sweep has met. If the run ended the sweep,
// the failures of earlier sweeps go.
func (s *Sweep) NoteFailures(met []SweepFailure, ended *SweepShard) {
	var all []SweepFailure
	add := func(f SweepFailure) {
		same := func(other SweepFailure) bool {
			return other.Key == f.Key && other.Condition.Message == f.Condition.Message
		}
		if len(all) < mostSweepFailures && !slices.ContainsFunc(all, same) {
			all = append(all, f)
		}
	}
	for _, f := range met {
		if message := []rune(f.Condition.Message); len(message) > longestMessage {
			f.Condition.Message = string(message[:longestMessage]) + "…"
		}
		var earlier []model.Condition
		for _, was := range s.Failures {
			if was.Key == f.Key {
				earlier = append(earlier, was.Condition)
			}
		}
		f.Condition = f.Condition.WithSince(f.Seen, earlier...)
		add(f)
	}
	for _, f := range s.Failures {
		if ended == nil || !f.Seen.Before(ended.Began) {
			add(f)
		}
	}
	s.Failures = all
}

// Sweeps holds the last Sweep.
type Sweeps struct{ Table[Sweep] }

// Last reads the last sweep.
func (t Sweeps) Last(ctx context.Context) (*Doc[Sweep], error) { return t.get(ctx, "last") }

// LastOrBlank is Last for a writer: saving what it gives replaces a damaged document.
func (t Sweeps) LastOrBlank(ctx context.Context) (*Doc[Sweep], error) {
	return blankIfDamaged(t.Last(ctx))
}
