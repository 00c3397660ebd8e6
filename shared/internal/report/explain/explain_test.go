package explain

import (
	"strings"
	"testing"

	"github.com/zonewarden/zonewarden/shared/internal/core/model"
	"github.com/zonewarden/zonewarden/shared/internal/core/rules"
	_ "github.com/zonewarden/zonewarden/shared/internal/test/specs"
)

func TestAnUnreadZoneIsNotBlamedOnSpelling(t *testing.T) {
	verdict := (&explainer{}).judge(nil)
	if got := verdict.withReadErrors(nil).Next; !strings.Contains(got, "spelling") {
		t.Errorf("with everything read, it advises %q", got)
	}
	if got := verdict.withReadErrors([]string{"denied"}).Next; !strings.Contains(got, "restore access") {
		t.Errorf("after a failed read, it advises %q", got)
	}
}

func TestAFixedNameIsNotTakenForAClusters(t *testing.T) {
	const zone = "/subscriptions/00000000-0000-0000-0000-000000000001/resourcegroups/dns/providers/microsoft.network/privatednszones/corp.example"
	for name, want := range map[rules.Template]string{"www": "only while a cluster matches", "{{.Name}}": "no cluster named www"} {
		rule := rules.Rule{Name: "names", Zone: zone, Records: []rules.Record{{Name: name, Type: model.A, Values: []rules.Template{"10.0.0.1"}}}}
		if got := (&explainer{name: "www.corp.example"}).whyNoCluster(rule, "www"); !strings.Contains(got, want) {
			t.Errorf("for the record %s it says %q, want %q", name, got, want)
		}
	}
}
