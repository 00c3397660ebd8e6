package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/zonewarden/zonewarden/shared/internal/app"
	"github.com/zonewarden/zonewarden/shared/internal/core/engine"
	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/report/result"
)

func reconcileCommand(c *console) *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "reconcile",
		Short: "Compare every cluster with DNS, and make the changes",
		Long: `Run one sweep: read every watched cluster, and make DNS match the config.

On an empty ledger, or one in a sqlite: file, this also activates the config.

Under a config with safety, deletions may be leaving or held. --now ends the grace of
those that are leaving. --approve releases exactly the held list that has that digest.`,
		Example: `  zonewarden reconcile
  zonewarden reconcile --cluster dev --wait 10m
  zonewarden reconcile --approve 5f1c0a9be27d3c44`,
		Args: cobra.NoArgs,
	}
	cluster := c.addClusterFlag(cmd)
	flags.addWait(cmd)
	flags.addApprove(cmd)
	flags.addNow(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		// A copy of the ledger is most of the heap, and by default the heap may grow to twice its size.
		defer limitHeapGrowth(50)()
		return c.withApp(func(a *app.App) error {
			r, err := c.sweep(cmd.Context(), a, *cluster, flags)
			if err != nil {
				return err
			}
			return c.showResult(r)
		})
	}
	return cmd
}

// sweep runs or previews a sweep of everything, or of the cluster that is named.
func (c *console) sweep(ctx context.Context, a *app.App, cluster string, flags runFlags) (result.Result, error) {
	hint := model.Hint{Schedule: model.Sweep}
	if cluster != "" {
		id, err := findCluster(ctx, a, cluster)
		if err != nil {
			return result.Result{}, err
		}
		hint = model.Hint{Cluster: id}
	}
	approves := flags.approve != "" && !flags.dryRun
	if approves {
		if err := engine.CheckApproval(ctx, a.Readers, a.Store, flags.approve); err != nil {
			return result.Result{}, err
		}
	}
	if cluster == "" && !flags.dryRun {
		if err := engine.ApproveImport(ctx, a.Readers, a.Store, flags.approve); err != nil {
			return result.Result{}, err
		}
	}
	flags.anyDigest = true // It was checked above.
	run, err := c.begin(ctx, a, flags)
	if err != nil {
		return result.Result{}, err
	}
	if flags.now {
		run.SkipGrace()
	}
	if approves {
		run.Approve(flags.approve)
	}
	if hint.Cluster != "" {
		run.CheckCluster(ctx, hint.Cluster)
	} else {
		_, _ = run.Handle(ctx, model.Event{ID: "reconcile", Hint: hint}) // any error is in the report
	}
	return result.Of(run.Finish(ctx, flags.waitLimits()), result.Tally{}), nil
}
