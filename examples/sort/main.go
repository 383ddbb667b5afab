// Sort sorts lines by their bytes, however many there are. Usage: sort INPUT OUTPUT
package main

import (
	"log"
	"os"

	"github.com/windrow-project/windrow/mr"
)

// The shuffle does the sorting, so the job needs no reducer.
var sortLines = &mr.Job[mr.None]{
	Name: "sort",
	Map: func(in *mr.Input, out *mr.Output[mr.None], _ *mr.Reporter) error {
		for line := range in.Lines() {
			out.Emit(line, mr.None{})
		}
		return nil
	},
}

func main() {
	mr.Init(sortLines)
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: sort INPUT OUTPUT")
	}
	if err := sortLines.With(mr.Config{Input: os.Args[1:2], Output: os.Args[2]}).Run(); err != nil {
		log.Fatal(err)
	}
}
