package bind

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/windrow-project/windrow/internal/sql/ast"
	"github.com/windrow-project/windrow/internal/sql/functions"
	"github.com/windrow-project/windrow/internal/sql/plan"
	"github.com/windrow-project/windrow/internal/sql/types"
)

func (b *Binder) literal(e *ast.Literal) plan.Expr {
	switch e.Kind {
	case ast.Null:
		return plan.Null(types.Null)
	case ast.Boolean:
		return plan.Bool(e.Value == "true")
	case ast.String:
		return plan.String(e.Value)
	case ast.Integer:
		n, err := strconv.ParseInt(e.Value, 10, 64)
		if err != nil {
			return floating(e, types.Double)
		}
		if b.settings.Types2 && n >= math.MinInt32 && n <= math.MaxInt32 {
			return &plan.Literal{Value: n, Result: types.Int}
		}
		return plan.Bigint(n)
	}
	switch t := (types.Type{Kind: e.Type}); {
	case t.IsInteger():
		n, err := strconv.ParseInt(e.Value, 10, t.Bits())
		if err != nil {
			fail(e.Span, "%s is not a valid %s", e.Value, t)
		}
		return &plan.Literal{Value: n, Result: t}
	case t.IsFloating():
		return floating(e, t)
	case t.Is(types.KindDecimal):
		return decimal(e)
	case t.Is(types.KindBinary):
		return &plan.Literal{Value: e.Value, Result: t}
	default:
		literal, err := functions.TypedLiteral(e.Value, t, b.env())
		check(e.Span, err)
		return literal
	}
}

func floating(e *ast.Literal, t types.Type) plan.Expr {
	bits := 64
	if t.Is(types.KindFloat) {
		bits = 32
	}
	x, err := strconv.ParseFloat(e.Value, bits)
	if err != nil {
		fail(e.Span, "%s is not a valid %s", e.Value, t)
	}
	return &plan.Literal{Value: x, Result: t}
}

// decimal gives a constant such as 1.50BD or 15e-1BD just the digits that it needs.
func decimal(e *ast.Literal) plan.Expr {
	unsigned, negative := strings.CutPrefix(e.Value, "-")
	mantissa, exponent, scientific := strings.Cut(strings.ToLower(unsigned), "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	if scientific {
		shift, err := strconv.ParseInt(exponent, 10, 8)
		if err != nil {
			fail(e.Span, "%s is not a valid DECIMAL", e.Value)
		}
		left, right := max(0, -int(shift)), max(0, int(shift)-len(fraction))
		digits := strings.Repeat("0", left) + whole + fraction + strings.Repeat("0", right)
		point := left + len(whole) + int(shift)
		whole, fraction = digits[:point], digits[point:]
	}
	whole = strings.TrimLeft(whole, "0")
	if len(whole)+len(fraction) > types.MaxPrecision || len(fraction) > types.MaxScale {
		fail(e.Span, "%s is not a valid DECIMAL, which has at most %d digits, %d of them after the point", e.Value, types.MaxPrecision, types.MaxScale)
	}
	t := types.Decimal(max(1, len(whole)+len(fraction)), len(fraction))
	if whole == "" {
		whole = "0"
	}
	if negative {
		whole = "-" + whole
	}
	return &plan.Literal{Value: strings.TrimSuffix(whole+"."+fraction, "."), Result: t}
}

func (b *Binder) interval(e *ast.Interval, sc *scope) plan.Expr {
	amount, unit := b.expr(e.Value, sc), e.Unit
	text, isText := constantText(amount)
	if e.To != "" || isText {
		n, smallest, ok := parseInterval(strings.TrimSpace(text), e.Unit, e.To)
		if !ok {
			fail(e.Value.Pos(), "this is not a valid INTERVAL %s", strings.TrimSuffix(e.Unit+" TO "+e.To, " TO "))
		}
		amount, unit = plan.Bigint(n), smallest
	} else if t := amount.Type(); t.IsFloating() || t.Scale > 0 {
		fail(e.Value.Pos(), "an INTERVAL counts whole units, so it cannot take a %s", t)
	}
	return b.apply(e.Span, "interval", amount, plan.String(strings.ToLower(unit)))
}

var intervalText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([-+]?)(\d{1,12}(?:[-: ]\d{1,2})*)(?:\.(\d{1,6})0*)?$`)
})

// parseInterval reads text such as '1 02:03:04.5', whose fields run from the first unit to the
// last, as a count of one unit.
func parseInterval(text, first, last string) (n int64, unit string, ok bool) {
	units := []string{"YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"}
	perLarger := []int64{0, 12, 0, 24, 60, 60} // a month is no fixed number of days
	match := intervalText().FindStringSubmatch(text)
	if match == nil {
		return 0, "", false
	}
	sign, fraction := match[1], match[3]
	fields := strings.FieldsFunc(match[2], func(r rune) bool { return strings.ContainsRune("-: ", r) })
	n, _ = strconv.ParseInt(fields[0], 10, 64)
	unit = first
	for _, field := range fields[1:] {
		next := slices.Index(units, unit) + 1
		value, _ := strconv.ParseInt(field, 10, 64)
		if next == len(units) || value >= perLarger[next] {
			return 0, "", false
		}
		n, unit = n*perLarger[next]+value, units[next]
	}
	if unit != last && (last != "" || unit != first) {
		return 0, "", false
	}
	if fraction != "" {
		const micros = 1_000_000
		if unit != "SECOND" || n >= math.MaxInt64/micros {
			return 0, "", false
		}
		part, _ := strconv.ParseInt((fraction + "00000")[:6], 10, 64)
		n, unit = n*micros+part, "MICROSECOND"
	}
	if sign == "-" {
		n = -n
	}
	return n, unit, true
}

func constantText(e plan.Expr) (string, bool) {
	literal, ok := e.(*plan.Literal)
	if !ok || !literal.Result.IsText() {
		return "", false
	}
	text, ok := literal.Value.(string)
	return text, ok
}

func constantInteger(e plan.Expr) (int64, bool) {
	literal, ok := e.(*plan.Literal)
	if !ok {
		return 0, false
	}
	n, ok := literal.Value.(int64)
	return n, ok
}
