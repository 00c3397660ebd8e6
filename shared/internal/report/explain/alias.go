package explain

import (
	"context"
	"fmt"
	"slices"

	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/core/plan"
)

// followAliases judges the name and, if it is a CNAME, the names that it leads to.
func (q *explainer) followAliases(ctx context.Context, zones []Zone) Verdict {
	verdict := q.judgeViews(zones)
	chain := []model.Name{q.name}
	for alias := q.alias; alias != "" && len(chain) <= plan.MaxAliasChain; {
		if slices.Contains(chain, alias) {
			return Verdict{
				Loop, fmt.Sprintf("it is a CNAME to %s, and the CNAMEs from there form a loop", q.alias),
				"change one of the CNAMEs, so that they end at an address",
			}
		}
		next := *q
		next.name, next.alias = alias, ""
		zones := next.zones(ctx)
		q.unread = next.unread
		switch end := next.judgeViews(zones); end.Reason {
		case Resolves:
		case NoZone, Delegated:
			verdict.Message += fmt.Sprintf("; its CNAME leads to %s, in a zone that zonewarden cannot read", alias)
		default:
			return Verdict{
				Dangling, fmt.Sprintf("its CNAME leads to %s, which does not resolve: %s", alias, end.Message),
				"correct the CNAME, or explain " + string(alias),
			}
		}
		chain, alias = append(chain, alias), next.alias
	}
	return verdict
}
