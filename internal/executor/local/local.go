// Package local runs attempts in this process.
package local

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime/debug"

	"github.com/windrow-project/windrow/internal/executor"
)

// Executor gives each attempt to the handler of its kind.
type Executor map[string]executor.Handler

// Run implements executor.Executor. A handler's panic fails its attempt, not the process.
func (e Executor) Run(ctx context.Context, attempt executor.Attempt, reporter *executor.Reporter) (_ json.RawMessage, err error) {
	handle, ok := e[attempt.Kind]
	if !ok {
		return nil, executor.Permanent(fmt.Errorf("this Windrow cannot run attempts of kind %q", attempt.Kind))
	}
	defer func() {
		if p := recover(); p != nil {
			fmt.Fprintf(reporter, "panic: %v\n%s", p, debug.Stack())
			err = executor.Permanent(fmt.Errorf("internal error: %v (the attempt's log has the stack)", p))
		}
	}()
	result, err := handle(ctx, attempt, reporter)
	if err != nil || result == nil {
		return nil, err
	}
	return json.Marshal(result)
}
