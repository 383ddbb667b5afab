package mr

import (
	"fmt"
	"iter"
	"reflect"
	"strconv"

	"github.com/windrow-project/windrow/internal/mapreduce/shuffle"
	"github.com/windrow-project/windrow/internal/mapreduce/task"
)

// Groups is a reducer's partition: its keys in order, each with its values.
type Groups[V any] struct{ current Values[V] }

// All yields the keys that have not yet been read; or, if the job has a Group, the groups' names.
// Values that the loop leaves unread are skipped.
func (g *Groups[V]) All() iter.Seq2[string, *Values[V]] {
	return func(yield func(string, *Values[V]) bool) {
		for v := &g.current; v.nextGroup(); {
			if !yield(v.name, v) {
				return
			}
		}
	}
}

// Values are the values of the current key or group. Those of one key come in the order of the
// input. They stream from disk, so there may be any number, and they can be read only once.
type Values[V any] struct {
	records *task.Records
	values  *values[V]
	grouped bool

	name    string
	record  *shuffle.Record // the next to be read, or nil at the end
	started bool            // whether record is still within the current group
	atFirst bool            // whether record is its first
}

// All yields the values.
func (v *Values[V]) All() iter.Seq[V] {
	return func(yield func(V) bool) {
		for _, value := range v.WithKeys() {
			if !yield(value) {
				return
			}
		}
	}
}

// WithKeys yields each value with its own key, which differs from the next only in a job that has a Group.
func (v *Values[V]) WithKeys() iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		if !v.atFirst {
			panic("mr: a key's values can be read only once, and only in its own turn of the loop")
		}
		v.atFirst = false
		for more := true; more; more = v.nextRecord() {
			key := v.record.Key
			if v.grouped {
				_, key = cutGrouped(key)
			}
			for value := range v.values.repeat(v.record.Value, v.record.Count) {
				if !yield(key, value) {
					return
				}
			}
		}
	}
}

// nextRecord advances, and reports whether that stays within the group.
func (v *Values[V]) nextRecord() bool {
	v.record = v.records.Next()
	v.started = v.record != nil && !v.records.NewGroup
	return v.started
}

func (v *Values[V]) nextGroup() bool {
	for v.started {
		v.nextRecord()
	}
	if v.atFirst = v.record != nil; v.atFirst {
		v.name, v.started = v.record.Key, true
		if v.grouped {
			v.name = groupName(v.name)
		}
	}
	return v.atFirst
}

// Writer writes a reducer's output file. It is for one goroutine at a time.
type Writer struct {
	guard guard
	part  *task.Part
}

// Write writes one line, with a tab between the fields. If it cannot, the attempt fails.
func (w *Writer) Write(fields ...string) {
	w.guard.enter()
	w.part.Write(fields...)
	w.guard.leave()
}

func (j *Job[V]) runReduce(a *task.Attempt, r *Reporter) error {
	var groupOf func(string) string
	if j.Group != nil {
		groupOf = func(key string) string {
			group, _ := cutGrouped(key)
			return group
		}
	}
	records, err := a.OpenRecords(j.order(), groupOf)
	if err != nil {
		return err
	}
	if j.Reduce == nil {
		j.writeRecords(records, newLineWriter[V](a))
		return nil
	}
	in := &Groups[V]{Values[V]{records: records, values: newValues[V](), grouped: j.Group != nil, record: records.Next()}}
	r.where = func() string { return fmt.Sprintf("at key %.100q", in.current.name) }
	return j.Reduce(in, &Writer{part: a.OpenPart("\t")}, r)
}

// writeRecords is the reducer of a job that has none.
func (j *Job[V]) writeRecords(records *task.Records, out *lineWriter[V]) {
	values, write := newValues[V](), out.write
	if j.Group != nil {
		write = func(key string, value V) {
			_, key = cutGrouped(key)
			out.write(key, value)
		}
	}
	if j.Combine != nil {
		j.combine(records, values, write)
		return
	}
	for r := records.Next(); r != nil; r = records.Next() {
		for value := range values.repeat(r.Value, r.Count) {
			write(r.Key, value)
		}
	}
}

// lineWriter writes keys and values as text.
type lineWriter[V any] struct {
	part    *task.Part
	keyOnly bool
	text    []byte
}

func newLineWriter[V any](a *task.Attempt) *lineWriter[V] {
	return &lineWriter[V]{part: a.OpenPart("\t"), keyOnly: reflect.TypeFor[V]().Size() == 0}
}

func (w *lineWriter[V]) write(key string, value V) {
	if w.keyOnly {
		w.part.Write(key)
		return
	}
	switch v := any(&value).(type) {
	case *string:
		w.text = append(w.text[:0], *v...)
	case *[]byte:
		w.text = append(w.text[:0], *v...)
	case *int:
		w.text = strconv.AppendInt(w.text[:0], int64(*v), 10)
	case *int64:
		w.text = strconv.AppendInt(w.text[:0], *v, 10)
	case *float64:
		w.text = strconv.AppendFloat(w.text[:0], *v, 'f', -1, 64)
	default:
		w.text = fmt.Append(w.text[:0], value)
	}
	w.part.Write(key, view(w.text))
}
