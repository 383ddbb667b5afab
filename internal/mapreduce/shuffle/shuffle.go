// Package shuffle sorts map output and merges it for reducers, in bounded memory.
//
// A [Writer] collects one map attempt's records, groups equal keys in a hash table, and spills each
// full buffer to the attempt's file as one sorted run for every partition. [Merge] reads one
// partition's runs from many such files as a single sorted stream. Each key's values keep their
// order: by file, then by emission.
//
// Keys and values are strings of arbitrary bytes. A value that repeats under one key is stored
// once with a count, in memory and on disk, so a billion ("the", 1) records take a few bytes.
package shuffle

// MinMemory is the least memory that a Writer or a Merge works in, whatever it is given.
const MinMemory = 4 << 10

// Record is a key and a value that occur Count times in a row.
type Record struct {
	Key, Value string
	Count      int64
}

// Source is a stream of records.
type Source interface {
	// Next returns the next record, which the following call overwrites, or nil after the last.
	Next() *Record
}

// Compare orders keys. A nil Compare orders them as unsigned bytes.
type Compare func(a, b string) int

// Combiner condenses one sorted run. Unless it is [Options.Unruly], it must emit the keys that it
// reads, in order. It must not keep the strings of in once it has returned.
type Combiner func(in Source, emit func(key, value string)) error

// Fold merges a value that has come count times with the next value of its key. It must not keep
// them. Its result, which is copied, must be no longer than MaxFolded.
type Fold func(value string, count int64, next string) string

// MaxFolded is the longest result of a Fold.
const MaxFolded = 256

// Stats counts the work of a Writer or a Merge.
type Stats struct {
	CombineInput, CombineOutput int64 // records
	Spilled                     int64 // records written to disk
	BytesRead, BytesWritten     int64
}
