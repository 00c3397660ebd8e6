package cli

import (
	"runtime/debug"
	"testing"
)

func TestTheUsersGOGCIsLeftAlone(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(200))
	for gogc, want := range map[string]int{"": 50, "200": 200} {
		t.Setenv("GOGC", gogc)
		restore := limitHeapGrowth(50)
		during := debug.SetGCPercent(want)
		restore()
		if after := debug.SetGCPercent(200); during != want || after != 200 {
			t.Errorf("with GOGC=%s, the setting is %d and then %d, want %d and then 200", gogc, during, after, want)
		}
	}
}
