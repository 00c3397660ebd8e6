package main

func init() {
	guards = append(guards, []guard{
		{"purge: its contents are copied", "core/engine/zone_copy.go", "if key != change.Key {", "if false && key != change.Key {", "APurgeIsUndone"},
		{"purge: nothing is deleted without its copy", "core/engine/zone_write.go", "len(entry.Intents)-1])\n\t\t\tif err != nil {", "len(entry.Intents)-1])\n\t\t\tif false && err != nil {", "APurgeIsUndone"},
		{"purge: the provider's own form is copied", "core/engine/zone_copy.go", "if len(sets) == 0 {", "if true || len(sets) == 0 {", "APurgeIsUndone"},
		{"purge: others' links are copied", "core/engine/zone_copy.go", "; len(sets) > 0 || !ours {", "; false && (len(sets) > 0 || !ours) {", "WorldsWithRestores"},
		{"purge: not what came after the copy", "core/model/change.go", "return known &&", "return true || known &&", "APurgeCopiesExactly"},
		{"purge: no copy of what was not deleted", "core/engine/zone_copy.go", "if outcome.Result != driver.Stale &&", "if true || outcome.Result != driver.Stale &&", "APurgeCopiesExactly"},
		{"restore: nobody is overwritten", "core/restore/decide.go", "case !ourValue:", "case false && !ourValue:", "LeavesWhatOthers"},
		{"restore: not below somebody's delegation", "core/restore/obstacle.go", "if z.hides(cut.Key, cut.Value, t.Key)", "if false && z.hides(cut.Key, cut.Value, t.Key)", "LeavesWhatOthers"},
		{"restore: no delegation over somebody's name", "core/restore/obstacle.go", "if z.hides(t.Key, t.Value, found.Key)", "if false && z.hides(t.Key, t.Value, found.Key)", "LeavesWhatOthers"},
		{"restore: not in another zone of that name", "core/restore/decide.go", "z.unfitFor(t); unfit {", "z.unfitFor(t); false && unfit {", "LeavesAZone"},
		{"restore: no delegation to another zone", "core/engine/restore_page.go", "sameDomain := t.Loss", "sameDomain := true || t.Loss", "LeavesAZone"},
		{"restore: a delegation gets the new name servers", "core/engine/restore_page.go", "if !slices.Equal(t.Value.Data", "if false && !slices.Equal(t.Value.Data", "ReturnsAdoptsOnly"},
		{"restore: delegations come last", "core/engine/restore.go", `case i.Child != "":`, `case false && i.Child != "":`, "WorldsWithRestores"},
		{"restore: a restored delegation keeps its zone", "core/engine/restore_write.go", "if doc == nil || !doc.Data.Origin.Owned() {", "if true || doc == nil || !doc.Data.Origin.Owned() {", "WorldsWithRestores"},
		{"restore: what it creates is unowned", "core/restore/decide.go", "Unowned: true,", "Unowned: false,", "ReturnsAdoptsOnly"},
		{"restore: not beside an unsettled write", "core/restore/decide.go", "|| unsettled(", "|| false && unsettled(", "BesideALateDeletion"},
		{"restore: not against a rule", "core/restore/decide.go", "case len(claims) > 0 && entry", "case false && len(claims) > 0 && entry", "KeepsToItsWindow"},
		{"restore: only within its window", "core/restore/select.go", "&& !c.Time.Before(f.start) && chosen(", "&& (true || !c.Time.Before(f.start)) && chosen(", "KeepsToItsWindow"},
		{"restore: not what took another's place", "core/restore/select.go", "if t.created == nil ||", "if true || t.created == nil ||", "core/restore:TestSelect"},
		{"restore: a write whose answer was lost is recorded", "core/engine/restore_page.go", "if d.Condition != (model.Condition{}) || p.preview", "if true || d.Condition != (model.Condition{}) || p.preview", "RestoreIsFinished"},
		{"restore: it leaves time to send its writes", "core/engine/restore_write.go", "if i > 1 &&", "if false && i > 1 &&", "OnASlowStore"},
		{"restore: a repeated creation keeps its token", "core/engine/restore_write.go", `p.now()); token == "" {`, `p.now()); true || token == "" {`, "RestoreIsFinished"},
		{"restore: a rule's creation shares that token", "core/engine/zone_restored.go", "if change.Action != model.Create ||", "if true || change.Action != model.Create ||", "MakeOneZone"},
		{"restore: a cluster that returns adopts its own", "core/plan/resource.go", "if r.Restored[r.key]", "if false && r.Restored[r.key]", "ReturnsAdoptsOnly"},
		{"restore: what was others' is not adopted", "core/engine/restore_write.go", "wasOurs := write", "wasOurs := true || write", "ReturnsAdoptsOnly"},
		{"restore: what has changed is not adopted", "core/model/past.go", "&& found.Value.Equal(r.After)", "&& (true || found.Value.Equal(r.After))", "ReturnsAdoptsOnly"},
		{"restore: nothing is adopted twice", "core/engine/zone_restored.go", "givenUp := was", "givenUp := false && was", "ReturnsAdoptsOnly"},
		{"restore: the intent is stored before the write", "core/engine/restore_write.go", "return p.ledger.Restorations.Save(ctx, write.doc)", "return nil", "RestoreIsFinished"},
	}...)
}
