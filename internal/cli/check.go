package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/windrow-project/windrow/internal/sql/diag"
	"github.com/windrow-project/windrow/internal/sqlcheck"
)

func (a *app) checkCommand() *cobra.Command {
	var userFunctions []string
	cmd := &cobra.Command{
		Use:   "check FILE...",
		Short: "Find errors in SQL scripts without running them",
		Long: `Find syntax errors, unknown functions, bad settings and unsupported constructs in SQL scripts.
It needs no tables and no values for ${parameters}, and runs nothing. A folder stands for the
.sql and .osql files under it, and - for standard input. The exit code is 1 if anything is found.`,
		Example: `  windrow check nightly.sql
  windrow check scripts/ --functions ip_region,parse_agent`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, paths []string) error {
			files, err := sqlcheck.Check(paths, userFunctions, a.openText)
			if err != nil {
				return err
			}
			var statements, problems, failed int
			for _, file := range files {
				for _, problem := range file.Problems {
					fmt.Fprintln(a.stdout, printable(problemText(file.Path, *problem)))
				}
				statements, problems, failed = statements+file.Statements, problems+len(file.Problems), failed+min(len(file.Problems), 1)
			}
			fmt.Fprintf(a.stderr, "Files: %d, statements: %d, problems: %d, files with problems: %d\n", len(files), statements, problems, failed)
			if problems > 0 {
				return exitError{code: 1}
			}
			return nil
		},
	}
	cmd.Flags().StringSliceVar(&userFunctions, "functions", nil, "`NAMES` of your own functions that the scripts do not create")
	return cmd
}

// problemText puts the place first, as FILE:LINE:COLUMN, where editors look for it.
func problemText(path string, problem diag.Error) string {
	if problem.Line == 0 {
		return path + ": " + problem.Error()
	}
	place, excerpt := fmt.Sprintf("%s:%d:%d", path, problem.Line, problem.Column), problem.Excerpt()
	problem.Line = 0
	return place + ": " + problem.Error() + "\n" + excerpt
}
