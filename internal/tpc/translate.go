package tpc

import (
	"regexp"
	"slices"
	"strings"

	"github.com/windrow-project/windrow/internal/sql/ast"
	"github.com/windrow-project/windrow/internal/sql/parser"
)

// translate puts a query of DuckDB's into MaxCompute's dialect. These are all of the changes:
//
//   - A name in double quotes, which would be a string, goes in backticks.
//   - A number with a point, which would be a DOUBLE, gets the suffix BD. The exception is the
//     1.00 before a division in TPC-DS 78, whose published answer rounds 23/40 as a DOUBLE, to 0.57.
//   - A date plus a number of days becomes DATE_ADD.
//   - An ordering that leaves NULLs unplaced says NULLS LAST, as DuckDB assumes.
func translate(query string) (string, error) {
	tokens := regexp.MustCompile(`'[^']*'|"[^"]*"|\*1\.00\)/|\b\d+\.\d+\b|\b[\w.]+_date \+ \d+`)
	return nullsLast(tokens.ReplaceAllStringFunc(query, func(token string) string {
		date, days, isSum := strings.Cut(token, " + ")
		switch {
		case token[0] == '\'', token[0] == '*':
			return token
		case token[0] == '"':
			return strings.ReplaceAll(token, `"`, "`")
		case isSum:
			return "DATE_ADD(" + date + ", " + days + ")"
		}
		return token + "BD"
	}))
}

func nullsLast(query string) (string, error) {
	statements, err := parser.Parse(query)
	if err != nil {
		return "", err
	}
	var ends []int
	ast.Inspect(statements[0], func(node ast.Node) bool {
		var order []ast.OrderItem
		switch node := node.(type) {
		case *ast.Query:
			order = node.OrderBy
		case *ast.Window:
			order = node.OrderBy
		}
		for _, item := range order {
			if item.Nulls == "" && !item.Descending {
				ends = append(ends, item.End)
			}
		}
		return true
	})
	slices.Sort(ends)
	for _, end := range slices.Backward(ends) {
		query = query[:end] + " NULLS LAST" + query[end:]
	}
	return query, nil
}
