package catalog

import (
	"database/sql/driver"
	"encoding/json"
)

// JSONColumn holds a value in a text column.
type JSONColumn struct{ value any }

// JSON wraps a value to be an argument of a statement, or a pointer to be the target of a scan.
func JSON(value any) JSONColumn { return JSONColumn{value} }

// Value implements driver.Valuer.
func (j JSONColumn) Value() (driver.Value, error) {
	text, err := json.Marshal(j.value)
	return string(text), err
}

// Scan implements sql.Scanner.
func (j JSONColumn) Scan(column any) error {
	text, _ := column.(string)
	return json.Unmarshal([]byte(text), j.value)
}
