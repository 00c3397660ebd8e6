package plan

import (
	"testing"

	"github.com/zonewarden/zonewarden/shared/internal/core/model"
)

func TestADuplicateKeepsNoGoneClustersValue(t *testing.T) {
	const blue, duplicate, red = "shop A 192.0.2.1", "shop A 192.0.2.2", "shop A 192.0.2.3"
	heldBy := func(z *testZone, cluster string, shared bool) {
		z.ownPool(cluster, blue)
		key, value := z.parse(blue)
		z.slot(key).Entries[0].Winner.Merged = shared
		z.State.Resources[key] = model.Resource{Key: key, Value: value, Owner: owner, Others: []string{"192.0.2.2"}}
	}
	blueGoes := func(z *testZone) { z.withdraw("blue", "shop A", model.Withdrawal{Gone: true}) }
	checkExamples(t, model.Public, model.Traits{MarksRecords: true}, []example{
		{"a holder's own update keeps its old value", func(z *testZone) {
			heldBy(z, "blue", false)
			z.claim("blue", duplicate)
		}, []string{"shop A -> none: provider-conflict"}},
		{"a living holder keeps the name", func(z *testZone) {
			heldBy(z, "blue", false)
			z.claim("blue", blue)
			z.claim("green", duplicate, priority(1))
		}, []string{"shop A -> none: provider-conflict"}},
		{"the record goes with its cluster", func(z *testZone) {
			heldBy(z, "blue", false)
			blueGoes(z)
			z.claim("green", duplicate)
		}, []string{"shop A -> delete"}},
		{"or follows the next claim", func(z *testZone) {
			heldBy(z, "blue", false)
			blueGoes(z)
			z.claim("green", duplicate)
			z.claim("red", red)
		}, []string{"shop A 192.0.2.3 -> update: foreign-resource"}},
		{"a shared name is not written for a duplicate alone", func(z *testZone) {
			heldBy(z, "blue", true)
			z.claim("blue", blue, merged)
			z.claim("green", duplicate, merged)
		}, []string{"shop A -> none: provider-conflict"}},
		{"others still join and leave it", func(z *testZone) {
			heldBy(z, "blue", true)
			blueGoes(z)
			z.claim("green", duplicate, merged)
			z.claim("red", red, merged)
		}, []string{"shop A 192.0.2.3 -> update: foreign-resource"}},
		{"it goes when only the duplicate is left", func(z *testZone) {
			heldBy(z, "green", true)
			blueGoes(z)
			z.claim("green", duplicate, merged)
		}, []string{"shop A -> delete"}},
	})
}
