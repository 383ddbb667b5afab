package mr

import (
	"encoding/binary"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"
	"time"
	"unsafe"
)

// values turns a job's values into the shuffle's strings and back, without allocating for those
// that hold no slice. Both ends are the same executable, so the bytes need not describe themselves.
type values[V any] struct {
	codec
	cloneStrings bool // whether a decoded value must not point into its source
	scratch      V
	encoded      []byte
	word         [binary.MaxVarintLen64]byte
}

func newValues[V any]() *values[V] {
	c, _ := newCodec(reflect.TypeFor[V]()) // Init has checked the type
	return &values[V]{codec: c}
}

// encode returns a string that the next call overwrites.
func (v *values[V]) encode(value V) string {
	if v.isWord { // counts are the commonest values by far
		return view(v.word[:binary.PutVarint(v.word[:], *(*int64)(unsafe.Pointer(&value)))])
	}
	v.scratch = value
	v.encoded = v.append(v.encoded[:0], unsafe.Pointer(&v.scratch))
	return view(v.encoded)
}

func (v *values[V]) decode(encoded string) V {
	if v.isWord {
		var value V
		*(*int64)(unsafe.Pointer(&value)), _ = binary.Varint(bytesOf(encoded))
		return value
	}
	if v.cloneStrings && v.hasStrings {
		encoded = strings.Clone(encoded)
	}
	v.read(encoded, unsafe.Pointer(&v.scratch))
	return v.scratch
}

// repeat yields a value n times. Copies share nothing that could be changed.
func (v *values[V]) repeat(encoded string, n int64) iter.Seq[V] {
	return func(yield func(V) bool) {
		var value V
		for i := range n {
			if i == 0 || v.hasSlices {
				value = v.decode(encoded)
			}
			if !yield(value) {
				return
			}
		}
	}
}

// A codec handles one type, through a pointer to a value of it.
type codec struct {
	append                        func(dst []byte, p unsafe.Pointer) []byte
	read                          func(src string, p unsafe.Pointer) (rest string)
	isWord, hasStrings, hasSlices bool
}

// newCodec takes the types that t lies within, to refuse one that contains itself.
func newCodec(t reflect.Type, within ...reflect.Type) (codec, error) {
	switch kind := t.Kind(); {
	case slices.Contains(within, t):
		return codec{}, fmt.Errorf("values of type %v cannot be shuffled, because it contains itself", t)
	case t == reflect.TypeFor[time.Time]():
		return timeCodec(), nil
	case kind >= reflect.Int && kind <= reflect.Uintptr && t.Size() == 8:
		return wordCodec(), nil
	case kind >= reflect.Bool && kind <= reflect.Complex128, t.Size() == 0:
		return rawCodec(t.Size()), nil
	case kind == reflect.String:
		return stringCodec(), nil
	case kind == reflect.Struct:
		return structCodec(t, append(within, t))
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return bytesCodec(), nil
	case kind == reflect.Array, kind == reflect.Slice:
		element, err := newCodec(t.Elem(), append(within, t)...)
		if kind == reflect.Array {
			return arrayCodec(element, t.Elem().Size(), t.Len()), err
		}
		return sliceCodec(element, t), err
	}
	return codec{}, fmt.Errorf("values that hold a %v cannot be shuffled: use numbers, bools, strings and times, "+
		"and slices, arrays and structs of those", t)
}

func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

func readUvarint(src string) (uint64, string) {
	n, size := binary.Uvarint(bytesOf(src))
	return n, src[size:]
}

func appendString(dst []byte, s string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(s))), s...)
}

func readString(src string) (s, rest string) {
	n, src := readUvarint(src)
	return src[:n], src[n:]
}

// wordCodec keeps the usual small integers short.
func wordCodec() codec {
	return codec{
		append: func(dst []byte, p unsafe.Pointer) []byte { return binary.AppendVarint(dst, *(*int64)(p)) },
		read: func(src string, p unsafe.Pointer) string {
			var size int
			*(*int64)(p), size = binary.Varint(bytesOf(src))
			return src[size:]
		},
		isWord: true,
	}
}

func rawCodec(size uintptr) codec {
	return codec{
		append: func(dst []byte, p unsafe.Pointer) []byte { return append(dst, unsafe.Slice((*byte)(p), size)...) },
		read:   func(src string, p unsafe.Pointer) string { return src[copy(unsafe.Slice((*byte)(p), size), src):] },
	}
}

func stringCodec() codec {
	return codec{
		append: func(dst []byte, p unsafe.Pointer) []byte { return appendString(dst, *(*string)(p)) },
		read: func(src string, p unsafe.Pointer) string {
			*(*string)(p), src = readString(src)
			return src
		},
		hasStrings: true,
	}
}

func bytesCodec() codec {
	return codec{
		append: func(dst []byte, p unsafe.Pointer) []byte { return appendString(dst, view(*(*[]byte)(p))) },
		read: func(src string, p unsafe.Pointer) string {
			s, rest := readString(src)
			*(*[]byte)(p) = append([]byte(nil), s...)
			return rest
		},
		hasSlices: true,
	}
}

// timeCodec keeps the instant and the zone's offset, but not the zone's name.
func timeCodec() codec {
	return codec{
		append: func(dst []byte, p unsafe.Pointer) []byte {
			var room [16]byte
			encoded, err := (*time.Time)(p).AppendBinary(room[:0])
			if err != nil {
				panic(err)
			}
			return appendString(dst, view(encoded))
		},
		read: func(src string, p unsafe.Pointer) string {
			s, rest := readString(src)
			if err := (*time.Time)(p).UnmarshalBinary(bytesOf(s)); err != nil {
				panic(err)
			}
			return rest
		},
	}
}

func structCodec(t reflect.Type, within []reflect.Type) (codec, error) {
	type field struct {
		codec
		offset uintptr
	}
	var whole codec
	var fields []field
	for f := range t.Fields() {
		c, err := newCodec(f.Type, within...)
		if err != nil {
			return codec{}, fmt.Errorf("field %s: %w", f.Name, err)
		}
		fields = append(fields, field{c, f.Offset})
		whole.hasStrings, whole.hasSlices = whole.hasStrings || c.hasStrings, whole.hasSlices || c.hasSlices
	}
	whole.append = func(dst []byte, p unsafe.Pointer) []byte {
		for _, f := range fields {
			dst = f.append(dst, unsafe.Add(p, f.offset))
		}
		return dst
	}
	whole.read = func(src string, p unsafe.Pointer) string {
		for _, f := range fields {
			src = f.read(src, unsafe.Add(p, f.offset))
		}
		return src
	}
	return whole, nil
}

func (c codec) appendAll(dst []byte, first unsafe.Pointer, size uintptr, n int) []byte {
	for i := range uintptr(n) {
		dst = c.append(dst, unsafe.Add(first, i*size))
	}
	return dst
}

func (c codec) readAll(src string, first unsafe.Pointer, size uintptr, n int) string {
	for i := range uintptr(n) {
		src = c.read(src, unsafe.Add(first, i*size))
	}
	return src
}

func arrayCodec(element codec, size uintptr, n int) codec {
	return codec{
		append:     func(dst []byte, p unsafe.Pointer) []byte { return element.appendAll(dst, p, size, n) },
		read:       func(src string, p unsafe.Pointer) string { return element.readAll(src, p, size, n) },
		hasStrings: element.hasStrings, hasSlices: element.hasSlices,
	}
}

// sliceCodec reads an empty slice back as nil.
func sliceCodec(element codec, t reflect.Type) codec {
	size := t.Elem().Size()
	return codec{
		append: func(dst []byte, p unsafe.Pointer) []byte {
			slice := reflect.NewAt(t, p).Elem()
			return element.appendAll(binary.AppendUvarint(dst, uint64(slice.Len())), slice.UnsafePointer(), size, slice.Len())
		},
		read: func(src string, p unsafe.Pointer) string {
			n, src := readUvarint(src)
			slice := reflect.NewAt(t, p).Elem()
			slice.SetZero()
			slice.Grow(int(n))
			slice.SetLen(int(n))
			return element.readAll(src, slice.UnsafePointer(), size, int(n))
		},
		hasStrings: element.hasStrings, hasSlices: true,
	}
}
