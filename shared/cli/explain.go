package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/zonewarden/zonewarden/shared/internal/app"
	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/driver"
	"github.com/zonewarden/zonewarden/shared/internal/report/explain"
	"github.com/zonewarden/zonewarden/shared/internal/report/result"
)

func explainCommand(c *console) *cobra.Command {
	var from string
	cmd := &cobra.Command{
		Use:   "explain NAME",
		Short: "Say why a name does or does not resolve",
		Long: `Show the name's record, whether its zone is linked to the network, any zone that
hides it, the clusters that claim it, the rules that nearly apply, and its last
changes. It reads the providers' APIs and the ledger, and asks no DNS resolver.

The exit status is 0 if the name resolves, and 3 if it does not.`,
		Example: `  zonewarden explain api.dev.corp.example
  zonewarden explain api.dev.corp.example --from eu-west-1/vpc-0abc`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			name, err := model.ParseName(args[0])
			if err != nil {
				return err
			}
			var network model.Network
			if cmd.Flags().Changed("from") {
				if network, err = driver.ParseNetwork(from); err != nil {
					return fmt.Errorf("--from: %w", err)
				}
			}
			return c.withApp(func(a *app.App) error {
				e, err := explain.Name(cmd.Context(), a.Readers, a.Store, name, network)
				if err == nil {
					err = show(c, e, printExplanation)
				}
				switch {
				case err == nil && len(e.Unread) > 0:
					return exitError
				case err == nil && e.Reason != explain.Resolves:
					return exitAttention
				}
				return err
			})
		},
	}
	cmd.Flags().StringVar(&from, "from", "", "resolve from this `network`, written as in a rule's links")
	return cmd
}

func printExplanation(p *printer, e explain.Explanation) {
	verdict := red("does not resolve (" + string(e.Reason) + "):")
	if e.Reason == explain.Resolves {
		verdict = green("resolves:")
	}
	if len(e.Unread) > 0 {
		verdict.text = "as far as could be read, " + verdict.text
	}
	p.line(bold(e.Name), verdict, plain(e.Message))
	if e.Next != "" {
		p.line(dim("next: " + e.Next))
	}
	for _, unread := range e.Unread {
		p.line(red("! not read:"), plain(unread))
	}
	p.line()

	for _, zone := range e.Zones {
		p.line(bold(zone.Domain), plain(zone.Visibility), dim(zone.ID))
		p.table("  ", zoneRows(zone, e.From))
		p.line()
	}
	section := func(title string, rows [][]span) {
		if rows != nil {
			p.line(bold(title))
			p.table("  ", rows)
			p.line()
		}
	}
	var claims, misses [][]span
	for _, c := range e.Claims {
		claims = append(claims, []span{
			plain(model.ClusterID(c.Cluster).Name()), stateStyle(c.State), plain(describeResource(c.Resource)),
			plain(describeValue(c.Resource, c.Value)), dim(describeRule(c.Claim)),
		})
	}
	for _, m := range e.Misses {
		misses = append(misses, []span{plain("rule " + m.Rule), plain(model.ClusterID(m.Cluster).Name()), plain(m.Why)})
	}
	section("Claimed by", claims)
	section("Not claimed by", misses)
	printConditions(p, e.Conditions)
	if len(e.Leaving) > 0 {
		printLeaving(p, e.Leaving)
		p.line()
	}
	if e.Held.Digest != "" {
		printDiff(p, e.Held.Changes)
		p.line(bold(fmt.Sprintf("Held: %d of the %s that zonewarden status lists.", len(e.Held.Changes), count(e.Held.Total, "change"))),
			plain("To approve that whole list, run zonewarden reconcile --approve "+e.Held.Digest))
		p.line()
	}
	if len(e.Changes) > 0 {
		p.line(bold("Last changes"))
		printHistoryEntries(p, "  ", e.Changes)
	}
}

func zoneRows(zone explain.Zone, from string) [][]span {
	if !zone.Exists {
		return [][]span{{red("missing")}}
	}
	var rows [][]span
	for _, r := range append(zone.Records, zone.Delegations...) {
		origin := r.Origin
		if origin == "" {
			origin = "not ours"
		}
		value := describeValue(result.Resource{Type: r.Type}, result.Value{Values: r.Values, Proxied: r.Proxied})
		rows = append(rows, []span{plain(r.Name + " " + r.Type), plain(value), dim(fmt.Sprintf("ttl %d, %s", r.TTL, origin)), describeKeep(r.KeptByRule)})
	}
	if rows == nil {
		rows = append(rows, []span{plain("record"), red("absent")})
	}
	if link := plain(describeResource(result.Resource{Kind: string(model.Link), Network: from})); zone.Link == explain.Linked {
		rows = append(rows, []span{link, green("in service"), describeKeep(zone.LinkKeptByRule)})
	} else if zone.Link != "" {
		rows = append(rows, []span{link, red(strings.ReplaceAll(string(zone.Link), "-", " ")), describeKeep(zone.LinkKeptByRule)})
	}
	return rows
}

func describeKeep(rule string) span {
	if rule == "" {
		return plain("")
	}
	return plain("kept by rule " + rule + ", even if no cluster claims it")
}
