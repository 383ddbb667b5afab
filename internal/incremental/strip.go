package incremental

import (
	"slices"
	"strings"

	"github.com/windrow-project/windrow/internal/sql/progressive"
)

// Strip is what became of each part of one window.
type Strip struct {
	Table string `json:"table"`
	Kept  string `json:"kept,omitempty"` // a summary of the fragment; empty for the plain plan
	Cells []Cell `json:"cells"`          // in order
}

// Cell is a partition, or the partitions of a day that are computed as one.
type Cell struct {
	Partition string `json:"partition"`
	State     string `json:"state"` // reused, computed or missing
	Reason    string `json:"reason"`
	SavedMS   int64  `json:"saved_ms,omitempty"`
}

// Strips describes each of the plan's windows.
func (p *Plan) Strips() []Strip {
	var strips []Strip
	add := func(l *progressive.Layout, kept string, cells []Cell) {
		for _, name := range p.extents[extentKey(l.Window)].Missing {
			cells = append(cells, Cell{Partition: name, State: "missing", Reason: "the table has no such partition"})
		}
		slices.SortStableFunc(cells, func(a, b Cell) int { return strings.Compare(a.Partition, b.Partition) })
		strips = append(strips, Strip{Table: l.Scans[0].Table.FullName(), Kept: kept, Cells: cells})
	}
	for _, w := range p.windows {
		var cells []Cell
		for i, fate := range w.fates() {
			cells = append(cells, cellsOf(w.Layout, w.merged[i], fate)...)
		}
		add(w.Layout, w.series.Summary, cells)
	}
	for _, w := range p.Unsplit {
		l := w.Layout()
		add(l, "", cellsOf(l, progressive.Span{To: len(l.Slices)}, Cell{State: "computed", Reason: p.WhyPlain()}))
	}
	return strips
}

// cellsOf shares out the fate of a span.
func cellsOf(l *progressive.Layout, whole progressive.Span, fate Cell) (cells []Cell) {
	for _, s := range l.Cover(whole, nil) {
		cells = append(cells, Cell{l.Name(l.Of(s)), fate.State, fate.Reason, fate.SavedMS * int64(s.Len()) / int64(whole.Len())})
	}
	return cells
}

// fates has a cell for each piece that the merge reads.
func (w *window) fates() []Cell {
	earlier := map[string]bool{}
	for _, piece := range w.series.pieces {
		earlier[piece.First] = earlier[piece.First] || !piece.fresh
	}
	cells := make([]Cell, len(w.merged))
	for i, s := range w.merged {
		cell, piece := &cells[i], w.piece(s)
		cell.Partition, cell.State = w.Name(w.Of(s)), "computed"
		switch {
		case piece.borrowed:
			cell.State, cell.Reason, cell.SavedMS = "reused", "kept by a query with more aggregates", piece.Cost.Milliseconds()
		case !piece.fresh:
			if cell.State, cell.Reason, cell.SavedMS = "reused", "unchanged", piece.Cost.Milliseconds(); piece.RolledUp {
				cell.Reason += ", rolled up"
			}
		case w.series.lost[piece.First]:
			cell.Reason = "its intermediate was missing or damaged"
		case earlier[piece.First]:
			cell.Reason = "changed since it was kept"
		default:
			cell.Reason = "not kept yet"
		}
	}
	return cells
}
