// Command countlines counts the lines of the file that the shard's parameter names.
//
//	go build ./examples/shards/countlines
//	windrow shard --params 0=README.md,1=LICENSE -- ./countlines
package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/windrow-project/windrow/shard"
)

func main() { shard.Main(countLines) }

func countLines(_ context.Context, s shard.Shard) error {
	s.SetStatus("reading " + s.Parameter)
	text, err := os.ReadFile(s.Parameter)
	if err != nil {
		return err
	}
	var lines int64
	for range strings.Lines(string(text)) {
		lines++
	}
	fmt.Printf("shard %d: %s has %d lines\n", s.ID, s.Parameter, lines)
	s.IncrCounter("Input", "files", 1)
	s.IncrCounter("Input", "lines", lines)
	return nil
}
