//go:build !no_aztable

package stores

import (
	"github.com/zonewarden/zonewarden/shared/internal/store"
	"github.com/zonewarden/zonewarden/shared/internal/store/aztable"
)

func init() { Register(store.AzureTable, aztable.Open) }
