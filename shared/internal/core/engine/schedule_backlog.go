package engine

import "time"

const (
	// mostGrowth is how many times its usual size a batch may be. It bounds a pass's memory.
	mostGrowth = 4
	// passTime is how long a pass over a larger batch is meant to take, which leaves its lease time to spare.
	passTime = leaseTerm / 2
)

// batchSizer sizes the batches that one run takes from one zone in a row. Each pass reads DNS afresh,
// and for many names that is a list of the whole zone. So a long backlog is taken in fewer, larger batches.
type batchSizer struct {
	usual, size int
	// taken counts the items in the latest full batches.
	taken int
}

func newBatchSizer(usual int) batchSizer { return batchSizer{usual: usual, size: usual} }

func (b *batchSizer) reset() { *b = newBatchSizer(b.usual) }

// notePass gives the next batch as many items as would fit in the time allowed, at this pass's speed.
func (b *batchSizer) notePass(items int, took, allowed time.Duration) {
	if items < b.size {
		b.reset()
		return
	}
	if b.taken += items; b.taken >= batchSize {
		fit := allowed / max(took/time.Duration(items), time.Microsecond)
		b.size = min(max(int(fit), b.usual), b.usual*mostGrowth)
	}
}

// timeForPass is passTime, unless the run's deadline is nearer.
func (s *session) timeForPass() time.Duration {
	if s.deadline.IsZero() {
		return passTime
	}
	return min(passTime, s.deadline.Sub(s.now()))
}
