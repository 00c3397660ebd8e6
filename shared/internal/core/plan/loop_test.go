package plan

import (
	"testing"

	"github.com/zonewarden/zonewarden/shared/internal/core/model"
)

func TestNoUpdateClosesALoop(t *testing.T) {
	const looping = "api CNAME lb.corp.example"
	heldByBlue := func(z *testZone) *model.Entry {
		z.serve("lb CNAME api.corp.example", "")
		entry := z.own("api CNAME blue.example")
		entry.Winner.Claimant, entry.LastClaim.Claimant = "announced:blue", "announced:blue"
		return entry
	}
	checkExamples(t, model.Public, model.Traits{}, []example{
		{"a name that is wanted keeps its value", func(z *testZone) {
			heldByBlue(z)
			z.claim("blue", looping)
		}, []string{"api CNAME -> none: rule-unusable"}},
		{"a stronger claim does not take it into a loop", func(z *testZone) {
			heldByBlue(z)
			z.claim("blue", "api CNAME blue.example")
			z.claim("green", looping, priority(1))
		}, []string{"api CNAME -> none: rule-unusable"}},
		{"nor keep it from following its cluster", func(z *testZone) {
			heldByBlue(z)
			z.claim("blue", "api CNAME moved.example")
			z.claim("green", looping, priority(1))
		}, []string{"api CNAME moved.example -> update"}},
		{"the value of a cluster that is gone does not stay", func(z *testZone) {
			heldByBlue(z)
			z.withdraw("blue", "api CNAME", model.Withdrawal{Gone: true})
			z.claim("green", looping)
		}, []string{"api CNAME -> delete"}},
		{"nor for a claim that is leaving, after a deletion that failed", func(z *testZone) {
			heldByBlue(z).Winner = model.WinningClaim{}
			z.withdraw("blue", "api CNAME", model.Withdrawal{Gone: true})
			z.claim("green", looping, replaced)
		}, []string{"api CNAME -> delete"}},
		{"a kept record stays, though the claim that loops has no keep", func(z *testZone) {
			heldByBlue(z).KeptByRule = "kept"
			z.withdraw("blue", "api CNAME", model.Withdrawal{Gone: true})
			z.claim("green", looping)
		}, []string{"api CNAME -> leave: rule-unusable"}},
		{"a claim that loops keeps no other cluster's value", func(z *testZone) {
			heldByBlue(z)
			z.withdraw("blue", "api CNAME", model.Withdrawal{Gone: true})
			z.claim("green", looping, func(c *Claim) { c.Policy.Keep = true })
		}, []string{"api CNAME -> delete"}},
		{"the next claim that resolves takes over", func(z *testZone) {
			heldByBlue(z)
			z.withdraw("blue", "api CNAME", model.Withdrawal{Gone: true})
			z.claim("green", looping)
			z.claim("red", "api CNAME red.example")
		}, []string{"api CNAME red.example -> update"}},
		{"external-dns's record is not adopted into a loop", func(z *testZone) {
			z.serve("lb CNAME api.corp.example", "")
			z.serve("api CNAME blue.example", "")
			z.serve("cname-api TXT heritage=external-dns,external-dns/owner=blue", "")
			z.claim("blue", looping, mode(model.Adopt))
			z.Takeovers = map[model.Key][]model.Takeover{z.key(looping).Slot(): {{Claimant: "announced:blue", OwnerID: model.OwnerID{ID: "blue"}}}}
		}, []string{"api CNAME -> none: rule-unusable"}},
	})
	checkExamples(t, model.Public, model.Traits{MarksRecords: true}, []example{
		{"nor is one that only its marker shows to be ours", func(z *testZone) {
			z.serve("lb CNAME api.corp.example", "")
			z.serve("api CNAME blue.example", owner)
			z.claim("blue", looping)
		}, []string{"api CNAME -> none: rule-unusable"}},
	})
}

func TestAWildcardDoesNotAnswerForADelegatedTarget(t *testing.T) {
	delegate := func(z *testZone) {
		z.serve("k8s NS ns.example", "")
		z.AliasCuts = Cuts(z.State)
	}
	checkExamples(t, model.Public, model.Traits{}, []example{
		{"it is created", func(z *testZone) {
			delegate(z)
			z.claim("dev", "* CNAME lb.k8s.corp.example")
		}, []string{"* CNAME lb.k8s.corp.example -> create"}},
		{"and updated", func(z *testZone) {
			delegate(z)
			z.own("* CNAME lb.example").Winner.Claimant = "announced:dev"
			z.claim("dev", "* CNAME lb.k8s.corp.example")
		}, []string{"* CNAME lb.k8s.corp.example -> update"}},
		{"a target beside the delegation still loops", func(z *testZone) {
			delegate(z)
			z.claim("dev", "* CNAME lb.corp.example")
		}, []string{"* CNAME -> none: rule-unusable"}},
	})
}
