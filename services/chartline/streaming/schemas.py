"""The Avro schemas, of this release and of every earlier one."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from fastavro.schema import fingerprint, parse_schema, to_parsing_canonical_form

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel holds the folder inside the package; a checkout has it at the top.
FOLDER = _PACKAGE / "schemas" if (_PACKAGE / "schemas").is_dir() else _PACKAGE.parents[1] / "schemas"
# Each after those that it refers to.
FILES = ("note.avsc", "patient_change.avsc", "document.avsc", "timeline_changed.avsc", "dead_letter.avsc")


@dataclass(frozen=True, slots=True)
class Schema:
    name: str
    parsed: Any
    canonical: bytes
    fingerprint: bytes


def schema_from(definition: Any, named: dict[str, Any] | None = None) -> Schema:
    """`named` holds the definitions that it may refer to by their full names, and gains this one."""
    named = {} if named is None else named
    parsed = parse_schema(_inlined(definition, dict(named)))
    canonical = to_parsing_canonical_form(parsed)
    name = parsed.get("name", "") if isinstance(parsed, dict) else ""
    named |= {f"{name.rpartition('.')[0]}.{inner['name']}": inner for inner in _records_in(definition)}
    named[name] = definition
    return Schema(name, parsed, canonical.encode(), bytes.fromhex(fingerprint(canonical, "CRC-64-AVRO")))


def _records_in(node: Any) -> Iterator[Any]:
    """The records that a definition's fields define."""
    for field in node.get("fields", ()) if isinstance(node, dict) else ():
        branches = field["type"] if isinstance(field["type"], list) else [field["type"]]
        yield from (branch for branch in branches if isinstance(branch, dict) and "fields" in branch)


def _inlined(node: Any, unused: dict[str, Any]) -> Any:
    """Avro wants each name defined where it is first used, and only there."""
    if isinstance(node, str):
        return _inlined(unused.pop(node), unused) if node in unused else node
    if isinstance(node, list):
        return [_inlined(each, unused) for each in node]
    return node | {key: _inlined(node[key], unused) for key in ("type", "fields", "items", "values") if key in node}


@lru_cache(maxsize=64)
def schema_from_text(text: bytes) -> Schema:
    return schema_from(json.loads(text))


def current(name: str) -> Schema:
    """This release's schema of a record, such as `Note`."""
    return _schemas_in(FOLDER)[f"chartline.{name}"]


@cache
def by_fingerprint() -> dict[bytes, Schema]:
    folders = [*sorted((FOLDER / "released").iterdir()), FOLDER]
    return {schema.fingerprint: schema for folder in folders for schema in _schemas_in(folder).values()}


@cache
def _schemas_in(folder: Path) -> dict[str, Schema]:
    named: dict[str, Any] = {}
    paths = [folder / name for name in FILES if (folder / name).exists()]
    return {schema.name: schema for schema in (schema_from(json.loads(path.read_bytes()), named) for path in paths)}
