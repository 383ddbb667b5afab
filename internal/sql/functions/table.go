// Package functions is the one table of MaxCompute's functions, operators and casts. For each it
// says what it takes and returns, and how an engine spells it. Help and docs come from it too.
package functions

import (
	"github.com/windrow-project/windrow/internal/suggest"
	"slices"
	"strings"
	"sync"
)

// Kind says where a function may be called.
type Kind int

// The kinds of function. An Aggregate may also be called over a window.
const (
	Scalar Kind = iota
	Aggregate
	Window
	Table
)

// Function is an entry of the table.
type Function struct {
	Name    string
	Aliases []string
	Kind    Kind
	Topic   string
	Help    string

	Operator  bool // written with syntax of its own, not called by name
	Volatile  bool // two calls with the same arguments may differ
	CanFail   bool // some data, under some settings, makes it raise an error
	Frameless bool // a window function that ignores the frame

	forms []*form
}

// A form is one signature of a function, with its meaning.
type form struct {
	signature string
	parse     sync.Once
	sig       signature
	// refine, if set, takes the call once it fits the signature, and checks, types or rewrites it.
	refine refinement
	// duckDB is nil if refine always rewrites the call to something else.
	duckDB spelling
}

// A topic is a section of the function reference.
type topic struct {
	title     string
	functions []*Function
}

func topics() []topic {
	return []topic{
		{"Operators", slices.Concat(arithmeticOperators(), logicalOperators(), castOperators(), controlOperators())},
		{"Conditions", conditionalFunctions()},
		{"Dates and times", dateFunctions()},
		{"Text", textFunctions()},
		{"Regular expressions", regexpFunctions()},
		{"JSON, URLs and encodings", encodingFunctions()},
		{"Numbers", numberFunctions()},
		{"Arrays", arrayFunctions()},
		{"Maps and structs", mapFunctions()},
		{"Aggregates", aggregateFunctions()},
		{"Windows", windowFunctions()},
		{"Table functions", tableFunctions()},
		{"Tables and partitions", catalogFunctions()},
	}
}

// table is built on first use. It is no sync.OnceValue since its entries refer back to it.
var table struct {
	once   sync.Once
	all    []*Function
	byName map[string]*Function
}

func load() {
	table.byName = make(map[string]*Function, 320)
	for _, topic := range topics() {
		for _, f := range topic.functions {
			f.Topic = topic.title
			table.all = append(table.all, f)
			table.byName[f.Name] = f
			for _, alias := range f.Aliases {
				table.byName[alias] = f
			}
		}
	}
}

// All lists the table's entries, topic by topic.
func All() []*Function {
	table.once.Do(load)
	return table.all
}

// Lookup finds a function or an operator by any of its names, in any letter case.
func Lookup(name string) (*Function, bool) {
	table.once.Do(load)
	f, ok := table.byName[strings.ToLower(name)]
	return f, ok
}

// Names lists in order every name by which a function can be called.
func Names() []string {
	var names []string
	for _, f := range All() {
		if !f.Operator {
			names = append(append(names, f.Name), f.Aliases...)
		}
	}
	slices.Sort(names)
	return names
}

// Signatures describes each way to call the function.
func (f *Function) Signatures() []string {
	list := make([]string, len(f.forms))
	for i, form := range f.forms {
		params, result := splitSignature(form.signature)
		list[i] = strings.ToUpper(f.Name) + "(" + params + ") -> " + result
	}
	return list
}

// define makes an entry. Names are its name and then any aliases, with commas between them.
func define(kind Kind, names, help string, forms []*form) *Function {
	list := strings.Split(names, ", ")
	return &Function{Name: list[0], Aliases: list[1:], Kind: kind, Help: help, forms: forms}
}

func scalar(names, help string, forms ...*form) *Function { return define(Scalar, names, help, forms) }

func operator(names, help string, forms ...*form) *Function {
	f := define(Scalar, names, help, forms)
	f.Operator = true
	return f
}

func (f *Function) fallible() *Function {
	f.CanFail = true
	return f
}

func (f *Function) volatile() *Function {
	f.Volatile = true
	return f
}

// as makes a form that one template always spells.
func as(signature, template string) *form {
	return by(signature, func(*site) string { return template })
}

// by makes a form whose template depends on the call.
func by(signature string, duckDB spelling) *form {
	return &form{signature: signature, duckDB: duckDB}
}

// rewritten makes a form that stands for another expression.
func rewritten(signature string, rewrite refinement) *form { return by(signature, nil).with(rewrite) }

func (f *form) parsed() signature {
	f.parse.Do(func() { f.sig = parseSignature(f.signature) })
	return f.sig
}

func (f *form) with(refine refinement) *form {
	f.refine = refine
	return f
}

// Suggest advises on a name that no function has.
func Suggest(name string) string {
	if strings.EqualFold(name, "ifnull") { // which is nearer to ISNULL in spelling
		return "did you mean nvl?"
	}
	return suggest.Hint(name, Names())
}
