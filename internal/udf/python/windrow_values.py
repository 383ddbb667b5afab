"""Converts between the values that functions see and those that marshal carries.

A type arrives as (kind, scale, ((name, type), ...)).
"""

from __future__ import annotations

import operator

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Type = tuple[str, int, tuple[tuple[str, Any], ...]]
    Convert = Callable[[Any], Any]

INTEGERS = ("TINYINT", "SMALLINT", "INT", "BIGINT")
TIMES = ("DATETIME", "TIMESTAMP", "TIMESTAMP_NTZ")
# Marshal carries results of these kinds as they are.
PLAIN = (*INTEGERS, "BOOLEAN", "FLOAT", "DOUBLE", "STRING", "BINARY")
EPOCH_ORDINAL = 719163


def nullable(convert: Convert) -> Convert:
    return lambda value: None if value is None else convert(value)


def same(value: Any) -> Any:
    return value


def reader(of: Type, named: bool = True) -> Convert | None:
    """Returns what makes an argument of a marshalled value, or None if it is one already."""
    kind, _, fields = of
    if kind == "DECIMAL":
        from decimal import Decimal

        return nullable(Decimal)
    if kind == "DATE":
        from datetime import date

        return nullable(lambda days: date.fromordinal(days + EPOCH_ORDINAL))
    if kind in TIMES:
        from datetime import datetime, timedelta

        epoch = datetime(1970, 1, 1)  # noqa: DTZ001 - functions see wall clocks
        return nullable(lambda micros: epoch + timedelta(0, 0, micros))

    members = [reader(field) or same for _, field in fields]
    plain = all(member is same for member in members)
    if kind == "STRUCT" and named:
        from collections import namedtuple

        names = [name for name, _ in fields]
        make = namedtuple("Struct", names, rename=True)._make  # type: ignore[attr-defined]
        return nullable(make if plain else lambda row: make(apply(members, row)))
    if plain:
        return None
    if kind == "STRUCT":
        return lambda row: apply(members, row)
    return collection(kind, members)


def apply(members: list[Convert], row: Any) -> tuple[Any, ...]:
    return tuple([convert(value) for convert, value in zip(members, row)])


def collection(kind: str, members: list[Convert]) -> Convert:
    key, element = members[0], members[-1]
    if kind == "MAP":
        return nullable(lambda m: {key(k): element(v) for k, v in m.items()})
    return nullable(lambda values: list(map(element, values)))


def writer(of: Type) -> Convert:
    """Returns what checks a result and copies it in a form that marshal carries."""
    kind = of[0]
    convert = unchecked_writer(of)

    def write(value: Any) -> Any:
        try:
            return None if value is None else convert(value)
        except (TypeError, AttributeError, ArithmeticError, KeyError, UnicodeError):
            raise ValueError(f"the result {value!r:.200} is no {kind}") from None

    return write


def unchecked_writer(of: Type) -> Convert:
    kind, scale, fields = of
    if kind in INTEGERS:
        return lambda value: int(operator.index(value))
    if kind in ("FLOAT", "DOUBLE"):
        return lambda value: value.__float__()
    if kind == "BOOLEAN":
        return {False: False, True: True}.__getitem__
    if kind == "STRING":
        return lambda v: v.decode() if isinstance(v, bytes) else str.__str__(v)
    if kind == "BINARY":
        return lambda v: v.encode() if isinstance(v, str) else bytes(memoryview(v))
    if kind == "DECIMAL":
        return decimal_writer(scale)
    if kind == "DATE":
        return lambda value: value.toordinal() - EPOCH_ORDINAL
    if kind in TIMES:
        return time_writer(instant=kind != "TIMESTAMP_NTZ")

    members = [writer(field) for _, field in fields]
    if kind == "STRUCT":
        return struct_writer([name for name, _ in fields], members)
    return collection(kind, members) if kind == "MAP" else array_writer(members[0])


def array_writer(element: Convert) -> Convert:
    def write(values: Any) -> list[Any]:
        if isinstance(values, (str, bytes, dict)):
            raise TypeError
        return list(map(element, values))

    return write


def struct_writer(names: list[str], members: list[Convert]) -> Convert:
    def write(row: Any) -> tuple[Any, ...]:
        if isinstance(row, dict):
            row = [row[name] for name in names]
        if not isinstance(row, (tuple, list)) or len(row) != len(members):
            raise TypeError
        return apply(members, row)

    return write


def decimal_writer(scale: int) -> Convert:
    from decimal import ROUND_HALF_UP, Context, Decimal

    exact = Context(prec=1000, rounding=ROUND_HALF_UP)

    def write(value: Any) -> int:
        number = Decimal(str(value) if isinstance(value, float) else value)
        return int(exact.to_integral_value(exact.scaleb(number, scale)))

    return write


def time_writer(instant: bool) -> Convert:
    """A wall clock goes as microseconds, and an instant as a tuple of them."""
    from datetime import datetime, timedelta

    epoch, tick = datetime(1970, 1, 1), timedelta(0, 0, 1)  # noqa: DTZ001

    def write(value: Any) -> Any:
        micros = (value.replace(tzinfo=None) - epoch) // tick
        offset = value.utcoffset()
        return (micros - offset // tick,) if instant and offset is not None else micros

    return write
