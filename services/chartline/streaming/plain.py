"""Frozen records to and from the dicts and lists that Avro holds, by their type annotations."""

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

Record = TypeVar("Record")
_Convert = Callable[[Any], Any]


def to_plain(record: object) -> dict[str, Any]:
    plain: dict[str, Any] = _converter(type(record), False)(record)  # type: ignore[arg-type]
    return plain


def from_plain(kind: type[Record], plain: Mapping[str, Any]) -> Record:
    record: Record = _converter(kind, True)(plain)  # type: ignore[arg-type]
    return record


def _same(value: Any) -> Any:
    return value


@cache
def _converter(kind: Any, reading: bool) -> _Convert:
    origin, arguments = get_origin(kind), [each for each in get_args(kind) if each is not NoneType]
    if isinstance(kind, type) and is_dataclass(kind):
        hints = get_type_hints(kind)
        parts = [(each.name, _converter(hints[each.name], reading)) for each in fields(kind)]
        if reading:
            return lambda plain: kind(**{name: convert(plain[name]) for name, convert in parts})
        return lambda record: {name: convert(getattr(record, name)) for name, convert in parts}
    if origin is tuple:
        item, collect = _converter(arguments[0], reading), tuple if reading else list
        return lambda items: collect(map(item, items))
    if origin is UnionType and len(arguments) == 1 and (present := _converter(arguments[0], reading)) is not _same:
        return lambda value: None if value is None else present(value)
    return dict if origin is Mapping else _same
