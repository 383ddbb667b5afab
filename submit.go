package windrow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/windrow-project/windrow/internal/executor"
	"github.com/windrow-project/windrow/internal/job"
)

const dateLayout = "20060102"

// work is a request made ready to run.
type work struct {
	kind  string // such as SQL
	name  string // for a request that has none
	drive func(ctx context.Context, run *job.Run) error
}

// prepare checks a request's job. Whatever it fills in, such as a working directory, is kept for reruns.
func (c *localClient) prepare(r *Request) (work, error) {
	switch {
	case r.SQL != nil:
		return c.prepareSQL(r), nil
	case r.Load != nil:
		return c.prepareLoad(r)
	case r.Export != nil:
		return c.prepareExport(r)
	case r.Shard != nil:
		return prepareShards(r)
	case r.MapReduce != nil:
		return c.prepareMapReduce(r)
	}
	return work{}, errors.New("the request has no job")
}

func (c *localClient) Submit(ctx context.Context, request Request) (*Instance, error) {
	return c.submit(ctx, request, "")
}

func (c *localClient) submit(ctx context.Context, request Request, rerunOf string) (*Instance, error) {
	if request.Date == "" {
		year, month, day := c.warehouse.Now().In(c.project.TimeZone).Date()
		request.Date = time.Date(year, month, day-1, 0, 0, 0, 0, time.UTC).Format(dateLayout)
	} else if _, err := time.Parse(dateLayout, request.Date); err != nil {
		return nil, fmt.Errorf("the business date %q is not a date written yyyymmdd, such as 20250107", request.Date)
	}
	if err := c.unpack(ctx, &request); err != nil {
		return nil, err
	}
	w, err := c.prepare(&request)
	if err != nil {
		return nil, err
	}
	id, err := c.Start(ctx, job.Submission{
		Type: w.kind, Name: cmp.Or(request.Name, request.Label, w.name), Label: request.Label, Date: request.Date,
		ID: request.id, Environment: executor.Environment{Env: request.Env, Secrets: request.Secrets},
		RerunOf: rerunOf, Request: request, Tasks: []job.Task{{Name: w.kind, Drive: w.drive}},
	})
	if err != nil {
		return nil, err
	}
	return &Instance{ID: id, Client: c}, nil
}

func (c *localClient) Rerun(ctx context.Context, id string, options RerunOptions) (*Instance, error) {
	previous, err := c.Status(ctx, id)
	if err != nil {
		return nil, err
	}
	if !previous.State.Done() {
		return nil, fmt.Errorf("instance %s is still running: wait for it, or kill it", id)
	}
	stored, err := c.Document(ctx, id, job.Request)
	if err != nil {
		return nil, err
	}
	var request Request
	if err := json.Unmarshal(stored, &request); err != nil {
		return nil, err
	}
	request.Label = options.Label
	if request.SQL != nil {
		request.SQL.Key = "" // every statement runs again
	}
	if options.FailedOnly {
		if err := c.keepFailedShards(ctx, previous, request.Shard); err != nil {
			return nil, err
		}
	}
	return c.submit(ctx, request, id)
}
