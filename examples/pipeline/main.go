// Pipeline finds the commonest words of some text in three timed jobs, each of which reads the
// output of the last. Usage: pipeline INPUT OUTPUT
//
// It leaves OUTPUT/words, OUTPUT/counts and OUTPUT/top, and four rows for `windrow times`.
package main

import (
	"cmp"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/windrow-project/windrow/mr"
	"github.com/windrow-project/windrow/timing"
)

const topWords = 20

// tokenize writes the words, in lower case, one a line.
var tokenize = &mr.Job[mr.None]{
	Name:    "tokenize",
	MapOnly: true,
	Map: func(in *mr.Input, out *mr.Output[mr.None], r *mr.Reporter) error {
		r.SetStatus("reading " + filepath.Base(in.File()))
		for line := range in.Lines() {
			for word := range strings.FieldsFuncSeq(strings.ToLower(line), func(c rune) bool { return c < 'a' || c > 'z' }) {
				r.IncrCounter("Pipeline", "Words", 1)
				out.Emit(word, mr.None{})
			}
		}
		return nil
	},
}

// count writes each word with its count.
var count = &mr.Job[int]{
	Name: "count",
	Map: func(in *mr.Input, out *mr.Output[int], _ *mr.Reporter) error {
		for word := range in.Lines() {
			out.Emit(word, 1)
		}
		return nil
	},
	Combine:  func(a, b int) int { return a + b },
	Reducers: 2,
}

// rank sorts by count, largest first, and stops early.
var rank = &mr.Job[string]{
	Name: "rank",
	Map: func(in *mr.Input, out *mr.Output[string], _ *mr.Reporter) error {
		for line := range in.Lines() {
			word, count, ok := strings.Cut(line, "\t")
			if !ok {
				return fmt.Errorf("%q has no count", line)
			}
			out.Emit(count, word)
		}
		return nil
	},
	Compare: func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(b, a)) },
	Reduce: func(in *mr.Groups[string], out *mr.Writer, _ *mr.Reporter) error {
		place := 0
		for count, words := range in.All() {
			for word := range words.All() {
				if place++; place > topWords {
					return nil
				}
				out.Write(strconv.Itoa(place), word, count)
			}
		}
		return nil
	},
}

func main() {
	mr.Init(tokenize, count, rank)
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: pipeline INPUT OUTPUT")
	}
	words, counts, top := filepath.Join(os.Args[2], "words"), filepath.Join(os.Args[2], "counts"), filepath.Join(os.Args[2], "top")

	start := time.Now()
	run("tokenize", tokenize.With(mr.Config{Input: os.Args[1:2], Output: words}))
	run("count", count.With(mr.Config{Input: []string{words}, Output: counts}))
	run("rank", rank.With(mr.Config{Input: []string{counts}, Output: top}))
	timing.Total("pipeline", start)
}

func run(label string, job *mr.Plan) {
	if err := timing.Run(job, label); err != nil {
		log.Fatal(err)
	}
}
