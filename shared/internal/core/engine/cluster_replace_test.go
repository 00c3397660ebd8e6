package engine

import (
	"fmt"
	"testing"
	"time"

	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/core/rules"
)

var othersAddress = model.Value{TTL: 300, Data: []string{"192.0.2.99"}}

// expectNoMoreWrites is expectSettled for a world in which something stays in conflict.
func (f *fixture) expectNoMoreWrites() {
	before := f.writes
	if f.sweep(); f.writes > before {
		f.Helper()
		f.Errorf("another sweep made %d writes", f.writes-before)
	}
}

func TestALargeRenameWaitsForItsReplacementsAndNothingElse(t *testing.T) {
	const many = model.FewReplacements + 2
	taken, unusable := []rules.Template{"www"}, []rules.Template{"{{.Labels.missing}}"}
	for name, c := range map[string]struct{ before, meanwhile []rules.Template }{
		"a name that is taken":              {taken, taken},
		"a name that cannot be worked out":  {unusable, unusable},
		"a taken name that is added later":  {nil, taken},
		"an unusable name that comes later": {nil, unusable},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			apply := func(prefix string, unrelated []rules.Template) {
				rule := rules.Rule{Name: "names", Zone: rules.Template(testZone)}
				for i := range many {
					rule.Records = append(rule.Records, rules.Record{Name: rules.Template(fmt.Sprint(prefix, i)), Target: rules.API})
				}
				for _, name := range unrelated {
					rule.Records = append(rule.Records, rules.Record{Name: name, Target: rules.API})
				}
				f.activate(rule)
				f.sweep()
			}
			expect := func(prefix, want string) {
				t.Helper()
				for i := range many {
					if got := f.dns[record(fmt.Sprint(prefix, i))].String(); got != want {
						t.Errorf("%s%d is %q, want %q", prefix, i, got, want)
					}
				}
			}
			f.setCluster("dev", "192.0.2.1")
			f.dns[record("www")], f.dns[record("new3")] = othersAddress, othersAddress
			apply("old", c.before)
			apply("new", c.before)
			apply("new", c.meanwhile)
			expect("old", "192.0.2.1")

			delete(f.dns, record("new3"))
			f.time = f.time.Add(time.Hour)
			f.sweep()
			expect("new", "192.0.2.1")
			expect("old", "")
			f.expectNoMoreWrites()
		})
	}
}
