package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

const (
	countInOnePass = `{ for (i = 1; i <= NF; i++) count[$i]++ } END { for (word in count) print word "\t" count[word] }`
	countMapper    = `{ for (i = 1; i <= NF; i++) print $i "\t1" }`
	countReducer   = `$1 "" != word { if (NR > 1) print word "\t" n; word = $1; n = 0 } { n += $2 } END { if (NR) print word "\t" n }`

	// A machine's page cache makes single runs vary, so each side's figure is a median.
	mapReduceRuns = 3
)

// A mapReduceCase is two shell commands that read $IN: Windrow's makes the folder $OUT, and the
// peer's prints the same lines.
type mapReduceCase struct {
	name, windrow   string
	peerName, peer  string
	peerIsUnordered bool
	lines           int
}

func benchMapReduce(b *bench) error {
	for _, example := range []string{"wordcount", "sort"} {
		program, err := b.build("examples/" + example)
		if err != nil {
			return err
		}
		if err := os.Rename(program, program+"-example"); err != nil { // or it would hide GNU sort
			return err
		}
	}
	lines := b.scaled(referenceLines)
	table("Job", "Input", "Wall", "CPU", "Largest process", "Peer", "Wall", "CPU", "Largest process", "Peer's CPU over Windrow's")
	for _, c := range []mapReduceCase{
		{"Word count, Go API", `wordcount-example "$IN" "$OUT"`, "`mawk`, one pass", `mawk "$ONE_PASS" "$IN"`, true, lines},
		{"Sort, Go API", `sort-example "$IN" "$OUT"`, "`sort -S 2G`", `sort -S 2G "$IN"`, false, lines},
		{
			"Word count, Streaming", `windrow mr -input "$IN" -output "$OUT" -mapper "mawk '$MAPPER'" -reducer "mawk '$REDUCER'"`,
			"the same scripts around `sort`", `mawk "$MAPPER" "$IN" | sort -S 2G | mawk "$REDUCER"`, false, lines,
		},
		{"One line, Go API", `wordcount-example "$IN" "$OUT"`, "`mawk`, one pass", `mawk "$ONE_PASS" "$IN"`, true, 1},
		{"Sort at ten times the size", `sort-example "$IN" "$OUT"`, "`sort -S 256M`", `sort -S 256M "$IN"`, false, 10 * lines},
	} {
		if !b.wanted.MatchString(c.name) {
			continue
		}
		if err := b.compareMapReduce(c); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
	}
	return nil
}

func (b *bench) compareMapReduce(c mapReduceCase) error {
	input, err := b.text(c.lines)
	if err != nil {
		return err
	}
	info, err := os.Stat(input)
	if err != nil {
		return err
	}
	out, expected := filepath.Join(b.scratch, "output"), filepath.Join(b.scratch, "expected")
	shell := func(script string) (usage, error) {
		cmd := exec.Command("sh", "-c", script)
		cmd.Env = append(b.command("mapreduce").Env,
			"PATH="+filepath.Dir(b.windrow)+string(filepath.ListSeparator)+os.Getenv("PATH"), "LC_ALL=C",
			"IN="+input, "OUT="+out, "EXPECTED="+expected, "ONE_PASS="+countInOnePass, "MAPPER="+countMapper, "REDUCER="+countReducer)
		return measure(cmd)
	}
	check := `cmp "$EXPECTED" "$OUT/part-00000" >&2`
	if c.peerIsUnordered {
		check = `sort "$EXPECTED" | cmp - "$OUT/part-00000" >&2`
	}

	var ours, theirs [mapReduceRuns]usage
	for i := range mapReduceRuns {
		if theirs[i], err = shell(c.peer + ` > "$EXPECTED"`); err != nil {
			return err
		}
		if ours[i], err = shell(c.windrow); err != nil {
			return err
		}
		_, err = shell(check)
		if err := errors.Join(err, os.RemoveAll(out), os.Remove(expected)); err != nil {
			return err
		}
	}
	w, p := medianByCPU(ours[:]), medianByCPU(theirs[:])
	row(c.name, megabytes(info.Size()), millis(w.wall), millis(w.cpu), megabytes(w.peak),
		c.peerName, millis(p.wall), millis(p.cpu), megabytes(p.peak), ratio(p.cpu, w.cpu))
	return nil
}

func medianByCPU(runs []usage) usage {
	slices.SortFunc(runs, func(a, b usage) int { return int(a.cpu - b.cpu) })
	return runs[len(runs)/2]
}
