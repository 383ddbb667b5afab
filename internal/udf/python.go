package udf

import (
	"context"
	"fmt"
	"strings"
	"sync"

	duckdb "github.com/duckdb/duckdb-go-bindings"

	"github.com/windrow-project/windrow/internal/executor"
	"github.com/windrow-project/windrow/internal/sql/diag"
	"github.com/windrow-project/windrow/internal/sql/program"
)

// Inspect loads a Python function's class, and says what it is.
func (h *Host) Inspect(ctx context.Context, project string, p *program.Program, reporter *executor.Reporter) (traits program.Traits, err error) {
	s := h.newSession(ctx, project, reporter)
	defer s.close()
	held, err := s.lease(p)
	if err != nil {
		return traits, err
	}
	w, err := s.take(held, p)
	if err != nil {
		return traits, err
	}
	defer s.giveBack(held, w)
	w.begin("inspect", p.Entry, 0)
	answer, err := w.exchange(p, nil)
	if err != nil {
		return traits, err
	}
	parts := strings.Split(string(answer), "\x00")
	if len(parts) != 6 {
		return traits, raised(p, "its signature holds a NUL")
	}
	h.interpreter.Store(parts[0])
	version, kind, signature, state, chance := parts[1], parts[2], parts[3], parts[4], parts[5]
	traits = program.Traits{Kind: program.Kind(kind), Version: version, Volatile: chance}
	if state != "" {
		traits.Volatile, traits.Stateful = state, true
	}
	if traits.Signature, err = program.ParseSignature(signature, traits.Kind); err != nil {
		return traits, diag.Errorf(diag.Semantic, "%s cannot be called: %v", title(p), err)
	}
	return traits, nil
}

// A pythonCall sends batches to any free worker or, if the function keeps state, all to one.
type pythonCall struct {
	*call
	held *lease

	turn sync.Mutex
	own  *worker
}

func (c *call) linkPython() (func(program.Step) compute, error) {
	held, err := c.lease(c.Program)
	if err != nil {
		return nil, err
	}
	p := &pythonCall{call: c, held: held}
	c.cleanups = append(c.cleanups, func() {
		if p.own != nil {
			p.own.stop() // its modules may hold state too
		}
	})
	if c.Steps()[0] == program.Feed {
		return c.stream(p)
	}
	return func(step program.Step) compute {
		return func(count int, args []duckdb.Vector, into *column, then func()) error {
			return p.run(step, count, args, nil, func(answer []byte) error { return c.decode(answer, count, into, then) })
		}
	}, nil
}

func (p *pythonCall) feed(count int, args []duckdb.Vector, out *spool) error {
	return p.run(program.Feed, count, args, out.add, func([]byte) error { return nil })
}

func (p *pythonCall) finish(out *spool) error {
	return p.run(program.Close, 0, nil, out.add, func([]byte) error {
		clear(p.own.defined) // a recursive query opens the stream again
		return nil
	})
}

func (p *pythonCall) acquire() (w *worker, release func(), err error) {
	if !p.Stateful {
		w, err = p.take(p.held, p.Program)
		return w, func() { p.giveBack(p.held, w) }, err
	}
	if p.turn.Lock(); p.own == nil {
		p.own, err = p.take(p.held, p.Program)
	} else if p.own.broken {
		err = fmt.Errorf("%s has failed", title(p.Program))
	}
	if err != nil {
		p.turn.Unlock()
	}
	return p.own, p.turn.Unlock, err
}

func (p *pythonCall) run(step program.Step, count int, args []duckdb.Vector, page, consume func([]byte) error) error {
	w, release, err := p.acquire()
	if err != nil {
		return err
	}
	defer release()
	if !w.defined[p.digest] {
		w.begin("define", p.digest, 4)
		w.request = appendTypes(appendTypes(appendText(appendText(w.request, p.Version), p.Entry), p.Args), p.Results)
		if _, err := w.exchange(p.Program, nil); err != nil {
			return err
		}
		w.defined[p.digest] = true
	}
	params, _ := p.Types(step)
	w.begin(string(step), p.digest, 2)
	w.request = appendHeader(appendInt(w.request, int64(count)), tagList, len(args))
	for i, arg := range args {
		encode, err := encoderOf(arg, count, params[i], p.zone)
		if err != nil {
			return err
		}
		w.request = encode(appendHeader(w.request, tagList, count), 0, count)
	}
	answer, err := w.exchange(p.Program, page)
	if err != nil {
		return err
	}
	return consume(answer)
}
