package main

// guard is a piece of shipped code that a promise rests on.
type guard struct {
	name string
	// code stands once in file, and is replaced by instead.
	file, code, instead string
	// test is the part of the simulation that should notice or, as FOLDER:TEST, one package's test.
	test string
}

const (
	random    = "RandomWorlds$"
	overtaken = "OvertakenAtEveryCall/rfc2136|OvertakenAtEveryCall/gcp/(stop|delete)"
	rollbacks = "WithRollbacks"
	mistakes  = "WorldsWithMistakes"
	late      = "TakesEffectLate"
)

var guards = []guard{
	{"ours only with our marker", "core/plan/ownership.go", "if found.Owner != p.Owner && !hasOurToken {", "if false {", random},
	{"without markers, ours only with our value", "core/plan/ownership.go", "entry.Origin.Owned() && entry.Value.Equal(found.Value)", "entry.Origin.Owned()", random},
	{"what is borrowed is never deleted", "core/plan/unclaimed.go", "case r.whose == ours && !r.slot.staysUnclaimed(r.key):", "case true:", random},
	{"adoption only on request", "core/plan/resource.go", "c.Mode == model.Adopt && c.Value.SameAnswer(found.Value)", "true", random},
	{"the intent is stored before the write", "core/engine/zone_write.go", "if err := p.save(ctx); err != nil || len(changes) == 0 {", "if err := error(nil); len(changes) == 0 {", "CrashAfterEveryWrite/gcp/create"},
	{"an unanswered write is remembered", "core/engine/zone_write.go", "entry.Intents = append(entry.Intents, intent)\n\t\tentry.Condition = model.NewCondition(model.OutcomeUnknown", "entry.Condition = model.NewCondition(model.OutcomeUnknown", late},
	{"an unanswered write has time to take effect", "core/engine/zone_lease.go", "settleTime = 5 * time.Minute", "settleTime = 0", late},
	{"no write is sent after its lease", "core/engine/zone_write.go", "context.WithTimeout(ctx, spare)", "context.WithCancel(ctx)", random},
	{"one lease holder at a time", "core/engine/zone_lease.go", "if doc.Data.Until.After(s.now()) {", "if false {", overtaken},
	{"a retried creation keeps its token", "core/engine/zone_write.go", `if change.Token == "" {`, "if true {", late},
	{"the last one out removes a shared link", "core/engine/zone_claims.go", "if oneIsEnough && slot.hasDecisiveClaim() {", "if oneIsEnough {", random},
	{"a removal needs two equal lists of claims", "core/engine/zone.go", "if !same {", "if !same && false {", overtaken},
	{"a claim is renewed before it counts", "core/ledger/resources.go", "return t.overwrite(ctx, refID(ref), ref)", "return IgnoreConflict(t.Save(ctx, &Doc[Ref]{id: refID(ref), Data: ref}))", overtaken},
	{"a handler reads again after it writes", "core/engine/cluster.go", "err != nil || wrote {", "err != nil {", engineTest + "UndoneDuringASync"},
	{"a replaced config makes no claim", "core/engine/session.go", "root.Data.Generation != s.active.Generation {\n\t\treturn ErrNotActive", "root.Data.Generation < 0 {\n\t\treturn ErrNotActive", "OvertakenAtEveryCall/gcp/replace"},
	{"a replaced config leaves the next one's sweep", "core/engine/sweep.go", "if slices.ContainsFunc(items, newer) {", "if slices.ContainsFunc(items, newer) && false {", "OutlivesItsConfig"},
	{"a cluster that a sweep fails on stays due", "core/engine/sweep.go", "return s.ledger.Queue.EnqueueCluster(ctx, id)", "return nil", "LedgerWriteFails/gcp/take_up"},
	{"a zone with others' contents stays", "core/plan/zone.go", "others := r.othersResources(contents)", "var others []model.Key", random},
	{"a short list does not show a zone empty", "core/plan/zone.go", "if r.State.Partial {", "if false {", "ListIsShort"},
	{"a zone goes after its delegation", "core/plan/zone.go", "delegated := !step.Entry.Delegation.IsZero()", "delegated := false", random},
	{"a zone outlasts a late delegation", "core/engine/zone_finish.go", "isZone && entry.HasIntent(model.Create, model.Update)", "false", late},
	{"somebody else's delegation holds its zone", "core/engine/zone_finish.go", "isZone && p.stillDelegating[slot.key]", "false", "ElsesDelegationHolds"},
	{"an error does not prove a cluster gone", "core/engine/cluster_read.go", "absent := errors.Is(err, driver.ErrGone);", "absent := err != nil;", random},
	{"a list does not prove a record gone", "core/engine/zone_plan.go", "Expected: expected,", "Expected: expected && false,", random},
	{"a cluster without an address keeps its own", "core/rules/evaluate.go", "return e.cameFrom(rule, item, resource) })", "return false })", random},
	{"a tombstone outlasts a late announcement", "core/model/announcements.go", "h.Tombstones = last(keptTombstones, tombstones)", "h.Creations = nil", random},
	{"not ready until a lease holder has seen the claim", "core/engine/status.go", "item.Exists() ||", "item == nil ||", overtaken},
	{"not ready while a late write may undo it", "core/plan/progress.go", "case mayBeUndone(entry):", "case false:", late},
	{"a failing write backs off", "core/engine/schedule_retry.go", "item.Failures++", "", "LastingFailure"},
	{"an observer does not write", "core/plan/plan.go", "!s.Deferred && !s.Observed }", "!s.Deferred }", random},
	{"a release calls off deletions", "core/engine/cluster_rules.go", "desired[i].Mode, desired[i].Released = model.Observe, true", "desired[i].Mode = model.Manage", random},
	{"a release takes off a marker left behind", "core/plan/release.go", "|| step.Entry.MarkerLeft {", "{", random},
	{"what is left outlasts an unanswered write", "core/engine/zone_finish.go", "leaves && entry.HasIntent(model.Create, model.Mark)", "leaves && false", "LeftAfterALateWrite"},
	{"a release covers what a late write may make", "core/engine/commands.go", "entry.HasIntent(model.Create, model.Mark) || ", "", "ReleaseCoversALateWrite"},
	{"a release covers what a late write has made", "core/engine/commands.go", ` || entry.Origin.Owned() && entry.Winner.Claimant == ""`, "", "ReleaseCoversALateWrite"},
	{"a release covers a late write of a link", "core/plan/unclaimed.go", "&& step.Entry.HasIntent(model.Create, model.Mark)", "&& false", "ReleaseCoversALateWrite"},
	{"a release covers a name that is changing type", "core/plan/release.go", "c.Released && c.Claimant == entry.LastClaim.Claimant", "false", "ChangingType"},
	{"every outside call has a deadline", "core/scheduler/call.go", "context.WithTimeout(ctx, c.request.Timeout)", "context.WithCancel(ctx)", random},
	{"a released standby keeps no other's name", "core/plan/release.go", "!r.lostItsClaim(entry) && ", "", "ReleasedStandby"},
	{"an old delegation waits for the new one", "core/plan/delegation.go", "if r.Delegated && had.At(key.Slot()) != nil ||", "if true ||", "KeptZoneRests"},
	{"an undone release releases no more", "core/engine/zone.go", "if p.active.Released || slices", "if slices", "OutlivesARelease"},
	{"a living cluster is not forgotten", "core/engine/cluster_read.go", "case err == nil && request.forget:", "case false:", random},
	{"the brake needs its own digest", "core/engine/activate.go", "approved != result.Digest", `approved == ""`, "BrakeCounts"},
	{"the brake counts clusters, not resources", "core/engine/activate.go", "n += max(loss.Clusters, 1)", "n += min(loss.Clusters, 1)", "BrakeCounts"},
	{"the brake counts clusters that a config cannot see", "core/engine/activate_preview.go", "case unseen:", "case unseen && false:", "CannotSee"},
	{"the brake counts a cluster whose absence is not proved", "core/engine/cluster_read.go", "slices.ContainsFunc(next.Conditions, mayReturn)", "slices.ContainsFunc(next.Conditions, mayReturn) && false", engineTest + "AbsenceIsNotProved"},
	{"another source does not prove a cluster gone", "core/engine/cluster_read.go", "proof.Source != c.Facts.Source:", "false:", "CannotSee"},
	{"a failed read keeps an event's preserve", "core/engine/cluster_read.go", "c.Facts.Preserve = c.Facts.Preserve || request.preserve", "", "FailedRead"},
	{"a replaced name waits for its replacement", "core/engine/cluster_replace.go", "return !c.ready(ctx, item, awaited) })", "return !c.ready(ctx, item, awaited) && false })", random},
	{"a misspelt name replaces the old one", "core/rules/replace.go", "if (f.isNew || oldFailures) &&", "if false &&", random},
	{"nothing is made below a delegation", "core/plan/resource.go", "case blocks && r.whose == absent:", "case blocks && false:", random},
	{"a delegation hides nothing", "core/plan/resolve.go", "if len(hidden) == 0 {", "if true {", random},
	{"a hidden name is not ready", "core/plan/progress.go", "case entry.Warning != model.Condition{}:", "case false:", random},
	{"nobody gets half of somebody else's name", "core/plan/name.go", "key.PairsWith(claim.Key) && claim.needsBothFamilies()", "false", random},
	{"two clusters do not split a name", "core/plan/name.go", "if partner < 0 {\n\t\treturn claims, &holder", "if partner < 0 {\n\t\treturn claims, nil", random},
	{"a release finds a link's marker", "core/plan/unclaimed.go", `r.key.Kind() == model.Link && step.Cause != "" {`, "false {", "LeftOnALink"},
	{"a name is decided again when it changes hands", "core/engine/zone_write.go", "p.snapshot.slot(slot).hasRivalTypes() {", "false {", "ChangesHands"},
	{"so does one whose removal was refused", "core/engine/zone_finish.go", " || link.Unclaimed && link.Condition.Reason == model.ProviderConflict", "", "core/engine:WhichLinksAreTriedAgain"},
	{"somebody else's value blocks a change of type", "core/plan/name.go", " && len(found.Others) == 0", "", "BlocksAChangeOfType"},
	{"a former parent holds its zone", "core/plan/delegation.go", "if len(entry.FormerParents) > 0 &&", "if false &&", "EditedDelegation"},
	{"a last link goes once there is another", "core/engine/zone_finish.go", "if p.lastLinkEnqueued ||", "if true ||", "LastLink"},
	{"what only a marker shows to be ours stays", "core/plan/unclaimed.go", "case r.whose == ours && step.Entry.Recovered &&", "case false &&", "LostLedger"},
	{"an old export waits for approval", "core/plan/approval.go", "if r.ImportedAt.IsZero() ||", "if true ||", "OldExport"},
	{"a rolled back config does not return by itself", "core/engine/rollback.go", "if root.WasRolledBack(digestOf(cfg.Canonical())) {", "if false {", rollbacks},
	{"a rolled back config is no rollback's target", "core/engine/rollback.go", "err == nil && h.root.Data.WasRolledBack(target.Digest)", "false", rollbacks},
	{"a second rollback goes further back", "core/engine/rollback.go", " && !h.root.Data.WasRolledBack(c.Digest)", "", rollbacks},
	{"a rollback rests on the root that it read", "core/engine/rollback.go", "return activate(ctx, readers, s, activationRequest{root: new(*h.root),", "if root, err := h.ledger.Root.Get(ctx); err == nil {\nh.root = root\n}\nreturn activate(ctx, readers, s, activationRequest{root: h.root,", rollbacks},
	{"a config is stored before it is replaced", "core/engine/rollback.go", "return l.Configs().Add(ctx, was.Active())", "_ = l.Configs().Add(ctx, was.Active())\nreturn nil", "CannotBeKept"},
	{"what our own record hid is made once that goes", "core/engine/zone_finish.go", `if reason == "" && slot.hidden() {`, "if false {", "WhatOurOwnRecordHid"},
	{"nothing is made over an unanswered name", "core/engine/zone_hidden.go", "other := doc.Data.Key; mayAppear &&", "other := doc.Data.Key; mayAppear && false &&", "UnansweredNameBelow"},
	{"no CNAME points at itself", "core/rules/record.go", "if t == model.CNAME && value.Data[0] ==", "if false && value.Data[0] ==", "test/e2e:Scripts/mistakes/cname_loops"},
	{"a living cluster has a grace", "core/engine/cluster_grace.go", "if old.InGrace() && rules.FollowAddress", "if false && rules.FollowAddress", mistakes},
	{"a delegation has a grace", "core/engine/cluster_grace.go", "!d.DelegatedUntil.IsZero() {\n\t\td.Policy", "false {\n\t\td.Policy", "DelegationOutlasts"},
	{"a grace ends on a read that began after it", "core/engine/cluster_grace.go", "!readAt.Before(until)", "!s.now().Before(until)", engineTest + "LabelPutBack"},
	{"a replaced config ends no grace", "core/engine/cluster_safety.go", "!end.IsZero() && !s.now().Before(end) {", "!end.IsZero() && false {", engineTest + "RulePutBack"},
	{"a tick ends a grace", "core/engine/cluster.go", `if reason == "" && hasGrace(doc.Data) {`, "if false {", mistakes},
	{"the breaker has a limit", "core/engine/breaker.go", "!state.Tripped && total <= b.limit();", "!state.Tripped;", mistakes},
	{"a deletion is counted when it is made", "core/engine/breaker.go", "case allowed && len(uncounted) > 0:", "case false:", "FailedDeletions"},
	{"a cluster is counted when it withdraws", "core/engine/cluster_safety.go", "if !losesDNS(stored.Claims, next.Claims) {", "if true {", "LinkIsHeld"},
	{"graces that end soon are counted", "core/engine/zone_breaker.go", "if z.Config.Grace() > 0 &&", "if false &&", "LabelsLost"},
	{"a sweep reads every cluster before it deletes", "core/engine/zone_breaker.go", " || z.sweepIsReading() {", " {", "SeesTooMany"},
	{"time does not reset the breaker", "core/engine/breaker.go", "!state.Tripped && total <= b.limit();", "total <= b.limit();", "TimeDoesNotReset"},
	{"only an approval releases a hold", "core/plan/hold.go", "hold := r.stored.Hold", "hold := model.Hold{Approved: r.stored.Hold.Approved}", "OutlastsTheBreaker"},
	{"an approval covers only what was shown", "core/engine/holds.go", "return h.docs[:i+1]", "return h.docs[:max(i+1, len(h.docs))]", "TimeDoesNotReset"},
	{"the brake's approval covers only the config's losses", "core/engine/cluster_safety.go", "|| stored.Generation >= s.active.Generation {\n\t\treturn false\n\t}", "{\n\t\treturn false\n\t} else if stored.Generation >= s.active.Generation {\n\t\treturn true\n\t}", "AnApprovedConfig"},
	{"a living cluster's adopted record is held", "core/plan/hold.go", "case living && step.Entry.Origin == model.Adopted:", "case false:", "AlwaysNeedsApproval"},
	{"a living cluster's purge is held", "core/plan/hold.go", "case living && step.Change.Purge:", "case false:", "AlwaysNeedsApproval"},
	{"what a rule keeps stays", "core/plan/unclaimed.go", `case r.whose == ours && step.Entry.KeptByRule != "" &&`, "case false &&", "RuleKeeps"},
}
