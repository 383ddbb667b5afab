package wire

import (
	"cmp"
	"fmt"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Field is a field of a struct, as JSON sees it.
type Field struct {
	reflect.StructField
	Key string
}

// Fields returns the fields that JSON gives a struct, with those of the structs that it embeds.
func Fields(t reflect.Type) (fields []Field) {
	for _, f := range reflect.VisibleFields(t) {
		key, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if f.IsExported() && key != "-" && (key != "" || !f.Anonymous) {
			fields = append(fields, Field{f, cmp.Or(key, f.Name)})
		}
	}
	return fields
}

// Query spells a struct of text, numbers, flags and lists of text as a query string, under their JSON names.
func Query(from any) url.Values {
	query, v := url.Values{}, reflect.ValueOf(from)
	for _, f := range Fields(v.Type()) {
		switch field := v.FieldByIndex(f.Index); {
		case field.IsZero():
		case field.Kind() == reflect.Slice:
			query[f.Key] = field.Interface().([]string)
		default:
			query.Set(f.Key, fmt.Sprint(field))
		}
	}
	return query
}

// ParseQuery is the reverse of Query. It refuses a name that the struct does not have.
func ParseQuery(query url.Values, into reflect.Value) error {
	fields := Fields(into.Type())
	for key, texts := range query {
		i := slices.IndexFunc(fields, func(f Field) bool { return f.Key == key })
		if i < 0 {
			return fmt.Errorf("there is no parameter %.40q here: see /v1/openapi.json", key)
		}
		switch field := into.FieldByIndex(fields[i].Index); field.Kind() {
		case reflect.Slice:
			field.Set(reflect.ValueOf(texts))
		case reflect.String:
			field.SetString(texts[0])
		case reflect.Bool:
			flag, err := strconv.ParseBool(texts[0])
			if err != nil {
				return fmt.Errorf("%s cannot be %.40q: it accepts true or false", key, texts[0])
			}
			field.SetBool(flag)
		default:
			n, err := strconv.ParseUint(texts[0], 10, 62)
			if err != nil {
				return fmt.Errorf("%s cannot be %.40q: it accepts a whole number, 0 or more", key, texts[0])
			}
			field.SetInt(int64(n))
		}
	}
	return nil
}
