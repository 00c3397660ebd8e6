package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/zonewarden/zonewarden/shared/internal/core/ledger"
	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/core/rules"
)

// A cluster's published names do not fit in its document, so they are kept in pages. Each page
// is a claimant, whose claims follow from its records and from the cluster's document. This
// file keeps the pages in step with that document.

type pageDoc = ledger.Doc[ledger.Page]

// pagesRequest asks for one cluster's pages to be synced.
type pagesRequest struct {
	id model.ClusterID
	// retry says that their work item has fallen due.
	retry bool
	// afterPublishing says that this run has just stored the whole of a publication.
	afterPublishing bool
	// readAt is when a read of the cluster began that has just succeeded. Without one, no grace ends.
	readAt time.Time
}

// retryPages queues a sync of a cluster's pages. It does not read the cluster.
func (w *workScheduler) retryPages(ctx context.Context, request pagesRequest) {
	w.tasks.add(clusterTask(request.id), func() {
		if w.outOfTime(ctx) {
			return
		}
		if err := w.clusters.syncPages(ctx, request); err != nil {
			w.report.addError(err)
		}
	})
}

// checkPublished queues a drift check of a cluster's published names. Events leave that to
// the sweep, since there may be thousands.
func (w *workScheduler) checkPublished(ctx context.Context, id model.ClusterID) error {
	if !slices.ContainsFunc(w.Config.Rules, rules.Rule.AllowsPublishing) {
		return nil
	}
	docs, err := ledger.Collect(w.ledger.Pages.Of(ctx, id))
	for _, doc := range docs {
		for _, desired := range doc.Data.Claims.Desired {
			w.queue.queueDriftCheck(ledger.Ref{Slot: desired.Key.Slot(), Claimant: doc.Data.Claimant()})
		}
	}
	return err
}

// syncPagesOf syncs the pages of a cluster that may have some. If they are as they should be,
// that takes one request: whoever changes them, or the cluster's document, syncs them afterwards.
func (s *clusterSyncer) syncPagesOf(ctx context.Context, cluster *clusterDoc, readAt time.Time) error {
	c := cluster.Data
	docs, err := s.ledger.PagesOf(ctx, c)
	if err != nil || s.pagesInStep(c, docs) {
		return err
	}
	if len(docs) == 0 {
		if err := forgetPublishing(ctx, s.ledger, cluster); !errors.Is(err, ledger.ErrConflict) {
			return err
		}
	}
	if !wasRead(c) {
		readAt = time.Time{}
	}
	return s.syncPages(ctx, pagesRequest{id: c.Facts.ID, readAt: readAt})
}

// wasRead says that the rules were applied to the cluster at its last sync.
func wasRead(c ledger.Cluster) bool {
	return c.Publishing.Generation == c.Generation && !slices.ContainsFunc(c.Conditions, func(c model.Condition) bool {
		return claimsMayBeOld(c) || c.Reason == model.ClusterUnreadable
	})
}

// syncPages repeats until the pages agree with the cluster's document, and only then tells
// the zones. So nothing reaches DNS that was worked out from a document already replaced.
func (s *clusterSyncer) syncPages(ctx context.Context, request pagesRequest) error {
	s.dropCachedLedger()
	item, err := s.ledger.Queue.ForPages(ctx, request.id)
	if err != nil {
		return err
	}
	for range maxRounds {
		docs, cluster, err := s.readPages(ctx, request.id)
		if err != nil {
			return err
		}
		changes, err := s.pageChanges(ctx, cluster.Data, docs, request)
		switch {
		case err != nil:
		case len(changes) > 0:
			err = s.storePages(ctx, changes)
		default:
			if err = s.finishPages(ctx, docs, cluster); err == nil {
				return s.updatePagesItem(ctx, request, item, cluster.Data, docs)
			}
		}
		if ledger.IgnoreConflict(err) != nil {
			return err
		}
	}
	return ledger.ErrContended
}

// readPages reads the pages before the cluster's document. A write that is based on an
// older read of that document then loses its compare-and-swap, or is seen by the next round.
func (s *clusterSyncer) readPages(ctx context.Context, id model.ClusterID) ([]*pageDoc, *clusterDoc, error) {
	docs, err := ledger.Collect(s.ledger.Pages.Of(ctx, id))
	if err != nil {
		return nil, nil, err
	}
	cluster, err := s.ledger.Clusters.Get(ctx, id)
	if err == nil && cluster.Data.Generation > s.active.Generation {
		err = ErrNotActive
	}
	return docs, cluster, err
}

// pageChanges gives the pages that are not as they should be.
func (s *clusterSyncer) pageChanges(ctx context.Context, c ledger.Cluster, docs []*pageDoc, request pagesRequest) (changes []pageChange, err error) {
	moves := newMoveCheck(s.session, s.queue, c, docs)
	for i, page := range currentPages(docs, c.Facts.Incarnation) {
		page.Withdrawing = page.Withdrawing && !request.afterPublishing
		news := pageNews{readAt: request.readAt}
		if news.moved, err = moves.moved(ctx, page); err != nil {
			return nil, err
		}
		change := s.nextPage(c, docs[i], page, news)
		claims := &change.next.Claims
		if *claims, err = withoutCompleted(ctx, s.ledger, page.Claimant(), *claims, claims.Pending); err != nil {
			return nil, err
		}
		if !change.isNone() {
			changes = append(changes, change)
		}
	}
	return changes, nil
}

func (s *clusterSyncer) storePages(ctx context.Context, changes []pageChange) error {
	for _, change := range changes {
		facts := model.Cluster{ID: change.next.Cluster}
		if err := s.beforeLoss(ctx, ledger.Cluster{Claims: change.doc.Data.Claims}, ledger.Cluster{Facts: facts, Claims: change.next.Claims}); err != nil {
			return err
		}
		if len(change.next.Claims.Pending) > 0 {
			change.next.ClaimsChanged = s.now().Truncate(time.Second)
		}
		if err := s.ledger.Pages.Store(ctx, change.doc, change.next); err != nil {
			return err
		}
	}
	return nil
}

// finishPages publishes the claims that have changed, for as long as there is time.
func (s *clusterSyncer) finishPages(ctx context.Context, docs []*pageDoc, cluster *clusterDoc) error {
	if len(docs) == 0 {
		return forgetPublishing(ctx, s.ledger, cluster)
	}
	until := s.readDeadline()
	for _, doc := range docs {
		page := doc.Data
		if len(page.Claims.Pending) == 0 {
			continue
		}
		if err := publishClaims(ctx, s.queue, page.Claimant(), model.Claims{}, page.Claims); err != nil {
			return err
		}
		page.Claims.Pending = nil
		if err := s.ledger.Pages.Store(ctx, doc, page); err != nil || s.past(ctx, until) {
			return err
		}
	}
	return nil
}

// forgetPublishing updates the document of a cluster that has no page, if it can get none.
func forgetPublishing(ctx context.Context, l *ledger.Ledger, doc *clusterDoc) error {
	if doc.Data.Publishing.Allowed() || doc.Data.Publishing.IsZero() {
		return nil
	}
	doc.Data.Publishing = model.Publishing{}
	return saveClaims(ctx, l, doc, doc.Data.Claims)
}

// updatePagesItem keeps a work item for as long as the pages will need another sync.
func (s *clusterSyncer) updatePagesItem(ctx context.Context, request pagesRequest, item *itemDoc, c ledger.Cluster, docs []*pageDoc) error {
	next, needed := s.pagesItem(item.Data, c, docs, request.retry)
	if !needed {
		next, needed = s.unreadGraceItem(item.Data, c, docs, request.retry)
	}
	// An item that a publication has left may stand for a write that we have not seen.
	another := item.Data.RetryReason == ledger.RetryUnanswered && !request.afterPublishing && !request.retry
	switch next.Pages = request.id; {
	case another:
		return nil
	case !needed:
		return ledger.IgnoreConflict(s.ledger.Queue.Remove(ctx, item))
	case !item.Differs(next):
		return nil
	}
	item.Data = next
	if err := s.ledger.Queue.Save(ctx, item); !errors.Is(err, ledger.ErrConflict) {
		return err
	}
	// Another run has written or removed it, perhaps before it saw our pages. A tick decides.
	return s.ledger.Queue.EnqueuePages(ctx, ledger.WorkItem{Pages: request.id})
}

// pagesItem gives the work item that some pages need, if they need one.
func (s *session) pagesItem(was ledger.WorkItem, c ledger.Cluster, docs []*pageDoc, retried bool) (item ledger.WorkItem, needed bool) {
	claims := ledger.Cluster{}.WithPages(docs).Claims
	switch {
	case len(claims.Pending) > 0:
		return ledger.WorkItem{}, true
	case s.isReleased(c):
		return item, false
	case !slices.ContainsFunc(claims.Desired, model.Desired.Replaced):
	case was.RetryReason == ledger.RetryPrecondition && !retried:
		item = was
	default:
		item = postponed(ledger.WorkItem{RetryReason: was.RetryReason, Attempts: was.Attempts}, ledger.RetryPrecondition, s.now())
	}
	// A grace ends only after a read of the cluster. For one that cannot be read, see unreadGraceItem.
	if end, unapproved := nextGraceEnd(ledger.Cluster{Claims: claims}); !end.IsZero() && wasRead(c) && (item.NotBefore.IsZero() || end.Before(item.NotBefore)) {
		item = ledger.WorkItem{Cluster: c.Facts.ID, RetryReason: ledger.RetryGrace, NotBefore: end, Losing: unapproved && !s.excepted(c.Facts)}
	}
	return item, !item.NotBefore.IsZero()
}

// unreadGraceItem keeps a work item for the grace of a cluster whose last read failed. The cluster's own
// item cannot be relied on: a crash may have come before it was stored, or a good read may have just removed it.
func (s *session) unreadGraceItem(was ledger.WorkItem, c ledger.Cluster, docs []*pageDoc, retried bool) (item ledger.WorkItem, needed bool) {
	end, _ := nextGraceEnd(ledger.Cluster{Claims: ledger.Cluster{}.WithPages(docs).Claims})
	if end.IsZero() || s.isReleased(c) || clusterRetryReason(c.Conditions) == "" {
		return item, false
	}
	// This item has just led to another failed read, which must not be repeated at every tick.
	if retried && was.RetryReason == ledger.RetryGrace {
		end = s.now().Add(longestDelay)
	}
	return ledger.WorkItem{Cluster: c.Facts.ID, RetryReason: ledger.RetryGrace, NotBefore: end}, true
}

// pagesUpToDate says, from a cached ledger, that a sync of a cluster's pages would change nothing.
func (s *clusterSyncer) pagesUpToDate(ctx context.Context, cached *ledger.Ledger, c ledger.Cluster) bool {
	docs, err := cached.PagesOf(ctx, c)
	return err == nil && s.pagesInStep(c, docs)
}

func (s *clusterSyncer) pagesInStep(c ledger.Cluster, docs []*pageDoc) bool {
	if len(docs) == 0 {
		return c.Publishing.Allowed() || c.Publishing.IsZero()
	}
	if _, needed := s.pagesItem(ledger.WorkItem{}, c, docs, false); needed {
		return false
	}
	for i, page := range currentPages(docs, c.Facts.Incarnation) {
		if len(page.Claims.Leaving) > 0 || !s.nextPage(c, docs[i], page, pageNews{}).isNone() {
			return false
		}
	}
	return true
}

// syncStrayPages finds the pages that no cluster's document leads to. A write that arrives
// long after its cluster has gone can leave one.
func (s *sweeper) syncStrayPages(ctx context.Context, cached *ledger.Ledger) error {
	if !slices.ContainsFunc(s.Config.Rules, rules.Rule.AllowsPublishing) {
		return nil
	}
	var last model.ClusterID
	for doc, err := range skipUndecodable(cached.Pages.All(ctx), s.report.addError) {
		if err != nil {
			return err
		}
		if doc.Data.Cluster == last {
			continue
		}
		last = doc.Data.Cluster
		if cluster, err := cached.Clusters.Get(ctx, last); err == nil && cluster.Data.Publishing.IsZero() {
			s.work.retryPages(ctx, pagesRequest{id: last})
		}
	}
	return nil
}

// completePageWithdrawals tidies a page after its pointers on some slots were removed. doc was
// read before that. If this is missed, the next sync does it.
func completePageWithdrawals(ctx context.Context, l *ledger.Ledger, doc *pageDoc, removed []model.Key) error {
	if !doc.Exists() {
		return nil
	}
	page := doc.Data
	page.Claims = page.Claims.WithoutWithdrawals(removed)
	err := l.Pages.Store(ctx, doc, page)
	if errors.Is(err, ledger.ErrConflict) {
		return l.Queue.EnqueuePages(ctx, ledger.WorkItem{Pages: page.Cluster})
	}
	if err != nil || !page.IsEmpty() {
		return err
	}
	cluster, err := l.Clusters.Get(ctx, page.Cluster)
	if err != nil || cluster.Data.Publishing.Allowed() {
		return err
	}
	if remaining, err := l.Pages.Any(ctx, page.Cluster); err != nil || remaining {
		return err
	}
	return ledger.IgnoreConflict(forgetPublishing(ctx, l, cluster))
}
