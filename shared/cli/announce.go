package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/zonewarden/zonewarden/shared/internal/app"
	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/intake"
	"github.com/zonewarden/zonewarden/shared/internal/report/query"
	"github.com/zonewarden/zonewarden/shared/internal/report/result"
)

type announceFlags struct {
	runFlags
	serverFlags
	api, networks, labels []string
	uid                   string
	deleted               bool
}

type announceOutput struct {
	result.Result
	// Status is the cluster's at the end of --wait.
	Status *result.Status `json:"status,omitempty"`
}

func announceCommand(c *console) *cobra.Command {
	var f announceFlags
	cmd := &cobra.Command{
		Use:   "announce NAME",
		Short: "Say that a cluster exists, has changed or is deleted",
		Long: `Announce a cluster that zonewarden cannot read from a cloud, and give it its DNS.
Give all its facts each time: an announcement replaces the one before.

With --server and $` + tokenVariable + `, it needs no config and no access to the ledger.

With --wait, the exit status is 0 once the cluster is ready, or is gone and its DNS
removed, and 3 if that does not happen in time. It is also 3 if the config, or a
newer announcement, overrules this one.`,
		Example: `  zonewarden announce dev --api 10.9.0.4 --label team=pay
  zonewarden announce dev --api 10.9.0.4 --wait 5m --server https://zonewarden.corp.example
  zonewarden announce dev --deleted`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return c.announce(cmd.Context(), args[0], &f, cmd.Flags().Changed("wait"))
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&f.api, "api", nil, "an `address` of its API server, or its one hostname; repeat it for more")
	flags.StringArrayVar(&f.networks, "network", nil, "a `network` that it is on, written as in a rule's links; repeat it for more")
	flags.StringArrayVar(&f.labels, "label", nil, "a label, as `KEY=VALUE`; repeat it for more")
	flags.StringVar(&f.uid, "uid", "", "a `text` that tells it from other clusters that have had the name")
	flags.BoolVar(&f.deleted, "deleted", false, "it is gone, so remove its DNS; give the --uid that it was announced with")
	flags.DurationVar(&f.wait, "wait", 0, "how long to wait until it is ready, or gone, such as 10m")
	f.addApprove(cmd)
	f.add(cmd)
	return cmd
}

// asFlags words the errors of an announcement's fields for the command line.
var asFlags = strings.NewReplacer("data.name", "NAME", "data.uid", "--uid", "data.api", "--api", "data.networks", "--network", "data.labels", "--label")

// event gives the announcement as it is sent, and as it is read.
func (f *announceFlags) event(name string) ([]byte, model.Event, error) {
	if f.deleted && len(f.api)+len(f.networks)+len(f.labels) > 0 {
		return nil, model.Event{}, errors.New("--deleted takes only the name and --uid: leave out --api, --network and --label")
	}
	labels, err := query.ParseLabels(f.labels)
	if err != nil {
		return nil, model.Event{}, err
	}
	facts := intake.Facts{Name: name, UID: f.uid, API: f.api, Networks: f.networks, Labels: labels}
	message, event, err := intake.Announce(facts, f.deleted, "announce-"+strings.ToLower(rand.Text()), time.Now())
	if err != nil {
		return nil, event, errors.New(asFlags.Replace(err.Error()))
	}
	return message, event, nil
}

func (c *console) announce(ctx context.Context, name string, f *announceFlags, waits bool) error {
	message, event, err := f.event(name)
	if err = errors.Join(err, f.check()); err != nil {
		return err
	}
	var goal *clusterQuery
	if waits {
		goal = &clusterQuery{cluster: string(event.Hint.Announcement.Cluster.ID), incarnation: f.uid, goal: result.Ready, deadline: time.Now().Add(f.wait)}
		if f.deleted {
			goal.goal = result.Gone
		}
	}
	if f.server == "" {
		return c.withApp(func(a *app.App) error {
			run, err := c.begin(ctx, a, f.runFlags)
			if err != nil {
				return err
			}
			var tally result.Tally
			run.Submit(ctx, event, tally.Count)
			return c.showAnnounced(ctx, result.Of(run.Finish(ctx, f.waitLimits()), tally), statusFromLedger(a), goal)
		})
	}
	if f.approve != "" {
		return errors.New("--approve is for a config, and --server uses none: run zonewarden reconcile --approve where the config is")
	}
	server, err := c.connect(&f.serverFlags, f.wait)
	if err != nil {
		return err
	}
	r, err := server.Send(ctx, message)
	if err != nil {
		return err
	}
	return c.showAnnounced(ctx, r, server.Status, goal)
}

// showAnnounced prints an announcement's result, and waits for the goal if there is one.
func (c *console) showAnnounced(ctx context.Context, r result.Result, read statusReader, goal *clusterQuery) error {
	exit := exitStatusOf(r)
	overruled := slices.ContainsFunc(r.Notes, func(n result.Note) bool { return n.Overruled })
	if exit == nil && overruled {
		exit = exitAttention
	}
	if goal == nil || overruled || errors.Is(exit, exitError) {
		return cmp.Or(c.showResult(r), exit)
	}
	if c.output != jsonOutput {
		printDiff(c.out, r.Changes)
		printNotes(c.out, r.Notes)
	}
	status, err := goal.await(ctx, read)
	if err != nil {
		return fmt.Errorf("the announcement is stored, but its cluster's status is unknown: %w", err)
	}
	if err := show(c, announceOutput{r, &status}, func(p *printer, _ announceOutput) { goal.print(p, status) }); err != nil {
		return err
	}
	return goal.exitStatus(status)
}
