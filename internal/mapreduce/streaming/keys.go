package streaming

import (
	"encoding/binary"
	"strconv"
	"unsafe"

	"github.com/windrow-project/windrow/internal/mapreduce/keyfield"
	"github.com/windrow-project/windrow/internal/mapreduce/shuffle"
	"github.com/windrow-project/windrow/internal/mapreduce/spec"
)

// keyLayout lets the shuffle, which is fastest on plain bytes, sort by key fields. Under such an
// order, the shuffle's key is the record's partition and sort key, and its value is the whole record.
type keyLayout struct {
	order       *keyfield.Fields // nil for byte order, where records are shuffled as they are
	partitionOf func(key string) int
}

func newKeyLayout(job *spec.Streaming, reduces int) (*keyLayout, error) {
	l := &keyLayout{partitionOf: func(key string) int { return keyfield.HashPartition(key, reduces) }}
	sortOptions := job.SortOptions
	if keysAreOffsets := job.Mapper == nil && job.InputSeparator == ""; keysAreOffsets && sortOptions == nil {
		sortOptions = new("-n")
		l.partitionOf = func(key string) int {
			offset, _ := strconv.ParseUint(key, 10, 64)
			return int(offset&0x7fffffff) % reduces // Hadoop's LongWritable
		}
	}
	if job.PartitionOptions != nil {
		fields, err := keyfield.Parse(*job.PartitionOptions, job.KeySeparator)
		if err != nil {
			return nil, err
		}
		l.partitionOf = func(key string) int { return fields.Partition(key, reduces) }
	}
	var err error
	if sortOptions != nil {
		l.order, err = keyfield.Parse(*sortOptions, job.KeySeparator)
	}
	return l, err
}

// partition takes a key of the shuffle.
func (l *keyLayout) partition(key string) int {
	if l.order == nil {
		return l.partitionOf(key)
	}
	return int(binary.BigEndian.Uint32([]byte(key[:4])))
}

// encode returns a function that passes records to add, which copies them, in the shuffle's form.
func (l *keyLayout) encode(add func(key, value string)) func(key, value string) {
	if l.order == nil {
		return add
	}
	var b []byte
	return func(key, value string) {
		b = l.order.AppendSortKey(binary.BigEndian.AppendUint32(b[:0], uint32(l.partitionOf(key))), key)
		keyEnd := len(b)
		b = append(append(binary.BigEndian.AppendUint32(b, uint32(len(key))), key...), value...)
		record := unsafe.String(&b[0], len(b))
		add(record[:keyEnd], record[keyEnd:])
	}
}

// decode undoes encode.
func (l *keyLayout) decode(source shuffle.Source) shuffle.Source {
	if l.order == nil {
		return source
	}
	return &decodedSource{source: source}
}

type decodedSource struct {
	source shuffle.Source
	record shuffle.Record
}

func (d *decodedSource) Next() *shuffle.Record {
	r := d.source.Next()
	if r == nil {
		return nil
	}
	keyEnd := 4 + binary.BigEndian.Uint32([]byte(r.Value[:4]))
	d.record = shuffle.Record{Key: r.Value[4:keyEnd], Value: r.Value[keyEnd:], Count: r.Count}
	return &d.record
}
