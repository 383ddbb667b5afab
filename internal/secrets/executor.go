package secrets

import (
	"context"
	"encoding/json"

	"github.com/windrow-project/windrow/internal/executor"
	"github.com/windrow-project/windrow/internal/executor/process"
)

// Executor gives an attempt's programs its variables and secrets. An attempt holds only the secrets'
// names, so their values are in nothing that is stored or queued.
type Executor struct {
	executor.Executor
	Store Store
}

// Run implements executor.Executor.
func (e Executor) Run(ctx context.Context, attempt executor.Attempt, reporter *executor.Reporter) (json.RawMessage, error) {
	var env process.Environment
	for name, value := range attempt.Env {
		env.Variables = append(env.Variables, name+"="+value)
	}
	for _, name := range attempt.Secrets {
		value, err := e.Store.Get(ctx, name)
		if err != nil {
			return nil, executor.Permanent(err)
		}
		env.Variables, env.Masked = append(env.Variables, name+"="+value), append(env.Masked, value)
	}
	return e.Executor.Run(process.WithEnvironment(ctx, env), attempt, reporter)
}
