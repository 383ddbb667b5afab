package windrow

import (
	"context"

	"github.com/windrow-project/windrow/internal/intermediates"
)

// CacheEntry describes the intermediates that are kept for one part of a query. Dropping them never
// changes a result.
type CacheEntry = intermediates.Kept

func (c *localClient) Cache(ctx context.Context) ([]CacheEntry, error) {
	return intermediates.Store{Warehouse: c.warehouse}.List(ctx, c.project.Name)
}

func (c *localClient) DropCache(ctx context.Context, prefixes ...string) error {
	return intermediates.Store{Warehouse: c.warehouse}.Drop(ctx, c.project.Name, prefixes)
}
