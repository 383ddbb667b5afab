package windrow

import (
	"context"
	"errors"
	"time"

	"github.com/windrow-project/windrow/internal/sql/diag"
)

// Instance is a handle on one submission.
type Instance struct {
	ID     string `json:"id"`
	Link   string `json:"-"` // its page in the console, if a server runs it
	Client Client `json:"-"`
}

// Status polls the instance.
func (in *Instance) Status(ctx context.Context) (Status, error) { return in.Client.Status(ctx, in.ID) }

// Kill asks the instance to stop. Wait returns once it has.
func (in *Instance) Kill(ctx context.Context) error { return in.Client.Kill(ctx, in.ID) }

// Wait returns the instance's final status, with an *InstanceError unless it is a Success.
// The end of ctx stops the waiting, not the instance.
func (in *Instance) Wait(ctx context.Context) (Status, error) {
	status, err := in.Client.Wait(ctx, in.ID)
	if err == nil && status.State != Success {
		err = &InstanceError{status}
	}
	return status, err
}

// Watch is Wait that also calls progress at each interval until the instance has ended.
func (in *Instance) Watch(ctx context.Context, interval time.Duration, progress func(Status)) (Status, error) {
	for {
		tick, cancel := context.WithTimeout(ctx, interval)
		status, err := in.Wait(tick)
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil {
			return status, err
		}
		if status, err = in.Status(ctx); err != nil {
			return status, err
		}
		if !status.State.Done() {
			progress(status)
		}
	}
}

// InstanceError is an instance that failed or was cancelled.
type InstanceError struct{ Status Status }

func (e *InstanceError) Error() string {
	if e.Status.State == Cancelled {
		return "instance " + e.Status.ID + " was cancelled"
	}
	return e.Status.Error
}

// Is makes a statement that the key's role did not allow an ErrDenied.
func (e *InstanceError) Is(target error) bool {
	return target == ErrDenied && e.Status.Diagnostic != nil && e.Status.Diagnostic.Code == diag.Authorization
}

// Unwrap returns the diagnostic of a failure that SQL caused.
func (e *InstanceError) Unwrap() error {
	if e.Status.Diagnostic == nil {
		return nil
	}
	return e.Status.Diagnostic
}
