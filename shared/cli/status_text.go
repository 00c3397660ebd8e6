package cli

import (
	"fmt"
	"time"

	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/core/plan"
	"github.com/zonewarden/zonewarden/shared/internal/report/result"
)

func printStatus(p *printer, s result.Status) {
	if s.Generation == 0 {
		p.line(plain("The ledger is empty. Fill it with: zonewarden reconcile"))
		return
	}
	printClusters(p, s)
	printNotes(p, s.Notes)
	sweep := "no sweep has succeeded yet"
	if !s.LastSweep.IsZero() {
		sweep = "last good sweep " + s.LastSweep.Format(time.RFC3339)
	}
	p.line(bold(fmt.Sprintf("%s; owner %s; config generation %d; %s.", count(len(s.Clusters), "cluster"), s.Owner, s.Generation, sweep)))
	if s.Released {
		p.line(yellow("Everything is released: no cluster gets DNS until zonewarden release --all --undo."))
	}
	if levels := describeLevels(s.Conditions); levels != "" {
		p.line(bold(levels))
	}
}

func printClusters(p *printer, s result.Status) {
	for _, cluster := range s.Clusters {
		p.line(bold(cluster.Name), stateStyle(string(cluster.State)), dim(cluster.ID), dim(describeTeam(cluster.Team)))
		printClaims(p, cluster.Resources)
		for _, cleanup := range cluster.Cleanups {
			p.line(dim("  the records with the owner id " + cleanup.OwnerID + " in " + zoneName(cleanup) + " go when the cluster is gone"))
		}
	}
	if len(s.Unclaimed) > 0 {
		p.line(bold("Ours, and claimed by no cluster"))
		printClaims(p, s.Unclaimed)
	}
	printConditions(p, s.Conditions)
	printLeaving(p, result.LeavingIn(s))
	printHeld(p, s.Held)
}

func describeTeam(team string) string {
	if team == "" {
		return ""
	}
	return "(team " + team + ")"
}

func printClaims(p *printer, claims []result.Claim) {
	var rows [][]span
	for _, claim := range claims {
		rule := describeRule(claim)
		if !claim.Until.IsZero() {
			rule += ", until " + claim.Until.Format(time.RFC3339)
		}
		rows = append(rows, []span{
			stateStyle(claim.State), plain(claim.Origin), plain(describeResource(claim.Resource)),
			plain(describeValue(claim.Resource, claim.Value)), dim("in " + zoneName(claim.Resource)), dim(rule),
		})
	}
	p.table("  ", rows)
	p.line()
}

// describeRule says where a claim comes from.
func describeRule(claim result.Claim) string {
	switch {
	case claim.Rule == "":
		return ""
	case claim.Published:
		return "published, rule " + claim.Rule
	}
	return "rule " + claim.Rule
}

func stateStyle(state string) span {
	switch state {
	case string(result.Ready):
		return green(state)
	case string(model.Failed), string(model.Attention), string(model.Waiting), string(plan.Held), string(plan.Queued):
		return levelStyle(state)(state)
	}
	return plain(state)
}
