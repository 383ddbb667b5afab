package schema

// Function is a user's function. Like a view, it is kept as text and bound afresh on each use.
type Function struct {
	Project, Name string
	Definition    string // the statement that created it
}
