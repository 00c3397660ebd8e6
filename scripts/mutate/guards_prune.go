package main

func init() {
	const pass, changes, failures = "core/engine/prune_pass.go", "PruningLeavesWhatChanges", "PruningIsUndone"
	guards = append(guards, []guard{
		{"prune: only with our marker", pass, "case found.Owner != p.Config.Owner:", "case false:", changes},
		{"prune: only the value that was approved", pass, "case !found.Value.Equal(item.Value) ||", "case false && !found.Value.Equal(item.Value) ||", changes},
		{"prune: not what has since been claimed", pass, "case hasEntry || hasClaim:", "case false && (hasEntry || hasClaim):", "PruningLeavesWhatIsOnlyClaimed"},
		{"prune: only an empty zone", pass, "case len(state.Resources) > 1:", "case false:", changes},
		{"prune: no zone on a short list", pass, "case state.Partial:", "case false:", "PruningTakesNoZone"},
		{"prune: a zone after its delegation", pass, "if pointsHere ||", "if false && pointsHere ||", changes},
		{"prune: only under the active config", pass, "errors.Join(p.checkStillActive(ctx), ", "errors.Join(", "PruningStopsUnder"},
		{"prune: nothing is deleted without its copy", pass, "Copies.Add(ctx, intent, copies)", "Copies.Add(ctx, intent, nil)", failures},
		{"prune: a tick settles a late deletion", pass, "intent.SettleAfter = found.Value, p.request.lease.doc.Data.Until.Add(settleTime)", "intent.SettleAfter = found.Value, p.now()", "ALatePruning"},
		{"prune: not what a living cluster may want", "report/audit/orphans.go", "if !rule.MayGiveSomebody(", "if true || !rule.MayGiveSomebody(", "PruningBeforeTheFirstSweep"},
		{"prune: a delegation stays with its zone", "report/audit/prune.go", `case child != "" && !goes(`, `case false && !goes(`, "PruningLeavesTheDelegation"},
		{"prune: a delegation stays if an unread zone may be its own", "report/audit/prune.go", `if other.Domain == "" &&`, `if false && other.Domain == "" &&`, "report/audit:ADelegationStaysWhile"},
		{"prune: a delegation stays despite an added server", "report/audit/prune.go", "cloudOf([]string{server}); known {", "cloudOf([]string{server}); false && known {", "report/audit:ADelegationWithAnAdded"},
		{"prune: a delegation is restored only with its zone", pass, `if item.Child != "" {`, "if false {", "APrunedDelegationStaysAway"},
		{"prune: a dangling delegation is not restored", "core/restore/decide.go", "if t.Dangling &&", "if false &&", "core/restore:TestDecide"},
		{"prune: no zone below a cut that cannot be read", "report/audit/prune.go", "if !leadsOnlyTo(", "if false && !leadsOnlyTo(", "report/audit:APublicZoneIsPruned"},
		{"prune: no zone without its real parent", "report/audit/prune.go", "if !parentIsKnown {", "if false && !parentIsKnown {", "report/audit:APublicZoneIsPruned"},
		{"prune: not what a CNAME points at", "report/audit/prune.go", "case pointing >= 0:", "case false && pointing >= 0:", "report/audit:AnOrphanStaysWhile"},
	}...)
}
