package bind

import (
	"github.com/windrow-project/windrow/internal/sql/ast"
	"github.com/windrow-project/windrow/internal/sql/functions"
	"github.com/windrow-project/windrow/internal/sql/plan"
	"github.com/windrow-project/windrow/internal/sql/program"
	"github.com/windrow-project/windrow/internal/sql/types"
)

// transform binds SELECT TRANSFORM. The query's ordering and limit apply to what the command writes.
func (b *Binder) transform(q *ast.Query, node plan.Node, sc *scope) plan.Node {
	fed := *q.Body.(*ast.Select)
	t := fed.Transform
	if err := Unsupported(t); err != nil {
		check(t.Span, err)
	}
	fed.Transform = nil
	node = b.selectFrom(&ast.Query{Span: q.Span, Body: &fed}, node, sc)

	p, err := b.programs.Command(b.project, t.Command, t.Resources)
	check(t.Span, err)
	p.Input, p.Output = lineFormat(t.InputFormat), lineFormat(t.OutputFormat)
	declared := t.Columns
	if declared == nil {
		declared, p.Output.Rest = []ast.ColumnDef{{Name: ast.Ident{Name: "key"}}, {Name: ast.Ident{Name: "value"}}}, true
	}
	checkDistinct("column", each(declared, func(c ast.ColumnDef) ast.Ident { return c.Name }))
	use, args := b.use(t.Span, p, each(node.Output(), func(c plan.Column) plan.Expr {
		if c.Type.IsComplex() {
			return b.apply(t.Span, "to_json", c.Ref())
		}
		text, err := functions.Cast(c.Ref(), types.String, b.env())
		check(t.Span, err)
		return text
	}), len(declared))

	var texts []plan.Column
	var typed []plan.Assignment
	for i, c := range declared {
		texts = append(texts, b.ids.New(c.Name.Name, types.String))
		value := texts[i].Ref()
		switch to := c.Type.Type; {
		case to.IsComplex():
			value = b.apply(c.Span, "from_json", value, plan.String(to.String()))
		case to.Kind != "":
			value, err = functions.Cast(value, b.inEdition(to), b.env())
			check(c.Span, err)
		}
		typed = append(typed, b.assign(c.Name.Name, value))
	}
	node = &plan.Project{Input: b.over(t.Span, &plan.Generate{Rows: rowsOf(use, args), Columns: texts}, node, false), Items: typed}

	rest := *q
	rest.Body = &ast.Select{Span: fed.Span, Items: []ast.SelectItem{{Span: t.Span, Expr: &ast.Star{Span: t.Span}}}}
	return b.selectFrom(&rest, node, sc.in("").outer.enter(namesOf("", node.Output())))
}

const (
	fieldSeparator = "field.delim"
	nullSpelling   = "serialization.null.format"
)

func lineFormat(properties []ast.Property) program.Format {
	format := program.Format{Separator: "\t", Null: `\N`}
	for _, p := range properties {
		switch p.Key {
		case fieldSeparator:
			format.Separator = p.Value
		case nullSpelling:
			format.Null = p.Value
		}
	}
	return format
}

func isLineFormat(p ast.Property) bool {
	return p.Key == fieldSeparator && p.Value != "" || p.Key == nullSpelling || p.Key == "line.delim" && p.Value == "\n"
}
