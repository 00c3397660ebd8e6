package rules_test

import (
	"testing"

	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/core/rules"
)

func TestAReplacedNameFollowsIntoNoLoopAcrossZones(t *testing.T) {
	const lab = group + "privatednszones/lab.example"
	named := func(zone, name rules.Template) rules.Rule {
		return rules.Rule{Name: "names", Zone: zone, Records: []rules.Record{{Name: name, Target: rules.APIHost}}}
	}
	at := func(host model.Name) model.Cluster { return aks(func(c *model.Cluster) { c.API.Host = host }) }
	alias := rules.Rule{Name: "alias", Zone: lab, Records: []rules.Record{{Name: "alias", Type: model.CNAME, Values: []rules.Template{"old.corp.example"}}}}
	before := first(aks(), named(corp, "old"), alias)
	check(t, next(before, at("alias.lab.example"), named(corp, "new"), alias),
		[]string{"new CNAME alias.lab.example", "old CNAME blue.aks.example", "alias CNAME old.corp.example"}, model.RuleUnusable)

	// A host that only begins like the cluster's names is none of them.
	check(t, next(first(aks(), named(corp, "api")), at("api.aks.example"), named(lab, "api")),
		[]string{"api CNAME api.aks.example", "api CNAME api.aks.example"})
}
