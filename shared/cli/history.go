package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/zonewarden/zonewarden/shared/internal/app"
	"github.com/zonewarden/zonewarden/shared/internal/core/engine"
	"github.com/zonewarden/zonewarden/shared/internal/core/ledger"
	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/report/query"
	"github.com/zonewarden/zonewarden/shared/internal/report/result"
)

type history struct {
	// Changes are oldest first.
	Changes []result.HistoryEntry `json:"changes"`
	// Omitted counts the older changes that --limit left out.
	Omitted int `json:"omitted"`
	// Conditions name the documents that could not be read.
	Conditions []result.Condition `json:"conditions,omitempty"`
}

func historyCommand(c *console) *cobra.Command {
	var limit int
	cmd := &cobra.Command{
		Use:   "history [NAME]",
		Short: "Show past changes, with their causes and old values",
		Long: fmt.Sprintf(`Show what was changed, why, and the previous value. It only reads the ledger,
which keeps the last %d changes to each name, link and zone, and drops them after
%d days without a change.

NAME names a record (in full, or relative to its zone), a zone or a cluster.`, ledger.HistoryDepth, ledger.HistoryRetention/(24*time.Hour)),
		Example: `  zonewarden history api.dev.corp.example
  zonewarden history --cluster dev --limit 0`,
		Args: cobra.MaximumNArgs(1),
	}
	cluster := c.addClusterFlag(cmd)
	cmd.Flags().IntVar(&limit, "limit", 50, "show only this many of the newest changes; 0 shows all")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return c.withLedger(cmd.Context(), func(a *app.App) error {
			l, err := ownLedger(cmd.Context(), a)
			if err != nil {
				return err
			}
			if l, err = l.ForHistoryOf(cmd.Context(), spellingsOf(strings.Join(args, ""), *cluster)...); err != nil {
				return err
			}
			past, err := l.ReadPast(cmd.Context())
			if err != nil {
				return err
			}
			entries := slices.DeleteFunc(past.Changes, func(d model.PastChange) bool {
				return len(args) > 0 && args[0] == "" || !isChosen(d.HistoryEntry, strings.Join(args, ""), *cluster)
			})
			answer := history{Changes: []result.HistoryEntry{}, Conditions: result.ConditionsOf(engine.Past{Past: past}.Findings())}
			if limit > 0 {
				answer.Omitted = max(0, len(entries)-limit)
			}
			for _, entry := range entries[answer.Omitted:] {
				answer.Changes = append(answer.Changes, result.PastChangeOf(entry))
			}
			if err := show(c, answer, printHistory); err != nil || len(past.Damage) == 0 {
				return err
			}
			return exitError
		})
	}
	return cmd
}

// ownLedger refuses a ledger that belongs to another owner.
func ownLedger(ctx context.Context, a *app.App) (*ledger.Ledger, error) {
	l := ledger.Open(a.Store)
	root, err := l.Root.Get(ctx)
	if err == nil {
		err = engine.CheckOwner(root, a.Readers.Config.Owner)
	}
	return l, err
}

// isChosen applies a NAME and a --cluster, either of which may be empty.
func isChosen(d model.HistoryEntry, name, cluster string) bool {
	return (name == "" || isNamed(d, name) || isCausedBy(d, name)) && (cluster == "" || isCausedBy(d, cluster))
}

// spellingsOf lists what isChosen looks for in a change.
func spellingsOf(name, cluster string) []string {
	var spellings []string
	for _, text := range []string{name, cluster} {
		if id, _ := query.Normalise(text); text != "" {
			spellings = append(spellings, text, id)
		}
	}
	return slices.Compact(spellings)
}

func isNamed(d model.HistoryEntry, text string) bool {
	names := []string{string(d.Key.Name), string(d.Key.Zone), d.Key.Zone.Name(), string(d.Domain)}
	if d.Key.Kind() == model.Record && d.Domain != "" {
		names = append(names, string(d.Key.Name.Under(d.Domain)))
	}
	return slices.ContainsFunc(names, func(name string) bool {
		return name != "" && strings.EqualFold(name, strings.TrimSuffix(text, "."))
	})
}

// isCausedBy reports whether a cluster caused a change. It uses only the history entry, because the
// cluster may have left the ledger long ago.
func isCausedBy(d model.HistoryEntry, cluster string) bool {
	id, _ := query.Normalise(cluster)
	return d.Cause != "" && (strings.EqualFold(string(d.Cause), id) || strings.EqualFold(d.Cause.Name(), cluster))
}

func printHistory(p *printer, h history) {
	if len(h.Changes) == 0 {
		p.line(plain("The history has no such changes."))
	}
	if h.Omitted > 0 {
		p.line(dim(count(h.Omitted, "older change") + " left out: see --limit."))
	}
	printHistoryEntries(p, "", h.Changes)
	printConditions(p, h.Conditions)
}

func printHistoryEntries(p *printer, indent string, entries []result.HistoryEntry) {
	var rows [][]span
	for _, entry := range entries {
		if entry.Event != "" {
			entry.Reason += "; event " + entry.Event
		}
		when := []span{dim(entry.Time.Format(time.RFC3339)), plain(zoneName(entry.Resource))}
		rows = append(rows, append(when, diffRow(entry.Change)...))
	}
	p.table(indent, rows)
}
