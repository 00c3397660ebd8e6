package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/zonewarden/zonewarden/shared/internal/app"
	"github.com/zonewarden/zonewarden/shared/internal/core/ledger"
	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/report/fleet"
	"github.com/zonewarden/zonewarden/shared/internal/report/query"
)

func (c *console) addClusterFlag(cmd *cobra.Command) *string {
	cluster := cmd.Flags().String("cluster", "", "only this cluster, by `name` or id")
	must(cmd.RegisterFlagCompletionFunc("cluster", c.completeCluster))
	return cluster
}

// completeCluster offers the names in the ledger.
func (c *console) completeCluster(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	var names []string
	c.errs.terminal = false
	_ = c.withApp(func(a *app.App) error { // shell completion cannot show an error
		ids, err := fleet.Known(cmd.Context(), ledger.Open(a.Store))
		for _, id := range ids {
			names = append(names, id.Name())
		}
		return err
	})
	slices.Sort(names)
	return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
}

// candidates lists the ledger's clusters that text may mean. A document that cannot be decoded
// could be that of another cluster with the same name, so then only a whole id will do.
func candidates(ctx context.Context, a *app.App, text string) ([]model.ClusterID, error) {
	found, err := query.Candidates(ctx, ledger.OpenForQuery(a.Store), text, ledger.Search{Chosen: ledger.Cluster.Present, Care: ledger.Always})
	if err == nil && len(found.Damage) > 0 {
		err = fmt.Errorf("%w\nIt could be that of a cluster named %q. For any other, give the whole id, as zonewarden status --output json shows it", found.Damage[0], text)
	}
	return found.IDs, err
}

// findInLedger finds a cluster by name or id, in the ledger only.
func findInLedger(ctx context.Context, a *app.App, text string) (model.ClusterID, error) {
	ids, err := candidates(ctx, a, text)
	if err != nil {
		return "", err
	}
	id, err := query.Match(ids, text)
	if id == "" && err == nil {
		err = fmt.Errorf("no cluster %q is in the ledger", text)
	}
	return id, err
}

// findCluster finds a cluster by name or id, in the ledger, the config and the clouds.
func findCluster(ctx context.Context, a *app.App, text string) (model.ClusterID, error) {
	ids, err := candidates(ctx, a, text)
	if err != nil {
		return "", err
	}
	// Only a name can also be that of a cluster which the ledger lacks, so a known id needs no list.
	if id, _ := query.Normalise(text); slices.Contains(ids, model.ClusterID(id)) {
		return model.ClusterID(id), nil
	}
	for _, cluster := range a.Readers.Config.Clusters {
		ids = append(ids, cluster.ID)
	}
	listed, incomplete := a.Readers.Clusters.List(ctx)
	for _, cluster := range listed {
		ids = append(ids, cluster.ID)
	}
	if id, err := query.Match(ids, text); id != "" || err != nil {
		return id, err
	}
	// The text may be another spelling of an id, or the id of a cluster that is not listed yet.
	if located, err := a.Readers.Clusters.Locate(ctx, model.Hint{Cluster: model.ClusterID(text)}); err == nil && len(located) == 1 {
		return located[0], nil
	}
	if incomplete != nil {
		return "", fmt.Errorf("no cluster %q was found, but the list is incomplete: %w", text, incomplete)
	}
	return "", fmt.Errorf("no cluster %q is in the ledger, the config or any watched scope", text)
}
