package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// benchShards runs a program that does nothing, five at a time, so that what is timed is the runner.
func benchShards(b *bench) error {
	noop, err := exec.LookPath("true")
	if err != nil {
		return err
	}
	few, many := b.scaled(2000), b.scaled(100_000)
	var baseline usage
	table("Runner", "Shards", "Wall", "CPU", "CPU a shard", "Peak memory", "GNU parallel's CPU a shard, over this")
	for _, c := range []struct {
		name  string
		count int
		run   func(program string, count int) (usage, error)
	}{
		{"parallel --joblog", few, b.parallelShards},
		{"xargs, which records nothing", few, xargsShards},
		{"windrow shard", few, b.windrowShards},
		{"windrow shard", many, b.windrowShards},
	} {
		if !b.wanted.MatchString(fmt.Sprint(c.name, " ", c.count)) && baseline.cpu > 0 {
			continue
		}
		took, err := c.run(noop, c.count)
		if err != nil {
			return err
		}
		if baseline.cpu == 0 {
			baseline = took
		}
		each := took.cpu.Seconds() / float64(c.count)
		row(c.name, c.count, millis(took.wall), millis(took.cpu), fmt.Sprintf("%.2f ms", 1000*each), megabytes(took.peak),
			fmt.Sprintf("%.2fx", baseline.cpu.Seconds()/float64(few)/each))
	}
	return nil
}

func (b *bench) windrowShards(program string, count int) (usage, error) {
	took, err := measure(b.command("shards", "shard", "--count", strconv.Itoa(count), "--concurrency", "5", "--", program))
	if err != nil {
		return took, err
	}
	shown, err := output(b.command("shards", "show", "--json"))
	if err != nil {
		return took, err
	}
	var instance struct{ Workers []struct{ Status string } }
	if err := json.Unmarshal([]byte(shown), &instance); err != nil {
		return took, err
	}
	recorded := 0
	for _, worker := range instance.Workers {
		if worker.Status == "TERMINATED" {
			recorded++
		}
	}
	return took, allRecorded(recorded, count)
}

func (b *bench) parallelShards(program string, count int) (usage, error) {
	path := filepath.Join(b.scratch, "joblog")
	took, err := measureOverIDs(exec.Command("parallel", "-j5", "--joblog", path, program), count)
	if err != nil {
		return took, err
	}
	log, err := os.ReadFile(path)
	if err != nil {
		return took, err
	}
	return took, allRecorded(strings.Count(string(log), "\n")-1, count)
}

func xargsShards(program string, count int) (usage, error) {
	return measureOverIDs(exec.Command("xargs", "-P5", "-n1", program), count)
}

func measureOverIDs(cmd *exec.Cmd, count int) (usage, error) {
	var ids strings.Builder
	for id := range count {
		fmt.Fprintln(&ids, id)
	}
	cmd.Stdin = strings.NewReader(ids.String())
	return measure(cmd)
}

func allRecorded(recorded, count int) error {
	if recorded != count {
		return fmt.Errorf("%d of %d shards were recorded", recorded, count)
	}
	return nil
}
