package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/windrow-project/windrow"
)

// logChoice says which attempts' logs to print.
type logChoice struct {
	stage           string
	worker, attempt int // any if negative
	failed          bool
}

func (a *app) logsCommand() *cobra.Command {
	var choice logChoice
	cmd := &cobra.Command{
		Use:   "logs (ID | last)",
		Short: "Print the logs of an instance's attempts",
		Example: `  windrow logs last --failed
  windrow logs last --stage M1 --worker 3 --attempt 0`,
		Args: oneInstance,
		RunE: func(cmd *cobra.Command, args []string) error {
			client, status, err := a.findInstance(cmd.Context(), args)
			if err != nil {
				return err
			}
			out := &logPrinter{client: client, instance: status.ID, out: bufio.NewWriter(a.stdout)}
			if err := out.printChosen(cmd.Context(), status, choice); err != nil {
				return err
			}
			if !out.printed {
				fmt.Fprintln(a.stderr, "Nothing was logged.")
			}
			return out.out.Flush()
		},
	}
	cmd.Flags().StringVar(&choice.stage, "stage", "", "only this `STAGE`, such as M1_job_0, or M1 of every job")
	cmd.Flags().IntVar(&choice.worker, "worker", -1, "only worker `N`, as windrow show numbers them")
	cmd.Flags().IntVar(&choice.attempt, "attempt", -1, "only attempt `N`, counted from 0")
	cmd.Flags().BoolVar(&choice.failed, "failed", false, "only attempts that failed")
	cmd.Flags().Lookup("worker").DefValue, cmd.Flags().Lookup("attempt").DefValue = "0", "0" // so that help shows no default
	return cmd
}

type logPrinter struct {
	client   windrow.Client
	instance string
	out      *bufio.Writer
	printed  bool
	midLine  bool
}

func (p *logPrinter) printChosen(ctx context.Context, status windrow.Status, choice logChoice) error {
	stages := slices.DeleteFunc(slices.Clone(status.Stages), func(s windrow.Stage) bool {
		named := choice.stage == "" || strings.EqualFold(s.Name, choice.stage) || strings.EqualFold(s.Name, choice.stage+"_"+s.Job)
		return !named || choice.worker >= s.Total
	})
	if len(stages) == 0 && (choice.stage != "" || choice.worker >= 0) {
		return fmt.Errorf("instance %s has no such stage or worker: see windrow show", status.ID)
	}
	for _, stage := range stages {
		filter := windrow.WorkerFilter{Stage: stage.Name}
		if choice.worker >= 0 {
			filter.From, filter.Limit = choice.worker, 1
		}
		workers, err := p.client.Workers(ctx, status.ID, filter)
		if err != nil {
			return err
		}
		for _, w := range workers {
			for _, attempt := range w.Attempts {
				if choice.attempt >= 0 && attempt.Number != choice.attempt || choice.failed && attempt.State != windrow.Failed {
					continue
				}
				if err := p.printAttempt(ctx, w, attempt); err != nil {
					return err
				}
			}
		}
	}
	if text := account(status); text != "" && choice == (logChoice{worker: -1, attempt: -1}) {
		p.heading(fmt.Sprintf("instance %s: %s", status.ID, status.State))
		fmt.Fprint(p.out, text)
	}
	return nil
}

// printAttempt passes over an attempt that logged nothing, unless it failed.
func (p *logPrinter) printAttempt(ctx context.Context, w windrow.Worker, attempt windrow.Attempt) error {
	if !attempt.Logged && attempt.State == windrow.Terminated {
		return nil
	}
	log, err := p.client.Log(ctx, windrow.LogID{Instance: p.instance, Stage: w.Stage, Worker: w.Index, Attempt: attempt.Number})
	if errors.Is(err, fs.ErrNotExist) {
		if attempt.Error == "" {
			return nil
		}
		log, err = io.NopCloser(strings.NewReader("")), nil
	}
	if err != nil {
		return err
	}
	defer log.Close()
	title := fmt.Sprintf("%s worker %d", w.Stage, w.Index)
	if w.Name != "" {
		title += " (" + w.Name + ")"
	}
	title += fmt.Sprintf(" attempt %d: %s", attempt.Number, attempt.State)
	if attempt.Error != "" {
		title += ", " + firstLine(attempt.Error)
	}
	p.heading(title)
	_, err = io.Copy(p, log)
	return err
}

func (p *logPrinter) heading(title string) {
	if p.midLine {
		fmt.Fprintln(p.out)
	}
	fmt.Fprintf(p.out, "==> %s <==\n", oneLine(title, 512))
	p.printed, p.midLine = true, false
}

func (p *logPrinter) Write(text []byte) (int, error) {
	if len(text) > 0 {
		p.midLine = text[len(text)-1] != '\n'
	}
	return p.out.Write(text)
}
