package main

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/zonewarden/zonewarden/shared/cli"
	"github.com/zonewarden/zonewarden/shared/internal/store"
	"github.com/zonewarden/zonewarden/shared/internal/store/sqlite"
	"github.com/zonewarden/zonewarden/shared/internal/store/stores"
)

const (
	// asCommand, as this program's first argument, makes it zonewarden, with a meter on its SQLite ledger.
	asCommand = "zonewarden"
	// usageFile is where it then leaves the numbers of requests and of documents read.
	usageFile = "ledger-usage"
)

// meters has one for each store that a command opens, and for each view of it.
type meters struct {
	mu  sync.Mutex
	all []*meter
}

func (m *meters) add(s store.Store) *meter {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.all = append(m.all, newMeter(s))
	return m.all[len(m.all)-1]
}

// meteredFile keeps SQLite's deferred syncs, which a meter alone would hide.
type meteredFile struct {
	*meter
	meters *meters
}

func (f meteredFile) Deferred() (store.Store, func() error) {
	view, syncStore := store.Deferred(f.Store)
	return f.meters.add(view), syncStore
}

func runAsCommand() (status int) {
	var m meters
	stores.Register(store.SQLite, func(l store.Location) store.Store { return meteredFile{m.add(sqlite.Open(l)), &m} })
	os.Args = os.Args[1:]
	status = cli.Main()
	var requests, documents int
	for _, one := range m.all {
		used := one.take()
		requests, documents = requests+used.requests.total(), documents+used.documents
	}
	if err := os.WriteFile(usageFile, fmt.Appendln(nil, requests, documents), 0o600); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		return 1
	}
	return status
}

// takeUsage reads and removes the file that runAsCommand left.
func takeUsage(file string) (requests, documents int, err error) {
	text, err := os.ReadFile(file)
	if err == nil {
		_, err = fmt.Sscan(string(text), &requests, &documents)
	}
	return requests, documents, errors.Join(err, os.Remove(file))
}
