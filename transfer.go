package windrow

import (
	"cmp"

	"github.com/windrow-project/windrow/internal/transfer"
)

type (
	// LoadJob puts the rows of files into a table.
	LoadJob = transfer.Load
	// ExportJob writes a table or a query to a file.
	ExportJob = transfer.Export
	// Dialect says how a file is written.
	Dialect = transfer.Dialect
)

func (c *localClient) prepareLoad(r *Request) (work, error) {
	load := *r.Load
	r.Load, load.Depot = &load, c.depot()
	return work{"LOAD", "load " + load.Target, load.Drive(c.sql, c.project.Name)}, load.Check()
}

func (c *localClient) prepareExport(r *Request) (work, error) {
	export := *r.Export
	r.Export, export.Depot = &export, c.depot()
	return work{"EXPORT", "export " + cmp.Or(export.Table, "a query"), export.Drive(c.sql, c.project.Name, r.Date)}, export.Check()
}
