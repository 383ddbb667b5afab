package udf

import (
	"errors"
	"os"
	"sync"

	duckdb "github.com/duckdb/duckdb-go-bindings"

	"github.com/windrow-project/windrow/internal/engine/kernels"
	"github.com/windrow-project/windrow/internal/sql/program"
)

// pageBytes is about the size of a page, of which the engine reads up to 2,048 at once.
const pageBytes = 16 << 10

// A consumer is a program that takes a whole stream of rows. The first column of args numbers them.
type consumer interface {
	feed(count int, args []duckdb.Vector, out *spool) error
	finish(out *spool) error
}

// A spool keeps a stream's output on disk. Each page is a marshalled list of rows, and a row starts
// with the number of the input row that gave it.
type spool struct {
	file *os.File

	mu       sync.Mutex
	bounds   []int64 // where each page starts, and the last ends
	reported int     // the pages that an earlier close gave
}

func (s *spool) add(page []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.bounds = append(s.bounds, s.bounds[len(s.bounds)-1]+int64(len(page)))
	_, err := s.file.Write(page)
	return err
}

func (s *spool) page(number int64) ([]byte, error) {
	s.mu.Lock()
	start, end := s.bounds[number], s.bounds[number+1]
	s.mu.Unlock()
	page := make([]byte, end-start)
	_, err := s.file.ReadAt(page, start)
	return page, err
}

// listPages adds the list of the pages that are new since the last one.
func (s *spool) listPages(into *column) {
	s.mu.Lock()
	defer s.mu.Unlock()
	rows := into.children[0]
	into.addList(func() {
		for ; s.reported < len(s.bounds)-1; s.reported++ {
			rows.children[0].addNumber(int64(s.reported))
			rows.children[0].count++
			rows.count++
		}
	})
	into.count++
}

// stream returns the steps that run a consumer.
func (c *call) stream(to consumer) (func(program.Step) compute, error) {
	scratch, err := c.Scratch()
	if err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(scratch, "stream")
	if err != nil {
		return nil, err
	}
	c.cleanups = append(c.cleanups, func() { file.Close() })
	out := &spool{file: file, bounds: []int64{0}}
	steps := map[program.Step]compute{
		program.Feed: func(count int, args []duckdb.Vector, into *column, then func()) error {
			into.integers, into.count = append(into.integers, kernels.Values[int64](args[0], count)...), count
			then()
			return to.feed(count, args, out)
		},
		program.Close: func(count int, _ []duckdb.Vector, into *column, then func()) error {
			if count != 1 {
				return errors.New("a stream was closed more than once")
			}
			if err := to.finish(out); err != nil {
				return err
			}
			out.listPages(into)
			then()
			return nil
		},
		program.GetPage: func(count int, args []duckdb.Vector, into *column, then func()) error {
			pages := appendHeader(nil, tagList, count)
			for _, number := range kernels.Values[int64](args[0], count) {
				page, err := out.page(number)
				if err != nil {
					return err
				}
				pages = append(pages, page...)
			}
			return c.decode(pages, count, into, then)
		},
	}
	return func(step program.Step) compute { return steps[step] }, os.Remove(file.Name())
}
