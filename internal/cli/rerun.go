package cli

import (
	"github.com/spf13/cobra"

	"github.com/windrow-project/windrow"
)

func (a *app) rerunCommand() *cobra.Command {
	var options windrow.RerunOptions
	var output rowOutput
	cmd := &cobra.Command{
		Use:   "rerun (ID | last)",
		Short: "Run a finished instance again, with the same business date",
		Example: `  windrow rerun last
  windrow rerun last --failed`,
		Args: oneInstance,
		RunE: func(cmd *cobra.Command, args []string) error {
			client, previous, err := a.findInstance(cmd.Context(), args)
			if err != nil {
				return err
			}
			instance, err := client.Rerun(cmd.Context(), previous.ID, options)
			if err != nil {
				return err
			}
			status, err := a.follow(cmd.Context(), instance, output.print)
			printCounters(a.stderr, status.Counters)
			return err
		},
	}
	cmd.Flags().BoolVar(&options.FailedOnly, "failed", false, "run only the shards that did not succeed")
	output.flags(cmd)
	labelFlag(cmd, &options.Label)
	return cmd
}
