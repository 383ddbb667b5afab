package kernels

import (
	"bytes"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"sync"

	duckdb "github.com/duckdb/duckdb-go-bindings"
	"github.com/holiman/uint256"

	"github.com/windrow-project/windrow/internal/sql/diag"
)

// DuckDB divides decimals as doubles, and multiplies them only if the whole product fits.
// These kernels work in 256 bits, and round half up once.
func decimalKernels() map[string]kernel {
	return map[string]kernel{
		"decimal_multiply_p_s": fn2(multiplyDecimals),
		"decimal_divide_p_s":   fn2(divideDecimals),
		"decimal_round_p_s":    fn3(roundDecimal),
		"parse_decimal_p_s":    fn1(parseDecimal),
		"float_decimal_p_s":    fn2(floatDecimal),
		"decimal_text":         fn2(decimalText),
	}
}

const maxDigits = 38

// An unscaled is the digits of a DECIMAL, as a 128-bit integer laid out as DuckDB's.
type unscaled struct{ low, high uint64 }

func (u unscaled) negatedIf(negative bool) unscaled {
	if !negative {
		return u
	}
	low, borrow := bits.Sub64(0, u.low, 0)
	return unscaled{low, -u.high - borrow}
}

func (u unscaled) wide() uint256.Int { return uint256.Int{u.low, u.high} }

// A decimal is an argument that is a DECIMAL of any size, or an integer.
type decimal struct {
	magnitude unscaled
	scale     int32
	negative  bool
}

var powersOfTen = sync.OnceValue(func() *[2*maxDigits + 1]uint256.Int {
	powers := [2*maxDigits + 1]uint256.Int{{1}}
	for i := 1; i < len(powers); i++ {
		powers[i].Mul(&powers[i-1], uint256.NewInt(10))
	}
	return &powers
})

func decimalType(v variant) duckdb.LogicalType {
	return duckdb.CreateDecimalType(uint8(v.precision), uint8(v.scale))
}

func readDecimals(b *batch, v duckdb.Vector, into []decimal) {
	if len(b.rows) == 0 {
		return
	}
	t := duckdb.VectorGetColumnType(v)
	defer duckdb.DestroyLogicalType(&t)
	storage, scale := duckdb.GetTypeId(t), int32(0)
	if storage == duckdb.TypeDecimal {
		storage, scale = duckdb.DecimalInternalType(t), int32(duckdb.DecimalScale(t))
	}
	switch storage {
	case duckdb.TypeSmallInt:
		widen(values[int16](v, b.size), scale, into)
	case duckdb.TypeInteger:
		widen(values[int32](v, b.size), scale, into)
	case duckdb.TypeBigInt:
		widen(values[int64](v, b.size), scale, into)
	case duckdb.TypeHugeInt:
		for i, u := range values[unscaled](v, b.size) {
			negative := int64(u.high) < 0
			into[i] = decimal{u.negatedIf(negative), scale, negative}
		}
	default:
		fail(diag.Internal, "a kernel was given a number of type %d", storage)
	}
}

func widen[T int16 | int32 | int64](stored []T, scale int32, into []decimal) {
	for i, n := range stored {
		into[i] = decimal{unscaled{low: uint64(max(int64(n), -int64(n)))}, scale, n < 0}
	}
}

func writeDecimals(b *batch, results []unscaled, _ *[]byte) {
	switch {
	case b.precision <= 4:
		narrow(results, values[int16](b.output, b.size))
	case b.precision <= 9:
		narrow(results, values[int32](b.output, b.size))
	case b.precision <= 18:
		narrow(results, values[int64](b.output, b.size))
	default:
		copy(values[unscaled](b.output, b.size), results)
	}
}

func narrow[T int16 | int32 | int64](results []unscaled, into []T) {
	for i, u := range results {
		into[i] = T(u.low)
	}
}

// holds reports whether the result's type has room for a magnitude.
func (b *batch) holds(magnitude unscaled) bool {
	return magnitude.high < b.limit.high || magnitude.high == b.limit.high && magnitude.low < b.limit.low
}

func (b *batch) overflow() {
	fail(diag.Overflow, "the result does not fit DECIMAL(%d,%d)", b.precision, b.scale)
}

// ratio is numerator × 10^shift / denominator, rounded half up.
func (b *batch) ratio(numerator, denominator uint256.Int, shift int, negative bool) unscaled {
	if shift < 0 {
		denominator.Mul(&denominator, &powersOfTen()[-shift])
	} else if _, overflows := numerator.MulOverflow(&numerator, &powersOfTen()[shift]); overflows {
		b.overflow()
	}
	var half uint256.Int
	numerator.Div(numerator.Add(&numerator, half.Rsh(&denominator, 1)), &denominator)
	magnitude := unscaled{numerator[0], numerator[1]}
	if numerator[2]|numerator[3] != 0 || !b.holds(magnitude) {
		b.overflow()
	}
	return magnitude.negatedIf(negative)
}

func multiplyDecimals(b *batch, x, y decimal) unscaled {
	shift, negative := b.scale-int(x.scale+y.scale), x.negative != y.negative
	if shift == 0 && x.magnitude.high|y.magnitude.high == 0 {
		high, low := bits.Mul64(x.magnitude.low, y.magnitude.low)
		if product := (unscaled{low, high}); b.holds(product) {
			return product.negatedIf(negative)
		}
	}
	product, factor := x.magnitude.wide(), y.magnitude.wide()
	return b.ratio(*product.Mul(&product, &factor), uint256.Int{1}, shift, negative)
}

func divideDecimals(b *batch, x, y decimal) unscaled {
	if y.magnitude == (unscaled{}) {
		if b.strict {
			fail(diag.Overflow, "division by zero")
		}
		b.null()
		return unscaled{}
	}
	shift, negative := b.scale+int(y.scale-x.scale), x.negative != y.negative
	if shift >= 0 && shift <= 19 && x.magnitude.high|y.magnitude.high == 0 {
		high, low := bits.Mul64(x.magnitude.low, powersOfTen()[shift][0])
		low, carry := bits.Add64(low, y.magnitude.low/2, 0)
		if high += carry; high < y.magnitude.low {
			if low, _ = bits.Div64(high, low, y.magnitude.low); b.holds(unscaled{low: low}) {
				return unscaled{low: low}.negatedIf(negative)
			}
		}
	}
	return b.ratio(x.magnitude.wide(), y.magnitude.wide(), shift, negative)
}

// roundDecimal keeps so many decimals of x, rounding half up or towards zero.
func roundDecimal(b *batch, x decimal, decimals int64, halfUp bool) unscaled {
	kept := int(max(min(decimals, int64(x.scale)), -maxDigits-1))
	digits, step := x.magnitude.wide(), &powersOfTen()[int(x.scale)-kept]
	if halfUp {
		digits.Add(&digits, new(uint256.Int).Rsh(step, 1))
	}
	return b.ratio(*digits.Div(&digits, step), uint256.Int{1}, b.scale-kept, x.negative)
}

// scaled is the magnitude of n × 10^scale, rounded half up or cut off, if it has 38 digits at most.
func (n numeral) scaled(scale int, round bool) (u unscaled, fits bool) {
	significant := 0
	for power := len(n.whole) + n.exponent - 1; power >= -scale; power-- {
		digit := uint64(n.digit(power))
		if significant > 0 || digit > 0 {
			if significant++; significant > maxDigits {
				return u, false
			}
		} else if power < n.exponent-len(n.fraction) {
			break // it is zero
		}
		u = u.timesPlus(10, digit)
	}
	if round && n.digit(-scale-1) >= 5 {
		u = u.timesPlus(1, 1)
	}
	return u, true
}

func (u unscaled) timesPlus(factor, addend uint64) unscaled {
	high, low := bits.Mul64(u.low, factor)
	low, carry := bits.Add64(low, addend, 0)
	return unscaled{low, u.high*factor + high + carry}
}

func (b *batch) readDecimal(s string) (unscaled, bool) {
	n, rest, ok := scanNumeral(strings.TrimSpace(s))
	magnitude, fits := n.scaled(b.scale, true)
	return magnitude.negatedIf(n.negative), ok && rest == "" && fits && b.holds(magnitude)
}

func parseDecimal(b *batch, s string) unscaled {
	u, ok := b.readDecimal(s)
	if !ok {
		b.bad(diag.IllegalCast, s, "cannot be cast to a DECIMAL of that size")
	}
	return u
}

// floatDecimal rounds the shortest text of x, and not its binary value.
func floatDecimal(b *batch, x float64, overflowIsNull bool) unscaled {
	// A product that is small, and not near a tie, rounds the same either way.
	if product := math.Abs(x) * math.Pow10(b.scale); product < 1e12 {
		whole := math.Floor(product + 0.5)
		if u := (unscaled{low: uint64(whole)}); math.Abs(product-whole) < 0.499 && b.holds(u) {
			return u.negatedIf(x < 0)
		}
	}
	u, ok := b.readDecimal(textOf(strconv.AppendFloat(b.buffer(), x, 'e', -1, 64)))
	if !ok && !overflowIsNull {
		b.overflow()
	}
	if !ok {
		b.null()
	}
	return u
}

func decimalText(b *batch, d decimal, trimZeros bool) string {
	var space [maxDigits + 1]byte
	digits := strconv.AppendUint(space[:0], d.magnitude.low, 10)
	if d.magnitude.high != 0 {
		wide := d.magnitude.wide()
		digits = append(space[:0], wide.Dec()...)
	}
	out, point := b.buffer(), len(digits)-int(d.scale)
	if d.negative {
		out = append(out, '-')
	}
	if point > 0 {
		out = append(append(append(out, digits[:point]...), '.'), digits[point:]...)
	} else {
		out = append(appendRepeated(append(out, "0."...), "0", int64(-point)), digits...)
	}
	if trimZeros {
		out = bytes.TrimRight(out, "0")
	}
	return b.keep(bytes.TrimSuffix(out, []byte(".")))
}
