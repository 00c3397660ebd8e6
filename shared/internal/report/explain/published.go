package explain

import (
	"context"
	"slices"

	"github.com/zonewarden/zonewarden/shared/internal/core/engine"
	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/report/result"
)

// addUnpublished adds the clusters that have published the name and were refused, and those that
// may publish it and have not.
func (q *explainer) addUnpublished(ctx context.Context, e *Explanation) error {
	for _, cluster := range q.clusters {
		refused, err := engine.RefusalsAt(ctx, q.inBulk, cluster, q.name)
		if err != nil {
			return err
		}
		for _, condition := range refused {
			e.Conditions = append(e.Conditions, result.ConditionsOf([]engine.Finding{{Cluster: cluster.Facts.ID, Condition: condition}})...)
		}
		claimed := slices.ContainsFunc(cluster.Claims.Desired, func(d model.Desired) bool { return d.Published && d.Item == string(q.name) })
		at := slices.IndexFunc(cluster.Publishing.Grants, func(g model.Grant) bool { _, covers := g.Covers(q.name); return covers })
		if at >= 0 && !claimed && len(refused) == 0 && !cluster.Released && len(e.Misses) < maxMisses {
			e.Misses = append(e.Misses, Miss{
				Rule: cluster.Publishing.Grants[at].Rule, Cluster: string(cluster.Facts.ID), Why: "it may publish the name, and its external-dns has not",
			})
		}
	}
	return nil
}
