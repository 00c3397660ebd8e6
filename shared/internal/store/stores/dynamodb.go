//go:build !no_dynamodb

package stores

import (
	"github.com/zonewarden/zonewarden/shared/internal/store"
	"github.com/zonewarden/zonewarden/shared/internal/store/dynamodb"
)

func init() { Register(store.DynamoDB, dynamodb.Open) }
