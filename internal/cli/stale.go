package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/windrow-project/windrow"
)

func (a *app) staleCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "stale [TABLE...]",
		Short: "List the output partitions whose inputs have changed since they were written",
		Long: `List the output partitions whose inputs have changed since they were written.

That includes a partition that arrived late inside a window, and changes further
upstream. Each output comes after those it was computed from: rerun them in order.`,
		Example: `  windrow stale
  windrow stale week_delays --json`,
		RunE: func(cmd *cobra.Command, tables []string) error {
			client, err := a.open(cmd.Context())
			if err != nil {
				return err
			}
			list, err := client.Stale(cmd.Context(), tables...)
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(a.stdout, append([]windrow.StaleOutput{}, list...))
			case len(list) == 0:
				fmt.Fprintln(a.stderr, "Nothing is stale.")
				return nil
			}
			table := newColumns(a.stdout, "OUTPUT", "INSTANCE", "BECAUSE")
			for _, s := range list {
				table.row(oneLine(strings.TrimSuffix(s.Table+"/"+s.Partition, "/"), 200), s.Instance, oneLine(s.Input, 200)+" "+s.Reason)
			}
			return table.Flush()
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
