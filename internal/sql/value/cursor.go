package value

// Cursor reads rows one at a time.
type Cursor interface {
	// Next moves to the next row. After false, check Err.
	Next() bool
	// Values returns the current row. The slice is reused for the next one; the values are not.
	Values() []any
	// Err returns what ended the rows early, if anything did.
	Err() error
	// Close stops reading. It may be called more than once, and is not needed after the last row.
	Close()
}

// Listed returns a cursor over rows that are in memory.
func Listed(rows [][]any) Cursor { return &listCursor{rest: rows} }

type listCursor struct {
	row  []any
	rest [][]any
}

func (c *listCursor) Next() bool {
	if len(c.rest) == 0 {
		return false
	}
	c.row, c.rest = c.rest[0], c.rest[1:]
	return true
}

func (c *listCursor) Values() []any { return c.row }
func (c *listCursor) Err() error    { return nil }
func (c *listCursor) Close()        { c.rest = nil }
