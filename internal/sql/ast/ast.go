// Package ast is the syntax tree of MaxCompute SQL.
//
// The tree says what was written and checks nothing that needs a catalog. Names are in lower case
// and keywords in capitals. Parentheses that only group leave no node. The parser bounds the tree's
// depth, so code may recurse over it freely.
package ast

import (
	"reflect"
	"strings"

	"github.com/windrow-project/windrow/internal/sql/diag"
	"github.com/windrow-project/windrow/internal/sql/types"
)

// Node is any part of the tree. Each embeds its diag.Span.
type Node interface{ Pos() diag.Span }

// Ident is one name. An optional name that was left out has an empty Name.
type Ident struct {
	diag.Span
	Name   string // in lower case; a variable's includes the @
	Quoted string // the text between the backticks, in its own case; empty if there were none
}

// Name names a table, view or function, as in t, project.t or project.schema.t.
type Name struct {
	diag.Span
	Project, Schema string // either may be empty
	Name            string
}

// String joins the parts that were given.
func (n Name) String() string {
	return strings.TrimLeft(strings.TrimRight(n.Project+"."+n.Schema, ".")+"."+n.Name, ".")
}

// Type is a type as written, read by the rules of the 2.0 edition: a bare DECIMAL is (38,18).
type Type struct {
	diag.Span
	Type types.Type
}

// Inspect calls visit on root and, wherever visit returns true, on the nodes below.
// It visits only the nodes that the tree holds by pointer, which is all expressions, queries,
// tables and statements.
func Inspect(root Node, visit func(Node) bool) { inspect(reflect.ValueOf(root), visit) }

func inspect(v reflect.Value, visit func(Node) bool) {
	switch v.Kind() {
	case reflect.Interface:
		inspect(v.Elem(), visit)
	case reflect.Pointer:
		if v.IsNil() {
			return
		}
		if node, ok := v.Interface().(Node); !ok || visit(node) {
			inspect(v.Elem(), visit)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			inspect(v.Field(i), visit)
		}
	case reflect.Slice:
		for i := range v.Len() {
			inspect(v.Index(i), visit)
		}
	}
}
