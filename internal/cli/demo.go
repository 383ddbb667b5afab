package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/windrow-project/windrow/internal/demo"
)

func (a *app) demoCommand() *cobra.Command {
	var rows int
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Show a nightly 30-day job paying for one day, on generated data",
		Long: `Generate a table of events, run a 30-day job for five nights with and without progressive
computation, check that the results agree, and print the CPU time of each. Your own home is not touched.`,
		Example: `  windrow demo
  windrow demo --rows 5000000`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if rows < 1 {
				return errors.New("--rows must be 1 or more")
			}
			return demo.Run(cmd.Context(), a.stdout, rows)
		},
	}
	cmd.Flags().IntVar(&rows, "rows", 500_000, "generate `N` rows a day")
	return cmd
}
