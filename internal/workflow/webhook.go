package workflow

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/windrow-project/windrow/internal/workflow/flow"
)

const (
	webhookTries   = 3
	webhookPause   = time.Second
	webhookTimeout = 10 * time.Second
)

// notice is the body of a webhook's request. Chat services show its Text.
type notice struct {
	Event   string   `json:"event"` // failed or timeout
	Text    string   `json:"text"`
	Project string   `json:"project"`
	Run     flow.Run `json:"run"`
}

// notify tells the workflow's webhook, if it has one, of a run that failed.
func (x *execution) notify(run flow.Run, cause error) (err error) {
	address := x.Workflow.Webhook
	if name, secret := x.Workflow.WebhookSecret(); secret {
		address, err = x.host.Secrets.Get(x.life, name)
	}
	if address == "" {
		return err
	}
	n := notice{"failed", fmt.Sprintf("%s failed for business date %s: %s", run.Job, run.Date, run.Error), x.host.Project, run}
	if _, timedOut := errors.AsType[timeoutError](cause); timedOut {
		n.Event = "timeout"
	}
	body, err := json.Marshal(n)
	if err != nil {
		return err
	}
	for try := 1; ; try++ {
		if err = post(x.life, address, body); err == nil || try == webhookTries {
			break
		}
		select {
		case <-time.After(time.Duration(try) * webhookPause):
		case <-x.life.Done():
		}
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err // a webhook's URL is its password
	}
	return err
}

func post(ctx context.Context, address string, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	client := http.Client{Timeout: webhookTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %s", response.Status)
	}
	return nil
}
