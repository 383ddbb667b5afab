package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/windrow-project/windrow"
)

const killPatience = 30 * time.Second

func (a *app) killCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "kill (ID | last)",
		Short:   "Cancel a running instance, and wait until it has stopped",
		Example: "  windrow kill last",
		Args:    oneInstance,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, cancel := context.WithTimeout(cmd.Context(), killPatience)
			defer cancel()
			client, status, err := a.findInstance(ctx, args)
			if err != nil {
				return err
			}
			id := status.ID
			if err := client.Kill(ctx, id); err != nil {
				return err
			}
			switch status, err = client.Wait(ctx, id); {
			case errors.Is(err, context.DeadlineExceeded):
				return fmt.Errorf("instance %s has been told to stop, but has not in %v: its process may be suspended", id, killPatience)
			case err != nil:
				return err
			case status.State != windrow.Cancelled:
				return fmt.Errorf("instance %s had already ended: %s", id, status.State)
			}
			fmt.Fprintf(a.stderr, "Instance %s is cancelled.\n", id)
			return nil
		},
	}
}
