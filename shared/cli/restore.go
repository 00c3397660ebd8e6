package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/zonewarden/zonewarden/shared/internal/app"
	"github.com/zonewarden/zonewarden/shared/internal/core/engine"
	"github.com/zonewarden/zonewarden/shared/internal/core/ledger"
	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/core/restore"
	"github.com/zonewarden/zonewarden/shared/internal/report/query"
	"github.com/zonewarden/zonewarden/shared/internal/report/result"
)

// restoreOutput is a run's result, with the window that it covered.
type restoreOutput struct {
	result.Result
	// Since is the start of the window. It is left out if no --since was given, and nothing was ever lost.
	Since time.Time `json:"since,omitzero"`
	// Unchanged counts the resources that were already as they had been.
	Unchanged int `json:"unchanged"`
	// lastLoss is when the last of the chosen resources was deleted or changed.
	lastLoss time.Time
}

// restoreSelector is what the user asked for.
type restoreSelector struct {
	name, cluster string
	since         time.Duration
}

func restoreCommand(c *console) *cobra.Command {
	var flags runFlags
	var selector restoreSelector
	cmd := &cobra.Command{
		Use:   "restore [NAME]",
		Short: "Put back what zonewarden deleted or changed",
		Long: `Put back the records, links, delegations and zones that zonewarden deleted or
changed, purged ones included, each as it was before its first change in the window.

NAME names a record (in full, or relative to its zone), a zone or a cluster. Give
NAME, --cluster or --since, or several of them. Without --since, the window starts
one hour before the last deletion or change that they select.

A restore deletes nothing, and overwrites nothing that somebody else has written.
What it creates is unowned, and stays. It is safe to stop, and to run again.

It runs the ledger's active config. Only the store and the owner are read from the file.`,
		Example: `  zonewarden restore api.dev.corp.example
  zonewarden restore --cluster dev --dry-run
  zonewarden restore --since 30m`,
		Args: cobra.MaximumNArgs(1),
	}
	cluster := c.addClusterFlag(cmd)
	cmd.Flags().DurationVar(&selector.since, "since", 0, "undo what happened in this much time before now, such as 30m or 48h")
	flags.addDryRun(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		selector.name, selector.cluster = strings.TrimSpace(strings.Join(args, "")), *cluster
		switch {
		case len(args) > 0 && selector.name == "":
			return errors.New("NAME is empty")
		case cmd.Flags().Changed("since") && selector.since == 0:
			return errors.New("--since must be longer than zero")
		case selector == restoreSelector{}:
			return errors.New("say what to restore: give a NAME, --cluster or --since; zonewarden history shows what has changed")
		}
		// The file may be the mistake, so it is the active config that runs.
		return c.withConfigHistory(cmd.Context(), func(s storedConfigs) error {
			cfg, err := s.load(s.Root().Active())
			if err != nil {
				return err
			}
			log, done := c.logger()
			defer done()
			return c.restore(cmd.Context(), app.New(cfg, s.store, log), selector, flags)
		})
	}
	return cmd
}

func (c *console) restore(ctx context.Context, a *app.App, selector restoreSelector, flags runFlags) error {
	l, err := ledger.Open(a.Store).ForRestoreOf(ctx, spellingsOf(selector.name, selector.cluster)...)
	if err != nil {
		return err
	}
	past, err := engine.ReadPast(ctx, l)
	if err != nil {
		return err
	}
	if err := selector.check(past.Changes); err != nil {
		return errors.Join(append([]error{err}, past.Damage...)...)
	}
	selection := restore.Select(past.Changes, selector.request(a.Readers.Clock.Now().UTC()))
	past.Changes = nil // They may be many, and are not needed again.
	report := engine.RestoreReport{Report: engine.Report{Findings: past.Findings()}}
	if len(selection.Targets) > 0 {
		begin := a.Begin
		if flags.dryRun {
			begin = a.Preview
		}
		run, err := begin(ctx)
		if err != nil {
			return err
		}
		report = run.Restore(ctx, past, selection.Targets, flags.waitLimits())
	}
	answer := restoreOutput{Result: result.Of(report.Report, result.Tally{}), Since: selection.Start, Unchanged: report.Unchanged, lastLoss: selection.LastLoss}
	if err := show(c, answer, printRestore); err != nil {
		return err
	}
	return exitStatusOf(answer.Result)
}

// check refuses a name or cluster that the history has never heard of, and one that may mean several clusters.
func (s restoreSelector) check(changes []model.PastChange) error {
	hint := fmt.Sprintf("zonewarden history lists what it has, for %d days", ledger.HistoryRetention/(24*time.Hour))
	var causes []model.ClusterID
	known := s.name == ""
	for _, c := range changes {
		known = known || isNamed(c.HistoryEntry, s.name)
		if _, isZone := c.Cause.Zone(); !isZone && c.Cause != "" {
			causes = append(causes, model.ClusterID(c.Cause))
		}
	}
	slices.Sort(causes)
	causes = slices.Compact(causes)
	if !known {
		if id, err := query.Match(causes, s.name); err != nil {
			return err
		} else if id == "" {
			return fmt.Errorf("the history has no record, zone or cluster named %q: %s", s.name, hint)
		}
	}
	if s.cluster == "" {
		return nil
	}
	id, err := query.Match(causes, s.cluster)
	if id == "" && err == nil {
		err = fmt.Errorf("the history has no cluster %q: %s", s.cluster, hint)
	}
	return err
}

func (s restoreSelector) request(now time.Time) restore.Request {
	request := restore.Request{
		Chosen: func(d model.HistoryEntry) bool { return isChosen(d, s.name, s.cluster) },
		Named: func(d model.HistoryEntry) bool {
			whole := d.Domain
			if d.Key.Kind() == model.Record {
				whole = d.Key.Name.Under(d.Domain)
			}
			name := strings.TrimSuffix(s.name, ".")
			return s.cluster != "" || name != "" && (isCausedBy(d, name) || strings.EqualFold(name, string(whole)) || strings.EqualFold(name, string(d.Key.Name)))
		},
	}
	if s.since > 0 {
		request.Start = now.Add(-s.since)
	}
	return request
}

func printRestore(p *printer, r restoreOutput) {
	if !r.Since.IsZero() {
		p.line(dim("Undoing deletions and changes since " + r.Since.Format(time.RFC3339) + "."))
		p.line()
	}
	printDiff(p, r.Changes)
	printConditions(p, r.Conditions)
	printNotes(p, r.Notes)
	if r.Unchanged > 0 {
		p.linef("Already in place: %s.", count(r.Unchanged, "resource"))
	}
	switch summary := summarise(r.Changes); {
	case summary != "":
		p.line(bold(summary))
	case len(r.Conditions) > 0:
		p.line(bold("Nothing was restored."))
	case r.Unchanged > 0 || len(r.Notes) > 0:
		p.line(bold("No changes."))
	case r.lastLoss.IsZero():
		p.line(bold("No changes."), plain("The history has no such deletion or change."))
	default:
		p.line(bold("No changes."), plain("The last such deletion or change was at "+r.lastLoss.Format(time.RFC3339)+": give --since a longer time."))
	}
	if levels := describeLevels(r.Conditions); levels != "" {
		p.line(bold(levels))
	}
}
