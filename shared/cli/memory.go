package cli

import (
	"os"
	"runtime/debug"
)

// limitHeapGrowth has the same effect as GOGC=percent until restore is called, unless the user has set GOGC.
func limitHeapGrowth(percent int) (restore func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	usual := debug.SetGCPercent(percent)
	return func() { debug.SetGCPercent(usual) }
}
