package udf

import (
	"math"
	"math/big"
	"unsafe"

	duckdb "github.com/duckdb/duckdb-go-bindings"

	"github.com/windrow-project/windrow/internal/engine/kernels"
	"github.com/windrow-project/windrow/internal/sql/types"
)

// A class is the kinds that are gathered alike. Those up to wideClass can be read from an integer.
type class int

const (
	integerClass class = iota
	floatClass
	timeClass
	wideClass // a DECIMAL of more than 18 digits
	textClass
	nestedClass
)

type wide struct {
	lower uint64
	upper int64
}

// A column gathers results for one vector, whose size is known only at the end if it is inside a list.
type column struct {
	types.Type
	class       class
	least, most int64
	limit       *big.Int  // above every wide value
	children    []*column // a struct's members, or a list's elements; those of a map are pairs

	count    int
	nulls    []int
	integers []int64
	floats   []float64
	wides    []wide
	texts    []string
	referred []string // the texts that later ones may repeat
	lists    []listEntry
	staging  []byte
}

func newColumn(t types.Type) *column {
	c := &column{Type: t}
	bits := func(n int) { c.least, c.most = math.MinInt64>>(64-n), math.MaxInt64>>(64-n) }
	switch t.Kind {
	case types.KindBoolean:
		c.most = 1
	case types.KindTinyint:
		bits(8)
	case types.KindSmallint:
		bits(16)
	case types.KindInt, types.KindDate, types.KindNull:
		bits(32)
	case types.KindBigint:
		bits(64)
	case types.KindFloat, types.KindDouble:
		c.class = floatClass
	case types.KindDecimal:
		if c.limit = powerOfTen(t.Precision); t.Precision > 18 {
			c.class = wideClass
		} else {
			c.least, c.most = 1-c.limit.Int64(), c.limit.Int64()-1
		}
	case types.KindDatetime, types.KindTimestamp, types.KindTimestampNTZ:
		c.class = timeClass
	case types.KindMap:
		c.class, c.children = nestedClass, []*column{newColumn(types.Struct(t.Fields...))}
	case types.KindArray, types.KindStruct:
		c.class = nestedClass
		for _, f := range t.Fields {
			c.children = append(c.children, newColumn(f.Type))
		}
	default:
		c.class = textClass
	}
	return c
}

func powerOfTen(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

func (c *column) reset() {
	c.count, c.nulls, c.integers, c.floats = 0, c.nulls[:0], c.integers[:0], c.floats[:0]
	c.wides, c.texts, c.lists = c.wides[:0], c.texts[:0], c.lists[:0]
	for _, child := range c.children {
		child.reset()
	}
}

func (c *column) addNumber(n int64) {
	if c.class == floatClass {
		c.floats = append(c.floats, float64(n))
	} else {
		c.integers = append(c.integers, n)
	}
}

// addText borrows the bytes.
func (c *column) addText(text []byte) {
	c.texts = append(c.texts, unsafe.String(unsafe.SliceData(text), len(text)))
}

func (c *column) addList(addElements func()) {
	start := c.children[0].count
	addElements()
	c.lists = append(c.lists, listEntry{uint64(start), uint64(c.children[0].count - start)})
}

func (c *column) addNull() {
	switch {
	case c.class < wideClass:
		c.addNumber(0)
	case c.class == wideClass:
		c.wides = append(c.wides, wide{})
	case c.class == textClass:
		c.texts = append(c.texts, "")
	case c.Kind == types.KindStruct:
		for _, member := range c.children {
			member.addNull()
		}
	default:
		c.addList(func() {})
	}
	c.nulls = append(c.nulls, c.count)
	c.count++
}

func (c *column) store(v duckdb.Vector) {
	if c.count == 0 {
		return
	}
	if len(c.nulls) > 0 {
		duckdb.VectorEnsureValidityWritable(v)
		valid := kernels.ValidityOf(v, c.count)
		for _, row := range c.nulls {
			valid.Clear(row)
		}
	}
	isDecimal := c.Kind == types.KindDecimal
	switch {
	case c.Kind == types.KindStruct:
		for i, member := range c.children {
			member.store(duckdb.StructVectorGetChild(v, duckdb.IdxT(i)))
		}
	case c.class == nestedClass:
		copy(kernels.Values[listEntry](v, c.count), c.lists)
		elements := c.children[0]
		if duckdb.ListVectorReserve(v, duckdb.IdxT(elements.count)) == duckdb.StateError {
			panic("no memory for the lists of a batch")
		}
		duckdb.ListVectorSetSize(v, duckdb.IdxT(elements.count))
		elements.store(duckdb.ListVectorGetChild(v))
	case c.class == textClass:
		kernels.StoreTexts(v, c.texts, &c.staging)
	case c.class == wideClass:
		copy(kernels.Values[wide](v, c.count), c.wides)
	case c.Kind == types.KindDouble:
		copy(kernels.Values[float64](v, c.count), c.floats)
	case c.Kind == types.KindFloat:
		narrow[float32](v, c.floats)
	case c.Is(types.KindBoolean, types.KindTinyint):
		narrow[int8](v, c.integers)
	case c.Kind == types.KindSmallint, isDecimal && c.Precision <= 4:
		narrow[int16](v, c.integers)
	case c.Is(types.KindInt, types.KindDate, types.KindNull), isDecimal && c.Precision <= 9:
		narrow[int32](v, c.integers)
	default:
		copy(kernels.Values[int64](v, c.count), c.integers)
	}
}

func narrow[To int8 | int16 | int32 | float32, From int64 | float64](v duckdb.Vector, numbers []From) {
	out := kernels.Values[To](v, len(numbers))
	for i, n := range numbers {
		out[i] = To(n)
	}
}
