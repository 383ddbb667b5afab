package kernels

import duckdb "github.com/duckdb/duckdb-go-bindings"

// Values returns a vector's memory, for a type that the engine lays out as Go does.
func Values[T any](v duckdb.Vector, size int) []T { return values[T](v, size) }

// Texts returns what reads a vector of text. The text lies in the engine's memory.
func Texts(v duckdb.Vector, size int) func(row int) string {
	cells := values[cell](v, size)
	return func(row int) string { return cells[row].text() }
}

// StoreTexts fills a vector of text, with staging as room to work in.
func StoreTexts(v duckdb.Vector, texts []string, staging *[]byte) { storeTexts(v, texts, staging) }

// Validity has a bit for each value of a vector that is not NULL.
type Validity []uint64

// ValidityOf returns a vector's own bits, which are nil if no value is NULL.
func ValidityOf(v duckdb.Vector, size int) Validity { return validity(v, size) }

// Has reports whether a row is not NULL.
func (v Validity) Has(row int) bool { return isSet(v, row) }

// Clear makes a row NULL.
func (v Validity) Clear(row int) { v[row/64] &^= 1 << (row % 64) }
