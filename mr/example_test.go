package mr_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/windrow-project/windrow/mr"
)

// A program passes its jobs to mr.Init at the start of main. These examples' TestMain does so.

var wordCount = &mr.Job[int]{
	Name: "wordcount",
	Map: func(in *mr.Input, out *mr.Output[int], r *mr.Reporter) error {
		for line := range in.Lines() {
			if line == "" {
				r.IncrCounter("Text", "Blank lines", 1)
			}
			for word := range strings.FieldsSeq(line) {
				out.Emit(word, 1)
			}
		}
		return nil
	},
	Combine: func(a, b int) int { return a + b },
}

func Example() {
	config := withInput("to be or\n\nnot to be\n")
	result, err := wordCount.With(config).RunContext(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	printOutput(config)
	fmt.Println(result.Counters["Text"])
	// Output:
	// be	2
	// not	1
	// or	1
	// to	2
	// map[Blank lines:1]
}

var grep = &mr.Job[mr.None]{
	Name:    "grep",
	MapOnly: true,
	Map: func(in *mr.Input, out *mr.Output[mr.None], r *mr.Reporter) error {
		wanted := r.Param("text")
		for line := range in.Lines() {
			if strings.Contains(line, wanted) {
				out.Emit(line, mr.None{})
			}
		}
		return nil
	},
}

// Each job of a chain reads the lines that the one before it wrote.
func ExampleChain() {
	config := withInput("ERROR disk full\nINFO disk fine\nERROR disk gone\n")
	config.Params = map[string]string{"text": "ERROR"}
	if err := mr.Chain(grep, wordCount).With(config).Run(); err != nil {
		log.Fatal(err)
	}
	printOutput(config)
	// Output:
	// ERROR	2
	// disk	2
	// full	1
	// gone	1
}

type reading struct {
	station string
	degrees float64
}

// A key is "year day", and a group is a year: each year's readings come together, in order of day.
var firstFrost = &mr.Job[reading]{
	Name: "first frost",
	Map: func(in *mr.Input, out *mr.Output[reading], _ *mr.Reporter) error {
		for line := range in.Lines() {
			var year, day string
			var r reading
			if _, err := fmt.Sscan(line, &year, &day, &r.station, &r.degrees); err != nil {
				return err
			}
			out.Emit(year+" "+day, r)
		}
		return nil
	},
	Group: func(key string) string { return key[:4] },
	Reduce: func(in *mr.Groups[reading], out *mr.Writer, _ *mr.Reporter) error {
		for _, readings := range in.All() {
			for date, r := range readings.WithKeys() {
				if r.degrees < 0 {
					out.Write(date, r.station, strconv.FormatFloat(r.degrees, 'f', 1, 64))
					break
				}
			}
		}
		return nil
	},
}

func ExampleJob_secondarySort() {
	config := withInput("2024 12-01 EWR -4\n2023 11-20 JFK -1.5\n2024 11-02 LGA 3\n2024 11-28 JFK -0.5\n")
	if err := firstFrost.With(config).Run(); err != nil {
		log.Fatal(err)
	}
	printOutput(config)
	// Output:
	// 2023 11-20	JFK	-1.5
	// 2024 11-28	JFK	-0.5
}

// withInput saves text to a file, and picks an output folder beside it.
func withInput(text string) mr.Config {
	dir, err := os.MkdirTemp("", "")
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "input"), []byte(text), 0o666)
	}
	if err != nil {
		log.Fatal(err)
	}
	return mr.Config{Input: []string{filepath.Join(dir, "input")}, Output: filepath.Join(dir, "output"), Log: io.Discard}
}

func printOutput(config mr.Config) { fmt.Print(strings.Join(readParts(config.Output), "")) }

func readParts(dir string) (parts []string) {
	paths, _ := filepath.Glob(filepath.Join(dir, "part-*"))
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			log.Fatal(err)
		}
		parts = append(parts, string(text))
	}
	return parts
}
