package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/zonewarden/zonewarden/shared/internal/app"
	"github.com/zonewarden/zonewarden/shared/internal/report/page"
	"github.com/zonewarden/zonewarden/shared/internal/report/query"
	"github.com/zonewarden/zonewarden/shared/internal/report/result"
)

func statusCommand(c *console) *cobra.Command {
	var wait time.Duration
	var goal, incarnation string
	var filter query.Filter
	var remote serverFlags
	cmd := &cobra.Command{
		Use:   "status [CLUSTER]",
		Short: "Show clusters, their resources and their conditions",
		Long: `Show the state of each cluster's DNS. It only reads the ledger, and contacts no cloud.
With --server and $` + tokenVariable + `, it needs no config and no access to the ledger.

With --for, a pipeline can wait on it. The exit status is 0 once the cluster is
ready, or is gone and its DNS removed, and 3 if that does not happen in time. Ready
means that it has at least one resource, and all links and changes are complete.

When a name is reused, the ledger may still hold the old cluster for a moment.
To tell the two apart, give --incarnation: AKS's resourceUID, GKE's id, EKS's
createdAt, or the uid of a Kubernetes object or an announcement.`,
		Example: `  zonewarden status
  zonewarden status --output html > fleet.html
  zonewarden status --team pay --state attention,failed
  zonewarden status dev --wait 10m --for ready --server https://zonewarden.corp.example`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: c.completeCluster,
	}
	cmd.Flags().DurationVar(&wait, "wait", 0, "how long to wait for the cluster, such as 10m")
	cmd.Flags().StringVar(&goal, "for", "", "the `state` to wait for: ready (the default) or gone")
	cmd.Flags().StringVar(&incarnation, "incarnation", "", "count only the cluster with this `uid`")
	cmd.Flags().StringVar(&filter.Team, "team", "", "only the clusters of the team with this `name`")
	cmd.Flags().StringArrayVar(&filter.Labels, "label", nil, "only clusters with the label `KEY=VALUE`; repeat it to ask for several")
	cmd.Flags().StringVar(&filter.Zone, "zone", "", "only clusters with a resource in this `zone`, by its domain or as a rule names it")
	cmd.Flags().StringSliceVar(&filter.States, "state", nil, "only clusters in one of these `states`: "+strings.Join(query.States(), ", "))
	remote.add(cmd)
	must(cmd.RegisterFlagCompletionFunc("for", oneOf(string(result.Ready), string(result.Gone))))
	must(cmd.RegisterFlagCompletionFunc("state", oneOf(query.States()...)))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, q := cmd.Context(), query.Query{Cluster: strings.Join(args, ""), Filter: filter}
		waits := cmd.Flags().Changed("wait") || incarnation != ""
		switch state := result.State(goal); {
		case goal != "" && state != result.Ready && state != result.Gone:
			return fmt.Errorf("--for takes ready or gone, not %q", goal)
		case len(args) > 0 && q.Cluster == "":
			return errors.New(`"" is not a cluster's name or id: give it as zonewarden status shows it`)
		case cmd.Flags().Changed("state") && len(filter.States) == 0:
			return errors.New("--state is empty")
		case cmd.Flags().Changed("team") && filter.Team == "":
			return errors.New("--team is empty")
		case cmd.Flags().Changed("zone") && filter.Zone == "":
			return errors.New("--zone is empty")
		case len(args) == 0 && (goal != "" || waits):
			return errors.New("--wait, --for and --incarnation need a cluster")
		case c.output == htmlOutput && (len(args) > 0 || !filter.IsZero()):
			return errors.New("the HTML page is of the whole fleet: leave the cluster out, and any filter, and search on the page")
		case c.output == htmlOutput && remote.server != "":
			return errors.New("the server shows the HTML page itself: open its URL in a browser")
		case c.output == htmlOutput:
			// The exit status is 0 if the page was written, whatever conditions it shows.
			return c.withLedger(ctx, func(a *app.App) error { return page.Write(ctx, c.out.w, a.Store, a.Readers.Config.Owner) })
		case goal == "" && waits:
			goal = string(result.Ready)
		}
		if err := errors.Join(q.Check(), remote.check()); err != nil {
			return err
		}
		return c.withStatusReader(ctx, &remote, wait, func(read statusReader) error {
			if q.Cluster == "" {
				return c.showFleet(ctx, read, q)
			}
			return c.showCluster(ctx, read, clusterQuery{cluster: q.Cluster, incarnation: incarnation, goal: result.State(goal), deadline: time.Now().Add(wait)})
		})
	}
	return cmd
}

func (c *console) withStatusReader(ctx context.Context, remote *serverFlags, wait time.Duration, use func(statusReader) error) error {
	if remote.server == "" {
		return c.withLedger(ctx, func(a *app.App) error { return use(statusFromLedger(a)) })
	}
	server, err := c.connect(remote, wait)
	if err != nil {
		return err
	}
	return use(server.Status)
}

func (c *console) showFleet(ctx context.Context, read statusReader, q query.Query) error {
	status, err := read(ctx, q)
	if err == nil {
		err = show(c, status, printStatus)
	}
	if err == nil && len(status.Conditions) > 0 {
		return exitAttention
	}
	return err
}
