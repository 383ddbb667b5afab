package main

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

//go:embed luigi/steps.py
var luigiSteps string

// benchWorkflows runs steps that each touch a file. make, which records nothing, shows what the steps
// themselves take. Luigi runs with its in-process scheduler, its fastest way, under $LUIGI_PYTHON or python3.
func benchWorkflows(b *bench) error {
	steps, dir := b.scaled(100), filepath.Join(b.scratch, "steps")
	luigi := func(shape string, workers int) *exec.Cmd {
		return exec.Command(cmp.Or(os.Getenv("LUIGI_PYTHON"), "python3"), "steps.py", shape, strconv.Itoa(steps), strconv.Itoa(workers))
	}
	table("Shape", "Runner", "Wall", "CPU", "Wall a step, beyond make's", "Wall over Windrow's", "CPU over Windrow's")
	for _, shape := range []string{"chain", "fan-out"} {
		if err := writeSteps(dir, shape, steps); err != nil {
			return err
		}
		var floor, ours usage
		for i, runner := range []struct {
			name    string
			command func() *exec.Cmd
		}{
			{"make", func() *exec.Cmd { return exec.Command("make", "-s", "-j16") }},
			{"windrow run", func() *exec.Cmd { return b.command("workflows", "run", "steps.yaml") }},
			{"Luigi, 1 worker", func() *exec.Cmd { return luigi(shape, 1) }},
			{"Luigi, a worker a core", func() *exec.Cmd { return luigi(shape, runtime.NumCPU()) }},
		} {
			if i > 1 && !b.wanted.MatchString(runner.name) {
				continue
			}
			took, err := timeSteps(dir, steps, runner.command)
			if err != nil {
				return err
			}
			if floor = cmp.Or(floor, took); i == 0 {
				row(shape, runner.name, millis(took.wall), millis(took.cpu), "", "", "")
				continue
			}
			ours = cmp.Or(ours, took)
			row(shape, runner.name, millis(took.wall), millis(took.cpu), fmt.Sprintf("%.2f ms", 1000*(took.wall-floor.wall).Seconds()/float64(steps)),
				ratio(took.wall, ours.wall), ratio(took.cpu, ours.cpu))
		}
	}
	return nil
}

// writeSteps describes one graph to each of the runners.
func writeSteps(dir, shape string, steps int) error {
	var yaml, goals, rules strings.Builder
	for i := range steps {
		need := ""
		if i > 0 && shape == "chain" {
			need = fmt.Sprint("s", i-1)
		} else if i > 0 {
			need = "s0"
		}
		fmt.Fprintf(&yaml, "  - {name: s%d, needs: [%s], command: [touch, done/%[1]d]}\n", i, need)
		fmt.Fprintf(&goals, " s%d", i)
		fmt.Fprintf(&rules, "s%d: %s\n\ttouch done/%[1]d\n", i, need)
	}
	write := func(name, text string) error { return os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644) }
	return errors.Join(os.MkdirAll(dir, 0o755), write("steps.py", luigiSteps),
		write("steps.yaml", "steps:\n"+yaml.String()), write("Makefile", "all:"+goals.String()+"\n"+rules.String()))
}

// timeSteps returns the median of five runs, having checked that every step ran in each.
func timeSteps(dir string, steps int, command func() *exec.Cmd) (usage, error) {
	done, runs := filepath.Join(dir, "done"), make([]usage, 5)
	for i := range runs {
		err := errors.Join(os.RemoveAll(done), os.Mkdir(done, 0o755))
		if err != nil {
			return usage{}, err
		}
		cmd := command()
		cmd.Dir = dir
		if runs[i], err = measure(cmd); err != nil {
			return usage{}, err
		}
		if touched, err := os.ReadDir(done); err != nil || len(touched) != steps {
			return usage{}, errors.Join(fmt.Errorf("%s ran %d of %d steps", cmd, len(touched), steps), err)
		}
	}
	slices.SortFunc(runs, func(a, b usage) int { return cmp.Compare(a.wall, b.wall) })
	return runs[len(runs)/2], nil
}
