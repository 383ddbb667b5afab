package api

import (
	"encoding"
	"encoding/json"
	"io"
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/windrow-project/windrow"
	"github.com/windrow-project/windrow/internal/server/wire"
)

type object = map[string]any

// schemas describes each named struct once, which also lets one contain itself.
type schemas object

// openAPI describes the routes in OpenAPI 3.1.
func openAPI(routes []*route) object {
	s, paths := schemas{}, map[string]object{}
	add := func(verb, at string, operation object) {
		if paths[at] == nil {
			paths[at] = object{}
		}
		paths[at][strings.ToLower(verb)] = operation
	}
	for _, r := range routes {
		add(r.verb, r.path, s.operation(r))
	}
	described := s.responses(reflect.TypeFor[session]())
	add("GET", "/v1/session", object{"operationId": "Session", "summary": "Describe the key, and list its projects", "responses": described})
	add("DELETE", "/v1/session", object{"operationId": "SignOut", "summary": "End a browser session", "responses": s.responses(nil)})
	add("POST", "/v1/session", object{"operationId": "SignIn", "summary": "Start a browser session", "security": []object{},
		"requestBody": content("application/json", s.of(reflect.TypeFor[credentials]())), "responses": described})
	return object{
		"openapi":  "3.1.0",
		"info":     object{"title": "Windrow", "version": "1"},
		"paths":    paths,
		"security": []object{{"key": []string{}}},
		"components": object{"schemas": s,
			"securitySchemes": object{"key": object{"type": "http", "scheme": "bearer", "bearerFormat": "ID:SECRET"}}},
	}
}

// name is that of the function that the route exposes.
func (r *route) name() string { return path.Ext(runtime.FuncForPC(r.call.Pointer()).Name())[1:] }

func (s schemas) operation(r *route) object {
	parameter := func(name, in string, schema object) object {
		return object{"name": name, "in": in, "required": in == "path", "schema": schema}
	}
	parameters, body := []object{parameter("project", "path", object{"type": "string"})}, object{}
	for _, f := range wire.Fields(r.input) {
		switch {
		case r.inPath(f.Key):
			parameters = append(parameters, parameter(f.Key, "path", s.of(f.Type)))
		case r.hasBody():
			body[f.Key] = s.of(f.Type)
		default:
			parameters = append(parameters, parameter(f.Key, "query", s.of(f.Type)))
		}
	}
	for _, f := range wire.Fields(reflect.TypeFor[manner]()) {
		if slices.Contains(r.mannerKeys(), f.Key) {
			parameters = append(parameters, parameter(f.Key, "query", s.of(f.Type)))
		}
	}
	responses := s.responses(r.output)
	if r.waits {
		responses["202"] = object{"description": "Not yet: ask again"}
	}
	operation := object{"operationId": r.name(), "summary": r.summary, "description": "It takes the " + string(r.role) + " role, at least.",
		"parameters": parameters, "responses": responses}
	if r.takesFile() {
		operation["requestBody"] = content("application/octet-stream", object{})
	} else if len(body) > 0 {
		operation["requestBody"] = content("application/json", object{"type": "object", "properties": body, "additionalProperties": false})
	}
	return operation
}

func content(media string, schema object) object {
	return object{"description": "", "content": object{media: object{"schema": schema}}}
}

func (s schemas) responses(output reflect.Type) object {
	responses := object{"default": content("application/json", s.of(reflect.TypeFor[wire.Failure]()))}
	switch output {
	case nil:
		responses["204"] = object{"description": "Done"}
	case reflect.TypeFor[io.ReadCloser]():
		responses["200"] = content("*/*", object{})
	case reflect.TypeFor[*windrow.Rows]():
		responses["200"] = content("application/json", s.of(reflect.TypeFor[wire.Result]()))
	default:
		responses["200"] = content("application/json", s.of(output))
	}
	return responses
}

// of returns the JSON Schema of what encoding/json makes of a type.
func (s schemas) of(t reflect.Type) object {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[time.Time]():
		return object{"type": "string", "format": "date-time"}
	case kind == reflect.Pointer:
		return s.of(t.Elem())
	case kind == reflect.Interface || t.Implements(reflect.TypeFor[json.Marshaler]()):
		return object{}
	case kind == reflect.String || t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return object{"type": "string"}
	case kind == reflect.Bool:
		return object{"type": "boolean"}
	case kind == reflect.Float32 || kind == reflect.Float64:
		return object{"type": "number"}
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return object{"type": "string", "contentEncoding": "base64"}
	case kind == reflect.Slice || kind == reflect.Array:
		return object{"type": []string{"array", "null"}, "items": s.of(t.Elem())}
	case kind == reflect.Map:
		return object{"type": []string{"object", "null"}, "additionalProperties": s.of(t.Elem())}
	case kind != reflect.Struct:
		return object{"type": "integer"}
	}
	name, properties := path.Base(t.PkgPath())+"."+t.Name(), object{}
	schema := object{"type": "object", "properties": properties}
	if t.Name() == "" || s[name] == nil {
		if t.Name() != "" {
			s[name] = schema
		}
		for _, f := range wire.Fields(t) {
			properties[f.Key] = s.of(f.Type)
		}
	}
	if t.Name() == "" {
		return schema
	}
	return object{"$ref": "#/components/schemas/" + name}
}
