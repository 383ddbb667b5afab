package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/windrow-project/windrow"
)

func (a *app) psCommand() *cobra.Command {
	var filter windrow.Filter
	var state string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "ps",
		Short: "List running and recent instances, newest first",
		Example: `  windrow ps
  windrow ps --status failed --limit 100`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			filter.State = windrow.State(strings.ToUpper(state))
			if !slices.Contains([]windrow.State{"", windrow.Waiting, windrow.Running, windrow.Success, windrow.Failed, windrow.Cancelled}, filter.State) {
				return fmt.Errorf("--status %s: want waiting, running, success, failed or cancelled", state)
			}
			if filter.Limit < 1 {
				return errors.New("--limit must be 1 or more")
			}
			list, err := a.listInstances(cmd.Context(), filter)
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(a.stdout, list)
			case len(list) == 0:
				fmt.Fprintln(a.stderr, "No instances.")
				return nil
			}
			table := newColumns(a.stdout, "ID", "TYPE", "STATUS", "STARTED", "ELAPSED", "NAME")
			for _, in := range list {
				table.row(in.ID, in.Type, in.State, in.Started.Local().Format(time.DateTime), elapsed(in.Elapsed()), oneLine(in.Name, 60))
			}
			return table.Flush()
		},
	}
	cmd.Flags().StringVar(&state, "status", "", "list only those with this `STATUS`: running, success, failed or cancelled")
	cmd.Flags().IntVarP(&filter.Limit, "limit", "n", 20, "list the newest `N`")
	cmd.Flags().StringVar(&filter.Before, "before", "", "list those older than this `ID`")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// listInstances adds to an unfiltered first page those that are too old for it but still running.
func (a *app) listInstances(ctx context.Context, filter windrow.Filter) ([]windrow.Summary, error) {
	client, err := a.open(ctx)
	if err != nil {
		return nil, err
	}
	list, err := client.List(ctx, filter)
	if err != nil || len(list) < filter.Limit || filter.State != "" || filter.Before != "" {
		return list, err
	}
	older, err := client.List(ctx, windrow.Filter{State: windrow.Running, Before: list[len(list)-1].ID, Limit: 1000})
	return append(list, older...), err
}

// findInstance returns the instance that a command's argument names: an id, or "last", which is also the default.
func (a *app) findInstance(ctx context.Context, args []string) (windrow.Client, windrow.Status, error) {
	client, err := a.open(ctx)
	if err != nil {
		return nil, windrow.Status{}, err
	}
	id := cmp.Or(strings.Join(args, ""), "last")
	if id == "last" {
		newest, err := client.List(ctx, windrow.Filter{Limit: 1})
		if err != nil || len(newest) == 0 {
			return nil, windrow.Status{}, cmp.Or(err, errors.New("nothing has run in this project yet"))
		}
		id = newest[0].ID
	}
	status, err := client.Status(ctx, id)
	return client, status, err
}

// oneInstance is the Args of a command that must be told its instance.
func oneInstance(cmd *cobra.Command, args []string) error {
	if len(args) != 1 || args[0] == "" {
		return fmt.Errorf("%s takes one instance: an id from windrow ps, or last", cmd.Name())
	}
	return nil
}
