package functions

import (
	"fmt"
	"time"

	"github.com/windrow-project/windrow/internal/sql/diag"
	"github.com/windrow-project/windrow/internal/sql/plan"
	"github.com/windrow-project/windrow/internal/sql/types"
)

func dateFunctions() []*Function {
	// onWallClock makes the forms of a function whose first argument is a date, or text that may
	// be one. In the template, @ stands for its wall clock.
	onWallClock := func(rest, template string) []*form {
		spell := func(s *site) string { return s.withWallClock(template) }
		return []*form{by("d D"+rest, spell), by("d STRING"+rest, spell)}
	}
	field := func(names, value, help string) *Function {
		return scalar(names, help, onWallClock(" -> INT", "CAST("+value+" AS $T)")...)
	}
	clockField := func(name, help string) *Function {
		f := field(name, name+"(@)", help)
		f.forms[1] = as("d STRING -> INT", "CAST("+name+"(windrow_parse_clock($1)) AS $T)")
		return f
	}
	return []*Function{
		scalar("getdate, now", "The time at which the instance started.", rewritten("-> DATETIME", clock)),
		scalar("current_timestamp", "The time at which the instance started.", rewritten("-> TIMESTAMP", clock)),
		scalar("current_date", "The day on which the instance started.", rewritten("-> DATE", clock)),
		scalar("to_date", "Reads a date by a format of yyyy, mm, dd, hh, mi, ss and ff3; with none, as yyyy-mm-dd. A mismatch is bad data.",
			as("s STRING, format STRING -> DATETIME", "windrow_to_date$!($1, $2, $Z)"),
			rewritten("s STRING -> DATE", castToResult), rewritten("d D -> DATE", castToResult)).fallible(),
		scalar("isdate", "Whether TO_DATE can read the text.", as("s STRING, format STRING -> BOOLEAN", "windrow_isdate($1, $2)")),
		scalar("to_char", "Writes a date by a format of yyyy, mm (the month), dd, hh, mi (the minute), ss and ff3. With no format, writes any value.",
			by("d D, format STRING -> STRING", formatted("windrow_to_char")),
			as("x BOOLEAN -> STRING", "upper(CAST($1 AS VARCHAR))"),
			rewritten("x STRING -> STRING", castToResult)),
		scalar("date_format", "TO_CHAR, with SSS for milliseconds. In Hive mode the format has Java's letters.",
			by("d D, format STRING -> STRING", func(s *site) string {
				if s.settings.Hive {
					return formatted("windrow_java_format")(s)
				}
				return formatted("windrow_date_format")(s)
			})).fallible(),
		scalar("dateadd", "Moves a date by n units. A step of months stops at the month's end.", by("d D, n BIGINT, unit STRING -> D", dateAdd).with(unitAt(2))).fallible(),
		scalar("datediff", "End minus start, as the number of unit boundaries between them.",
			by("end D, start D, unit STRING = 'dd' -> BIGINT", dateDiff).with(unitAt(2))),
		scalar("datetrunc", "The start of the unit in which a date lies.", by("d D, unit STRING -> D", dateTrunc).with(unitAt(1))),
		scalar("datepart", "One field of a date.", by("d D, unit STRING -> BIGINT", datePart).with(checkPart)),
		scalar("date_add", "The day so many days later.", onWallClock(", days BIGINT -> DATE", "(CAST(@ AS DATE) + CAST($2 AS INTEGER))")...).fallible(),
		scalar("date_sub", "The day so many days earlier.", onWallClock(", days BIGINT -> DATE", "(CAST(@ AS DATE) - CAST($2 AS INTEGER))")...).fallible(),
		scalar("add_months", "The day so many months later, as yyyy-mm-dd.",
			onWallClock(", months BIGINT -> STRING", "CAST(CAST(@ + to_months(CAST($2 AS INTEGER)) AS DATE) AS VARCHAR)")...).fallible(),
		scalar("last_day", "The last day of the month, as yyyy-mm-dd.", onWallClock(" -> STRING", "CAST(last_day(@) AS VARCHAR)")...),
		scalar("lastday", "The start of the last day of the month.",
			by("d D -> DATETIME", func(s *site) string { return s.fromWallClock(s.withWallClock("last_day(@)"), s.Result) })),
		scalar("next_day", "The first later day that is the given weekday (MO, MON or MONDAY), as yyyy-mm-dd.",
			onWallClock(", weekday STRING -> STRING", "CAST(windrow_next_day(@, $2) AS VARCHAR)")...),
		scalar("months_between", "End minus start in months: whole for the same day or two month ends, and otherwise with days as 31sts.",
			by("end D, start D -> DOUBLE", func(s *site) string {
				return s.withWallClock("windrow_months_between(@, " + s.wallClock("$2", s.Args[1].Type()) + ")")
			})),
		field("year", "year(@)", "The year, as is EXTRACT(YEAR FROM d). Text must be yyyy-mm-dd, with or without hh:mi:ss, or the result is NULL."),
		field("quarter", "quarter(@)", "The quarter, from 1 to 4."),
		field("month", "month(@)", "The month, from 1 to 12."),
		field("day, dayofmonth", "day(@)", "The day of the month."),
		field("dayofyear", "dayofyear(@)", "The day of the year, from 1."),
		field("weekday", "isodow(@) - 1", "The day of the week, from 0 for Monday to 6 for Sunday."),
		field("dayofweek", "dayofweek(@) + 1", "The day of the week, from 1 for Sunday to 7 for Saturday."),
		field("weekofyear, week", "weekofyear(@)", "The ISO week."),
		clockField("hour", "The hour, from 0 to 23. Text may also be hh:mi:ss alone."),
		clockField("minute", "The minute."),
		clockField("second", "The second."),
		scalar("unix_timestamp", "Seconds since 1970 began in UTC; with no argument, at the start of the instance.",
			as("d DATETIME -> BIGINT", "CAST(floor(epoch($1)) AS BIGINT)"),
			rewritten("-> BIGINT", func(env Env, c *plan.Call) plan.Expr { return env.call(c.Name, env.call("getdate")) })).fallible(),
		scalar("to_millis", "Milliseconds since 1970 began in UTC.", as("d DATETIME -> BIGINT", "epoch_ms($1)")),
		scalar("from_unixtime", "The time so many seconds after 1970 began in UTC. In Hive mode, text gives text.",
			by("seconds BIGINT -> DATETIME", func(s *site) string {
				return s.unless("$1 NOT BETWEEN -62135596800 AND 253402300799", "make_timestamp($1 * 1000000)", diag.Overflow, "the date is outside the years 1 to 9999")
			}),
			rewritten("seconds STRING -> DATETIME", func(env Env, c *plan.Call) plan.Expr {
				instant := env.call(c.Name, env.convert(c.Args[0], types.Bigint))
				if env.Settings.Hive {
					return env.convert(instant, types.String)
				}
				return instant
			})).fallible(),
		scalar("from_utc_timestamp", "Takes a time as UTC, and gives what the clocks of a zone then show. A number is milliseconds.",
			by("t D, zone STRING -> TIMESTAMP", func(s *site) string { return "windrow_from_utc($1, " + zoneOf(s.Args[0].Type()) + ", $Z, $2)" }),
			as("t STRING, zone STRING -> TIMESTAMP", "windrow_from_utc(windrow_parse_timestamp$!($1, 'UTC'), 'UTC', $Z, $2)"),
			as("milliseconds BIGINT, zone STRING -> TIMESTAMP", "windrow_from_utc(epoch_ms($1), 'UTC', $Z, $2)")).fallible(),
	}
}

func clock(env Env, c *plan.Call) plan.Expr {
	now := env.Now.UTC()
	switch c.Result.Kind {
	case types.KindDatetime:
		now = now.Truncate(time.Millisecond)
	case types.KindDate:
		year, month, day := now.In(env.Settings.TimeZone).Date()
		now = time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	}
	return &plan.Literal{Value: now, Result: c.Result, Nightly: true}
}

func castToResult(env Env, c *plan.Call) plan.Expr { return env.convert(c.Args[0], c.Result) }

func formatted(kernel string) spelling {
	return func(s *site) string { return kernel + "($1, $2, " + zoneOf(s.Args[0].Type()) + ")" }
}

func dateAdd(s *site) string {
	u := unitOf(s.Call, 2)
	add := func(x string) string {
		return fmt.Sprintf("windrow_add_%s$!(%s, $2, %d, %s)", u.step, x, u.size, zoneOf(s.Result))
	}
	switch {
	case hasNanos(s.Result):
		return withNanos("$1", "CAST("+add("_x")+" AS $T)")
	case s.Result.Is(types.KindDate):
		return "CAST(" + add("$1") + " AS $T)"
	}
	return add("$1")
}

// floor spells the start of the unit in which a wall clock lies.
func (u unit) floor(wall string) string {
	if u.lateBy > 0 {
		return fmt.Sprintf("(date_trunc('week', %s - to_days(%d)) + to_days(%[2]d))", wall, u.lateBy)
	}
	return "date_trunc('" + u.part + "', " + wall + ")"
}

// clockFloor spells the start of the hour, or a smaller unit, in which x lies, as the engine holds
// it. It does not go by way of the wall clock, which shows an hour twice when summer time ends.
func (s *site) clockFloor(x string, t types.Type, u unit) string {
	held := x
	if hasNanos(t) {
		held = s.wallClock(x, types.TimestampNTZ)
	}
	if u.part == "hour" && s.shifts(t) { // a zone may be off by part of an hour
		return "(date_trunc('minute', " + held + ") - to_minutes(minute(" + s.wallClock(x, t) + ")))"
	}
	return u.floor(held)
}

func dateTrunc(s *site) string {
	u := unitOf(s.Call, 1)
	if u.calendar() {
		return s.fromWallClock(u.floor(s.wallClock("$1", s.Result)), s.Result)
	}
	return "CAST(" + s.clockFloor("$1", s.Result, u) + " AS $T)"
}

func dateDiff(s *site) string {
	u, t := unitOf(s.Call, 2), s.Args[0].Type()
	end, start := s.wallClock("$1", t), s.wallClock("$2", t)
	switch {
	case !u.calendar():
		return "date_diff('" + u.part + "', " + s.clockFloor("$2", t, u) + ", " + s.clockFloor("$1", t, u) + ")"
	case u.part == "week":
		end, start = u.floor(end), u.floor(start)
	}
	return "date_diff('" + u.part + "', " + start + ", " + end + ")"
}

func checkPart(env Env, c *plan.Call) plan.Expr {
	checked := unitAt(1)(env, c)
	if checked == c && unitOf(c, 1).lateBy > 0 {
		refuse(diag.Semantic, "DATEPART numbers only ISO weeks, which start on Monday")
	}
	return checked
}

func datePart(s *site) string {
	part := unitOf(s.Call, 1).part
	value := s.withWallClock("CAST(date_part('" + part + "', @) AS BIGINT)")
	switch part { // DuckDB counts the seconds in
	case "millisecond":
		return "(" + value + " % 1000)"
	case "microsecond":
		return "(" + value + " % 1000000)"
	}
	return value
}
