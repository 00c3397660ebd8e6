package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zonewarden/zonewarden/shared/internal/core/engine"
	"github.com/zonewarden/zonewarden/shared/internal/core/ledger"
	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/core/rules"
	"github.com/zonewarden/zonewarden/shared/internal/report/result"
)

// maxMisses limits Misses. A rule with a fixed name would otherwise list the whole fleet.
const maxMisses = 10

// Claim is one cluster's claim on a resource that affects the name.
type Claim struct {
	Cluster string `json:"cluster"`
	result.Claim
}

// Miss is a rule that could produce the name, and the reason why it does not.
type Miss struct {
	Rule    string `json:"rule"`
	Cluster string `json:"cluster,omitempty"`
	Why     string `json:"why"`
}

// claims returns the claims and conditions of the clusters that claim a record for the name. It
// leaves out clusters that only share the zone or the link: there may be thousands.
func (q *explainer) claims(ctx context.Context, zones []Zone) ([]Claim, []result.Condition, error) {
	claims, conditions := []Claim{}, []result.Condition{}
	for _, cluster := range q.clusters {
		named := func(w model.Desired) bool { return w.Key.Kind() == model.Record && q.affectsName(w.Key, zones) }
		cleansUp := func(w model.Withdrawal) bool {
			return w.Slot.Kind() == model.Cleanup && q.affectsName(w.Slot.InDNS(), zones)
		}
		if !slices.ContainsFunc(cluster.Claims.Desired, named) && !slices.ContainsFunc(cluster.Claims.Leaving, cleansUp) {
			continue
		}
		status, err := engine.StatusOf(ctx, q.ledger, cluster.Facts.ID)
		if q.noteDamage(err) {
			continue
		} else if err != nil {
			return nil, nil, err
		}
		status.Resources = slices.DeleteFunc(status.Resources, func(r engine.ResourceStatus) bool { return !q.affectsName(r.Key.InDNS(), zones) })
		// The refusals of its other names do not matter here.
		status.Conditions = slices.DeleteFunc(status.Conditions, func(c model.Condition) bool { return c.Reason == model.NameRefused })
		for _, claim := range result.ClusterOf(status).Resources {
			claims = append(claims, Claim{Cluster: string(cluster.Facts.ID), Claim: claim})
		}
		conditions = append(conditions, result.ConditionsIn(status)...)
	}
	return claims, conditions, nil
}

// misses finds the rules that could produce the name, by evaluating each rule for each cluster
// while ignoring its match block.
func (q *explainer) misses() []Miss {
	misses := []Miss{}
	for _, rule := range q.Config.Rules {
		likely := false
		for _, cluster := range q.clusters {
			slot, gives := q.gives(rule, cluster.Facts)
			if !gives || cluster.Facts.Kind == "" {
				continue
			}
			likely = true
			if !stillWants(cluster.Claims, slot) {
				misses = append(misses, Miss{Rule: rule.Name, Cluster: string(cluster.Facts.ID), Why: why(rule, cluster)})
			}
		}
		for label := range strings.SplitSeq(string(q.name), ".") {
			if _, gives := q.gives(rule, model.Cluster{Name: label}); gives && !likely {
				likely = true
				misses = append(misses, Miss{Rule: rule.Name, Why: q.whyNoCluster(rule, label)})
			}
		}
	}
	return misses[:min(len(misses), maxMisses)]
}

// whyNoCluster names the cluster that is missing, unless the rule would give the name to any other too.
func (q *explainer) whyNoCluster(rule rules.Rule, name string) string {
	if _, fixed := q.gives(rule, model.Cluster{Name: "any-other-cluster"}); fixed {
		return "it gives this name only while a cluster matches it, and the ledger has no such cluster"
	}
	return fmt.Sprintf("the ledger has no cluster named %s: it is gone, is not watched, or has not been seen yet", name)
}

func why(rule rules.Rule, cluster ledger.Cluster) string {
	switch mismatch := rule.Mismatch(cluster.Facts); {
	case cluster.Gone:
		return "the cluster is gone"
	case cluster.Released:
		return "the cluster is released"
	case mismatch != "":
		return mismatch
	case rule.LeftOut(cluster.Facts) != "":
		return rule.LeftOut(cluster.Facts)
	case len(cluster.Conditions) > 0:
		return cluster.Conditions[0].Message
	}
	return "it matches, but has not been applied: activate this config, then reconcile"
}

// gives reports whether the rule would give the cluster this name, and in which slot.
func (q *explainer) gives(rule rules.Rule, cluster model.Cluster) (model.Key, bool) {
	var domain model.Name
	desired := rule.EvaluateWithoutMatch(cluster, func(zone model.ZoneRef) (model.ZoneRef, error) {
		if known, ok := q.refs[zone.ID]; ok {
			zone = known
		}
		domain = cmp.Or(domain, zone.Domain)
		return zone, nil
	})
	for _, resource := range desired {
		name := resource.Key.Name.Under(cmp.Or(domain, q.refs[resource.Key.Zone].Domain))
		below, wild := strings.CutPrefix(string(name), "*.")
		if resource.Key.Kind() == model.Record && (name == q.name || wild && q.name.Parent().Within(model.Name(below))) {
			return resource.Key.Slot(), true
		}
	}
	return model.Key{}, false
}
