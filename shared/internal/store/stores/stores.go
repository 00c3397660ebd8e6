// Package stores opens a store of any backend, with one file for each. The build tag
// no_NAME leaves out the backend whose locations begin with NAME.
package stores

import (
	"github.com/zonewarden/zonewarden/shared/internal/build"
	"github.com/zonewarden/zonewarden/shared/internal/store"
)

var openers = map[store.Backend]func(store.Location) store.Store{}

// Register says how to open a backend's stores. It must be called before any is opened.
func Register(backend store.Backend, open func(store.Location) store.Store) { openers[backend] = open }

// Open gives the store at l. It does no I/O: the first call builds the client.
func Open(l store.Location) (store.Store, error) {
	open, linked := openers[l.Backend]
	if !linked {
		return nil, build.Lacks(string(l.Backend), "store")
	}
	return open(l), nil
}
