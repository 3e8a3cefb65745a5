"""Reads a language's TOML file into a part: a frozen dataclass with a field for each key of the file.

A field's type says how its value is read. `Annotated[T, function]` passes it through the function, a dataclass is a
table of its own, `dict[str, T]` is a table with any keys, and any other value is kept as TOML gives it.
"""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args, get_origin, get_type_hints

from chartline.records.errors import InputError

Part = TypeVar("Part")


def unwrapped(pattern: str) -> str:
    """A pattern that is written over several lines, as one line."""
    return re.sub(r"(?:^|\n)\s*", "", pattern)


# Words with spaces or line breaks between them.
Words = Annotated[frozenset[str], lambda text: frozenset(text.split())]
# A regular expression, which may go on over several lines.
Pattern = Annotated[re.Pattern[str], lambda text: re.compile(unwrapped(text))]
# A regular expression in which spaces mean nothing, so that `\s` stands for one.
VerbosePattern = Annotated[re.Pattern[str], lambda text: re.compile(text, re.VERBOSE)]


def read_part(kind: type[Part], path: Path) -> Part:
    """Raises InputError, naming the file and the key, if one is missing, unknown or badly written."""
    try:
        part: Part = _read(kind, tomllib.loads(path.read_text(encoding="utf-8-sig")), "")
    except (OSError, ValueError) as error:
        raise InputError(f"languages/{path.parent.name}/{path.name}: {error}") from None
    return part


def joined(parts: Sequence[Part]) -> Part:
    """One part with the words and patterns of the same part of several languages."""
    part: Part = _joined(parts)
    return part


def _joined(values: Sequence[Any]) -> Any:
    first = values[0]
    if isinstance(first, frozenset):
        return first.union(*values)
    if isinstance(first, re.Pattern):
        return re.compile("|".join(value.pattern for value in values), first.flags)
    if isinstance(first, dict):
        keys = dict.fromkeys(key for value in values for key in value)
        return {key: _joined([value[key] for value in values if key in value]) for key in keys}
    if is_dataclass(first) and not isinstance(first, type):
        return replace(first, **{f.name: _joined([getattr(value, f.name) for value in values]) for f in fields(first)})
    return first


def _read(kind: Any, value: Any, key: str) -> Any:
    if get_origin(kind) is Annotated:
        try:
            return kind.__metadata__[0](value)
        except re.error as error:
            raise ValueError(f"{key.rstrip('.')} is not a regular expression: {error.msg}") from None
    if get_origin(kind) is dict:
        return {name: _read(get_args(kind)[1], item, f"{key}{name}.") for name, item in value.items()}
    if isinstance(kind, type) and is_dataclass(kind):
        kinds = get_type_hints(kind, include_extras=True)
        if missing := sorted(kinds.keys() - value.keys()):
            raise ValueError(f"it lacks {', '.join(key + name for name in missing)}")
        if unknown := sorted(value.keys() - kinds.keys()):
            raise ValueError(f"nothing reads {', '.join(key + name for name in unknown)}")
        return kind(**{name: _read(field, value[name], f"{key}{name}.") for name, field in kinds.items()})
    return value
