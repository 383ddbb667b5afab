// Wordcount counts the words of some text. Usage: wordcount INPUT OUTPUT
package main

import (
	"log"
	"os"
	"strings"

	"github.com/windrow-project/windrow/mr"
)

// With a combiner and no reducer, the job writes each word with its total.
var wordCount = &mr.Job[int]{
	Name: "wordcount",
	Map: func(in *mr.Input, out *mr.Output[int], _ *mr.Reporter) error {
		for line := range in.Lines() {
			for word := range strings.FieldsSeq(line) {
				out.Emit(word, 1)
			}
		}
		return nil
	},
	Combine: func(a, b int) int { return a + b },
}

func main() {
	mr.Init(wordCount)
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: wordcount INPUT OUTPUT")
	}
	if err := wordCount.With(mr.Config{Input: os.Args[1:2], Output: os.Args[2]}).Run(); err != nil {
		log.Fatal(err)
	}
}
