"""Concept ids. The model writes 0 for what has none."""

import tomllib
from pathlib import Path

from chartline.formats.timelines.coding import Codes

NO_CONCEPT = 0
STANDARD, SOURCE = "omop", "omop-source"

_IDS: dict[str, dict[str, int]] = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
FIXED = _IDS["fixed"]


def id_of(kind: str, name: str | None) -> int | None:
    """Of a language, comparator, finding, route or unit. None where the note gives none."""
    return None if name is None else _IDS[kind].get(name, NO_CONCEPT)


def concept_id(codes: Codes, system: str = STANDARD) -> int:
    ids = (code["code"] for code in codes if code["system"].lower() == system)
    return next((int(code) for code in ids if code.isdecimal() and int(code) < 2**31), NO_CONCEPT)


def domain_of(codes: Codes) -> str | None:
    return next((code.get("domain") for code in codes if code["system"].lower() == STANDARD), None)
