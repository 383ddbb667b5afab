package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"strings"

	"github.com/windrow-project/windrow/internal/access"
	"github.com/windrow-project/windrow/internal/server/wire"
	"github.com/windrow-project/windrow/internal/transfer"
)

const projectPrefix = "/v1/projects/{project}"

// A route exposes one function, whose signature says what its requests and responses hold.
type route struct {
	verb, path string
	role       access.Role
	summary    string
	shareable  bool // whether a share link to the instance will do for a key
	waits      bool // whether it may outlast a request, and so answer 202

	call   reflect.Value
	input  reflect.Type // a struct with a field for each argument, in which a struct is embedded
	output reflect.Type // nil if there is none
}

// expose makes a route of a function that takes a Client, perhaps a context, and then the named arguments.
// Those, or a struct's fields, come from the path if it has their names, and else from the query or the JSON body.
func expose(pattern string, role access.Role, function any, arguments, summary string) *route {
	verb, path, _ := strings.Cut(pattern, " ")
	r := &route{verb: verb, path: strings.TrimSuffix(projectPrefix+path, "/"), role: role, summary: summary, call: reflect.ValueOf(function)}
	signature, names := r.call.Type(), strings.Fields(arguments)
	if len(names) != max(signature.NumIn()-2, 0) {
		panic("api: " + pattern + " does not name each argument")
	}
	var fields []reflect.StructField
	for i, name := range names {
		field := reflect.StructField{Name: fmt.Sprint("Arg", i), Type: signature.In(i + 2)}
		if field.Anonymous = field.Type.Kind() == reflect.Struct; field.Anonymous {
			field.Type = withoutMethods(field.Type)
		} else {
			field.Tag = reflect.StructTag(fmt.Sprintf("json:%q", name))
		}
		fields = append(fields, field)
	}
	if r.input = reflect.StructOf(fields); signature.Out(0) != reflect.TypeFor[error]() {
		r.output = signature.Out(0)
	}
	return r
}

// withoutMethods returns a struct type's like that reflect can embed.
func withoutMethods(t reflect.Type) reflect.Type {
	if reflect.PointerTo(t).NumMethod() == 0 {
		return t
	}
	var fields []reflect.StructField
	for f := range t.Fields() {
		fields = append(fields, f)
	}
	return reflect.StructOf(fields)
}

func (r *route) shared() *route  { r.shareable = true; return r }
func (r *route) waiting() *route { r.waits = true; return r }

func (r *route) hasBody() bool { return r.verb == http.MethodPost || r.verb == http.MethodPut }

// takesFile reports whether the body is passed on as it is.
func (r *route) takesFile() bool {
	return r.input.NumField() == 1 && r.input.Field(0).Type == reflect.TypeFor[io.Reader]()
}

func (r *route) inPath(key string) bool {
	return strings.Contains(r.path[len(projectPrefix):], "{"+key+"}")
}

// arguments reads a request into a value of the route's input type.
func (r *route) arguments(request *http.Request, query url.Values) (reflect.Value, error) {
	input := reflect.New(r.input)
	if r.takesFile() {
		input.Elem().Field(0).Set(reflect.ValueOf(request.Body))
	} else if r.hasBody() {
		if err := readJSON(request.Body, input.Interface()); err != nil {
			return input, err
		}
	}
	for _, f := range wire.Fields(r.input) {
		if r.inPath(f.Key) {
			query.Set(f.Key, request.PathValue(f.Key))
		}
	}
	if r.hasBody() && len(query) > strings.Count(r.path, "{")-1 {
		return input, errors.New("this takes its parameters as a JSON body, not in the query")
	}
	return input.Elem(), wire.ParseQuery(query, input.Elem())
}

// readJSON takes an empty body for an empty object.
func readJSON(body io.Reader, into any) error {
	decoder := json.NewDecoder(body)
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return fmt.Errorf("the body is not the JSON that /v1/openapi.json describes: %w", err)
	case decoder.More():
		return errors.New("the body goes on after its JSON")
	}
	return nil
}

// invoke calls the function, and returns what it did other than an error, or nil.
func (r *route) invoke(ctx context.Context, c client, input reflect.Value) (output any, err error) {
	signature := r.call.Type()
	in := []reflect.Value{reflect.ValueOf(c), reflect.ValueOf(ctx)}[:min(signature.NumIn(), 2)]
	for i := range input.NumField() {
		in = append(in, input.Field(i).Convert(signature.In(i+2)))
	}
	call := r.call.Call
	if signature.IsVariadic() {
		call = r.call.CallSlice
	}
	out := call(in)
	err, _ = out[len(out)-1].Interface().(error)
	switch {
	case r.output == nil:
		return nil, err
	case r.output.Kind() == reflect.Slice && r.output.Name() == "" && out[0].IsNil():
		return []any{}, err // and not null
	}
	return out[0].Interface(), err
}

// stops reports whether the route ends work, which a server that is shutting down still allows.
func (r *route) stops() bool {
	return strings.HasSuffix(r.path, "/kill") || strings.HasSuffix(r.path, "/cancel")
}

func (r *route) bodyLimit(caller access.Caller) int64 {
	switch {
	case r.takesFile():
		return transfer.MaxUpload
	case caller.Has(access.Runner):
		return 96 << 20 // room for a job's files, in base64
	}
	return 20 << 20 // and for the longest script
}
