//go:build !no_firestore

package stores

import (
	"github.com/zonewarden/zonewarden/shared/internal/store"
	"github.com/zonewarden/zonewarden/shared/internal/store/firestore"
)

func init() { Register(store.Firestore, firestore.Open) }
