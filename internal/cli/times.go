package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"github.com/windrow-project/windrow/internal/timelog"
)

func (a *app) timesCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "times [FILE]",
		Short: "Sum up the timing log by label",
		Long: `Sum up the timing log by label.

The log is FILE, else $WINDROW_TIMING_FILE, else $CIRCLENET_TIMING_FILE, else
task_times.csv. Times are those of the successful runs. The trend compares the
median of the latest runs (half of them, up to 10) with that of as many before.`,
		Example: `  windrow sql nightly.sql --label nightly
  windrow times`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			path := cmp.Or(strings.Join(args, ""), timelog.Path())
			text, err := a.readText(path)
			if errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("there is no timing log at %s: a job run with --label NAME starts one", path)
			}
			if err != nil {
				return err
			}
			summaries, err := timelog.Summarize(text)
			if err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			if asJSON {
				return printJSON(a.stdout, summaries)
			}
			table := newColumns(a.stdout, "LABEL", "PHASE", "COUNT", "FAILED", "MEAN", "MEDIAN", "SLOWEST", "TREND")
			for _, s := range summaries {
				trend := "-"
				if s.Trend != nil {
					trend = fmt.Sprintf("%+.0f%%", *s.Trend*100)
				}
				seconds := func(ms float64) string {
					if s.Failed == s.Count {
						return "-"
					}
					return fmt.Sprintf("%.3fs", ms/1000)
				}
				table.row(oneLine(s.Label, 200), s.Phase, s.Count, s.Failed, seconds(s.Mean), seconds(s.Median), seconds(s.Slowest), trend)
			}
			return table.Flush()
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
