package udf

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime/debug"
	"slices"
	"time"

	duckdb "github.com/duckdb/duckdb-go-bindings"

	"github.com/windrow-project/windrow/internal/engine/duck"
	"github.com/windrow-project/windrow/internal/sql/program"
	"github.com/windrow-project/windrow/internal/sql/types"
	"github.com/windrow-project/windrow/internal/sql/value"
)

// Native is a Go function that SQL can call.
type Native struct {
	program.Traits
	function     reflect.Value
	params       []reflect.Type
	takesContext bool
}

// NewNative reads a function's signature from its Go type. With no version it is volatile.
func NewNative(function any, version string) (*Native, error) {
	n := &Native{Traits: program.Traits{Kind: program.Scalar, Version: version}, function: reflect.ValueOf(function)}
	if n.function.Kind() != reflect.Func || n.function.IsNil() || n.function.Type().IsVariadic() {
		return nil, errors.New("it must be a func with a fixed number of parameters")
	}
	if version == "" {
		n.Volatile = "it has no version"
	}
	t := n.function.Type()
	if t.NumOut() != 1 && (t.NumOut() != 2 || t.Out(1) != reflect.TypeFor[error]()) {
		return nil, errors.New("it must return one value, and may return an error after it")
	}
	for i := range t.NumIn() {
		if i == 0 && t.In(i) == reflect.TypeFor[context.Context]() {
			n.takesContext = true
			continue
		}
		param, err := sqlType(t.In(i), 0)
		if err != nil {
			return nil, err
		}
		n.params, n.Signature.Params = append(n.params, t.In(i)), append(n.Signature.Params, param)
	}
	result, err := sqlType(t.Out(0), 0)
	n.Signature.Results = []types.Type{result}
	return n, err
}

func sqlType(t reflect.Type, depth int) (types.Type, error) {
	const deepest = 20 // a type may hold itself
	switch kind := t.Kind(); {
	case depth > deepest:
	case t == reflect.TypeFor[time.Time]():
		return types.Datetime, nil
	case kind == reflect.Bool:
		return types.Boolean, nil
	case kind == reflect.Int, kind == reflect.Int64:
		return types.Bigint, nil
	case kind == reflect.Float64:
		return types.Double, nil
	case kind == reflect.String:
		return types.String, nil
	case kind == reflect.Pointer:
		return sqlType(t.Elem(), depth+1)
	case kind == reflect.Slice && t.Elem() == reflect.TypeFor[byte]():
		return types.Binary, nil
	case kind == reflect.Slice:
		element, err := sqlType(t.Elem(), depth+1)
		return types.Array(element), err
	case kind == reflect.Map && t.Key().Kind() != reflect.Pointer && t.Key().Kind() != reflect.Struct:
		key, keyErr := sqlType(t.Key(), depth+1)
		element, err := sqlType(t.Elem(), depth+1)
		return types.Map(key, element), errors.Join(keyErr, err)
	}
	return types.Null, fmt.Errorf("no SQL type stands for %s: use bool, int64, float64, string, []byte, time.Time, or pointers, slices and maps of them", t)
}

func (c *call) linkNative() (func(program.Step) compute, error) {
	n := c.Natives[c.Entry]
	if n == nil || n.Version != c.Version {
		return nil, fmt.Errorf("this process has not registered version %q of the Go %s", c.Version, title(c.Program))
	}
	step := func(count int, args []duckdb.Vector, into *column, then func()) error {
		readers := make([]func(int) any, len(args))
		for i, arg := range args {
			var err error
			if readers[i], err = duck.Reader(arg); err != nil {
				return err
			}
		}
		answer, err := n.apply(c, count, readers)
		if err != nil {
			return raised(c.Program, err.Error())
		}
		return c.decode(answer, count, into, then)
	}
	return func(program.Step) compute { return step }, nil
}

// apply calls the function for each row, and marshals the results as a worker would.
func (n *Native) apply(c *call, count int, readers []func(int) any) (answer []byte, err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("panic: %v\n%s", failure, debug.Stack())
		}
	}()
	var all []reflect.Value
	if n.takesContext {
		all = append(all, reflect.ValueOf(c.ctx))
	}
	for _, t := range n.params {
		all = append(all, reflect.New(t).Elem())
	}
	args := all[len(all)-len(n.params):]
	answer = appendHeader(nil, tagList, count)
	for row := 0; row < count; row++ {
		if c.ctx.Err() != nil {
			return nil, c.ctx.Err()
		}
		callable := true
		for i, read := range readers {
			callable = callable && assign(args[i], read(row), c.zone)
		}
		if !callable {
			answer = append(answer, tagNone)
			continue
		}
		results := n.function.Call(all)
		if len(results) == 2 && !results[1].IsNil() {
			return nil, results[1].Interface().(error)
		}
		answer = appendNative(answer, results[0])
	}
	return answer, nil
}

// assign stores a SQL value, and reports false for a NULL that has nowhere to go.
func assign(to reflect.Value, v any, zone *time.Location) bool {
	if v == nil {
		to.SetZero()
		return to.Kind() == reflect.Pointer
	}
	if to.Kind() == reflect.Pointer {
		to.Set(reflect.New(to.Type().Elem()))
		return assign(to.Elem(), v, zone)
	}
	switch v := v.(type) {
	case bool:
		to.SetBool(v)
	case int64:
		to.SetInt(v)
	case float64:
		to.SetFloat(v)
	case string:
		to.SetString(v)
	case []byte:
		to.SetBytes(v)
	case time.Time:
		to.Set(reflect.ValueOf(v.In(zone)))
	case []any:
		to.Set(reflect.MakeSlice(to.Type(), len(v), len(v)))
		for i, element := range v {
			if !assign(to.Index(i), element, zone) {
				return false
			}
		}
	case value.Map:
		to.Set(reflect.MakeMapWithSize(to.Type(), len(v)))
		key, element := reflect.New(to.Type().Key()).Elem(), reflect.New(to.Type().Elem()).Elem()
		for _, entry := range v {
			if !assign(key, entry.Key, zone) || !assign(element, entry.Value, zone) {
				return false
			}
			to.SetMapIndex(key, element)
		}
	}
	return true
}

func appendNative(out []byte, v reflect.Value) []byte {
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			return append(out, tagNone)
		}
		return appendNative(out, v.Elem())
	case reflect.Bool:
		return appendValue(out, v.Bool(), types.Boolean, nil)
	case reflect.Int, reflect.Int64:
		return appendInt(out, v.Int())
	case reflect.Float64:
		return appendFloat(out, v.Float())
	case reflect.String:
		return appendText(out, v.String())
	case reflect.Struct:
		return appendInt(appendHeader(out, tagTuple, 1), v.Interface().(time.Time).UnixMicro())
	case reflect.Map:
		// Go's order differs from run to run, and a result must not.
		var entries [][]byte
		for key, element := range v.Seq2() {
			entries = append(entries, appendNative(appendNative(nil, key), element))
		}
		slices.SortFunc(entries, bytes.Compare)
		return append(append(append(out, tagDict), bytes.Join(entries, nil)...), tagDictEnd)
	}
	if v.Type().Elem() == reflect.TypeFor[byte]() {
		return appendValue(out, v.Bytes(), types.Binary, nil)
	}
	out = appendHeader(out, tagList, v.Len())
	for i := range v.Len() {
		out = appendNative(out, v.Index(i))
	}
	return out
}
