package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/windrow-project/windrow"
)

func (a *app) cacheCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "cache",
		Short: "List or drop the intermediates that progressive computation keeps",
		Long: `List the intermediates that progressive computation keeps, a line for each part of a query.

They go by themselves when no job uses them. Dropping them costs time, and never changes a result.`,
		Example: `  windrow cache
  windrow cache drop 3f2a91c4`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			client, err := a.open(cmd.Context())
			if err != nil {
				return err
			}
			list, err := client.Cache(cmd.Context())
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(a.stdout, append([]windrow.CacheEntry{}, list...))
			case len(list) == 0:
				fmt.Fprintln(a.stderr, "Nothing is kept.")
				return nil
			}
			table := newColumns(a.stdout, "ID", "INTERMEDIATES", "SIZE", "LAST USED", "TIME SAVED", "OF")
			for _, entry := range list {
				what := oneLine(entry.Summary, 80)
				if entry.Objection != "" {
					what += "; not kept: " + oneLine(entry.Objection, 200)
				}
				table.row(entry.ID[:8], entry.Intermediates, volume(0, entry.Bytes), entry.LastUsed.Local().Format(time.DateTime), elapsed(entry.Saved), what)
			}
			return table.Flush()
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.AddCommand(a.cacheDropCommand())
	return cmd
}

func (a *app) cacheDropCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "drop (ID... | --all)",
		Short: "Drop intermediates, which the next run that needs them builds again",
		Example: `  windrow cache drop 3f2a91c4
  windrow cache drop --all`,
		RunE: func(cmd *cobra.Command, ids []string) error {
			if all == (len(ids) > 0) {
				return errors.New("give either ids from windrow cache, or --all")
			}
			client, err := a.open(cmd.Context())
			if err != nil {
				return err
			}
			return client.DropCache(cmd.Context(), ids...)
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "drop all of the project's")
	return cmd
}
