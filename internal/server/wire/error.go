// Package wire holds what a server and its Go client must spell alike: errors, query strings and rows.
package wire

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"syscall"

	"github.com/mattn/go-sqlite3"

	"github.com/windrow-project/windrow/internal/access"
	"github.com/windrow-project/windrow/internal/job"
	"github.com/windrow-project/windrow/internal/keys"
	"github.com/windrow-project/windrow/internal/mapreduce"
	"github.com/windrow-project/windrow/internal/sql/diag"
	"github.com/windrow-project/windrow/internal/workflow/flow"
)

// Failure is the body of every response whose status is 400 or more.
type Failure struct {
	Error *Error `json:"error"`
}

// Error is an error that has crossed the network. errors.Is and errors.As find in it what they would have before.
type Error struct {
	Code       string      `json:"code"`
	Message    string      `json:"message"`
	Diagnostic *diag.Error `json:"diagnostic,omitempty"` // the parts of Message, if SQL caused it
	Workflow   *flow.Error `json:"workflow,omitempty"`   // where a workflow is wrong
}

// The errors that only a server has.
var (
	ErrTooLarge    = errors.New("the request is too large")
	ErrTooMany     = errors.New("too many requests")
	ErrUnavailable = errors.New("the server is shutting down")
	ErrInternal    = errors.New("internal error")
)

type kind struct {
	code   string
	status int
	err    error
}

func kinds() []kind {
	return []kind{
		{"unauthenticated", http.StatusUnauthorized, keys.ErrUnknown},
		{"denied", http.StatusForbidden, access.ErrDenied},
		{"bad_files", http.StatusBadRequest, mapreduce.FileError{}},
		{"not_found", http.StatusNotFound, job.ErrNotFound},
		{"no_file", http.StatusNotFound, fs.ErrNotExist},
		{"no_more_results", http.StatusNotFound, io.EOF},
		{"too_large", http.StatusRequestEntityTooLarge, ErrTooLarge},
		{"too_many", http.StatusTooManyRequests, ErrTooMany},
		{"queue_full", http.StatusTooManyRequests, job.ErrQueueFull},
		{"unavailable", http.StatusServiceUnavailable, ErrUnavailable},
		{"internal", http.StatusInternalServerError, ErrInternal},
	}
}

// ErrorOf returns an error as it is sent, with its HTTP status.
func ErrorOf(err error) (_ *Error, status int) {
	e := &Error{Code: "invalid", Message: err.Error()}
	e.Diagnostic, _ = errors.AsType[*diag.Error](err)
	e.Workflow, _ = errors.AsType[*flow.Error](err)
	if _, ofFiles := errors.AsType[mapreduce.FileError](err); ofFiles {
		err = mapreduce.FileError{}
	}
	if _, ofCatalog := errors.AsType[sqlite3.Error](err); ofCatalog || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EIO) {
		err = ErrInternal
	}
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		err, e.Message = ErrTooLarge, fmt.Sprintf("%v: it can have up to %d bytes", ErrTooLarge, tooLarge.Limit)
	}
	for _, k := range kinds() {
		if errors.Is(err, k.err) {
			e.Code = k.code
			return e, k.status
		}
	}
	return e, http.StatusBadRequest
}

// As returns an error of the same kind as another, in its own words.
func As(like error, message string) *Error {
	e, _ := ErrorOf(like)
	e.Message = message
	return e
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns what the error stood for on the server.
func (e *Error) Unwrap() (causes []error) {
	for _, k := range kinds() {
		if k.code == e.Code {
			causes = append(causes, k.err)
		}
	}
	if e.Diagnostic != nil {
		causes = append(causes, e.Diagnostic)
	}
	if e.Workflow != nil {
		causes = append(causes, e.Workflow)
	}
	return causes
}
