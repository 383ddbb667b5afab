package warehouse

import "context"

func (w *Warehouse) cleanIfDue(ctx context.Context, cleanAt int64) {}

func (w *Warehouse) sweepAbandoned(ctx context.Context) error { return nil }
