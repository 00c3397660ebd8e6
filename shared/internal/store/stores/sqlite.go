//go:build !no_sqlite

package stores

import (
	"github.com/zonewarden/zonewarden/shared/internal/store"
	"github.com/zonewarden/zonewarden/shared/internal/store/sqlite"
)

func init() { Register(store.SQLite, sqlite.Open) }
