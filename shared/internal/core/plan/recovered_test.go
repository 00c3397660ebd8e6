package plan

import (
	"testing"

	"github.com/zonewarden/zonewarden/shared/internal/core/model"
)

func TestASharedRecordThatAnUnansweredCreateDoesNotExplainStays(t *testing.T) {
	const wanted = "shop A 192.0.2.1"
	for _, test := range []struct{ inDNS, item, want string }{
		{"shop A 192.0.2.9", "record shop A", "leave: left-behind"},
		{wanted, "record shop A", "delete"},
		{"shop A 192.0.2.9", "record {{.Name}} A", "delete"},
	} {
		z := newZone(model.Public, model.Traits{MarksRecords: true})
		z.serve(test.inDNS, owner)
		_, sent := z.parse(wanted)
		z.remember("", wanted).Intents = []model.Intent{{Action: model.Create, After: sent, SettleAfter: z.ReadAt}}
		z.claim("blue", wanted, func(c *Claim) { c.Item = test.item })
		entry := Zone(z.Input)[0].Entry

		z.serve(wanted, owner)
		z.Slots = []Slot{{Key: entry.Key.Slot(), Entries: []model.Entry{entry}}}
		z.withdraw("blue", wanted, model.Withdrawal{Gone: true})
		if got := outcome(Zone(z.Input)[0]); got != test.want {
			t.Errorf("%q from %q: got %q, want %q", test.inDNS, test.item, got, test.want)
		}
	}
}
