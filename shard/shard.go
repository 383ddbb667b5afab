// Package shard is for Go programs that `windrow shard` runs. It tells a program which shard it is,
// and lets it report a status and counters.
package shard

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
)

// Shard is the shard that this process is an attempt at.
type Shard struct {
	ID        int64
	Parameter string
	Count     int // of the job's shards
	Attempt   int // 0 at first
	Retries   int // the last attempt is number Retries

	JobName      string
	JobParameter string
	InstanceID   string
	BizDate      string // yyyymmdd
}

// Current reads the shard from the environment.
func Current() (Shard, error) {
	s := Shard{
		Parameter:    os.Getenv("WINDROW_SHARD_PARAMETER"),
		JobName:      os.Getenv("WINDROW_JOB_NAME"),
		JobParameter: os.Getenv("WINDROW_JOB_PARAMETER"),
		InstanceID:   os.Getenv("WINDROW_INSTANCE_ID"),
		BizDate:      os.Getenv("WINDROW_BIZDATE"),
	}
	var errs [4]error
	s.ID, errs[0] = strconv.ParseInt(os.Getenv("WINDROW_SHARD_ID"), 10, 64)
	s.Count, errs[1] = strconv.Atoi(os.Getenv("WINDROW_SHARD_COUNT"))
	s.Attempt, errs[2] = strconv.Atoi(os.Getenv("WINDROW_ATTEMPT"))
	s.Retries, errs[3] = strconv.Atoi(os.Getenv("WINDROW_RETRIES"))
	if errors.Join(errs[:]...) != nil {
		return Shard{}, errors.New("this program runs as a shard: start it with windrow shard --count 1 -- PROGRAM")
	}
	return s, nil
}

// Main runs process for the current shard. If it returns an error, Main prints it and exits with 1, which
// fails the attempt. The context ends when the attempt is killed, two seconds before the process is.
func Main(process func(ctx context.Context, s Shard) error) {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	s, err := Current()
	if err == nil {
		err = process(ctx, s)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// SetStatus shows text beside the shard in `windrow show`.
func (Shard) SetStatus(text string) { report("status:" + text) }

// IncrCounter raises a counter by n. Only the attempt that succeeds counts. Commas in names become spaces.
func (Shard) IncrCounter(group, name string, n int64) {
	report(fmt.Sprintf("counter:%s,%s,%d", strings.ReplaceAll(group, ",", " "), strings.ReplaceAll(name, ",", " "), n))
}

// report starts with a carriage return, which ends any line that the program has left unfinished.
func report(text string) {
	fmt.Fprintf(os.Stderr, "\rreporter:%s\n", strings.ReplaceAll(strings.ReplaceAll(text, "\n", " "), "\r", " "))
}
