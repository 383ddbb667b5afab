package sqlrun

import (
	"slices"

	"github.com/windrow-project/windrow/internal/sql/ast"
	"github.com/windrow-project/windrow/internal/sql/parser"
)

// AddedFiles lists the paths in a script's ADD statements. Whatever is wrong with the script, its run will say.
func (j Job) AddedFiles() (paths []string) {
	text, _, err := parser.Fill(j.Text, parser.Parameters{Values: j.Parameters})
	if err != nil {
		return nil
	}
	statements, _ := parser.Parse(text)
	for _, statement := range statements {
		ast.Inspect(statement, func(n ast.Node) bool {
			if add, is := n.(*ast.AddResource); is && add.Kind != "TABLE" && !slices.Contains(paths, add.Source) {
				paths = append(paths, add.Source)
			}
			return true
		})
	}
	return paths
}
