package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/windrow-project/windrow"
)

func (a *app) keyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "key (create | list | revoke ID)",
		Short: "Manage the keys to a server",
		Long: `Manage the keys to a server: on its home directly, or through it with an admin's key.

A key has one role in one project. Each role includes those before it:
  reader   query; see the project's jobs and logs
  writer   change tables; submit, schedule and cancel SQL
  runner   run code, and so do whatever the server's operating-system user can
  admin    manage keys and projects, and work in any`,
		Example: `  windrow key create --role runner --name nightly
  windrow key list`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.keyCreateCommand(), a.keyListCommand(), a.keyRevokeCommand())
	return cmd
}

func (a *app) keyCreateCommand() *cobra.Command {
	var request windrow.KeyRequest
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "create [--role reader|writer|runner|admin] [--json]",
		Short: "Make a key, and print it this once",
		Example: `  export WINDROW_KEY=$(windrow key create --role runner)
  windrow key create --project sales --role reader --name dashboard --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			client, err := a.open(cmd.Context())
			if err != nil {
				return err
			}
			key, err := client.CreateKey(cmd.Context(), request)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(a.stdout, key)
			}
			fmt.Fprintf(a.stderr, "A key with the %s role in project %s. It is shown only now; $WINDROW_KEY takes it whole.\n", key.Role, key.Project)
			_, err = fmt.Fprintf(a.stdout, "%s:%s\n", key.ID, key.Secret)
			return err
		},
	}
	cmd.Flags().StringVar((*string)(&request.Role), "role", string(windrow.Writer), "its `ROLE`: reader, writer, runner or admin")
	cmd.Flags().StringVar(&request.Name, "name", "", "a `NAME` that says who or what it is for")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func (a *app) keyListCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the keys of every project",
		Example: "  windrow key list",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			client, err := a.open(cmd.Context())
			if err != nil {
				return err
			}
			list, err := client.Keys(cmd.Context())
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(a.stdout, list)
			}
			table := newColumns(a.stdout, "ID", "PROJECT", "ROLE", "CREATED", "REVOKED", "NAME")
			for _, key := range list {
				revoked := "-"
				if !key.Revoked.IsZero() {
					revoked = key.Revoked.Local().Format(time.DateTime)
				}
				table.row(key.ID, key.Project, key.Role, key.Created.Local().Format(time.DateTime), revoked, oneLine(key.Name, 60))
			}
			return table.Flush()
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func (a *app) keyRevokeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "revoke ID",
		Short: "End a key, with its browser sessions and share links",
		Long: `End a key, with its browser sessions and share links.

The jobs that it registered fail from then on, until another key applies them again.
windrow jobs --json gives the author of each.`,
		Example: "  windrow key revoke wk4hq2m7xw3ab5cd",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			client, err := a.open(cmd.Context())
			if err != nil {
				return err
			}
			id, _, _ := strings.Cut(args[0], ":") // a whole key will do
			if err = client.RevokeKey(cmd.Context(), id); err == nil {
				fmt.Fprintf(a.stderr, "Key %s is revoked. Any jobs that it registered will fail until they are applied again.\n", id)
			}
			return err
		},
	}
}

func (a *app) shareCommand() *cobra.Command {
	var hours int
	cmd := &cobra.Command{
		Use:     "share (ID | last)",
		Short:   "Print a link that shows one of a server's instances to anyone, for a while",
		Example: "  windrow share last --hours 4",
		Args:    oneInstance,
		RunE: func(cmd *cobra.Command, args []string) error {
			client, status, err := a.findInstance(cmd.Context(), args)
			if err != nil {
				return err
			}
			link, err := client.Share(cmd.Context(), status.ID, hours)
			if err == nil {
				_, err = fmt.Fprintln(a.stdout, link.URL)
			}
			return err
		},
	}
	cmd.Flags().IntVar(&hours, "hours", 24, "let it expire after `N` hours")
	return cmd
}
