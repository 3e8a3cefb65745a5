"""Reads `concepts.toml`."""

import tomllib
from pathlib import Path
from typing import NamedTuple


class Measured(NamedTuple):
    problem: str
    test: str
    finding: str
    units: list[str] | None = None


_FILE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
MEASURED = [Measured(**each) for each in _FILE.pop("measured")]
CONCEPTS: dict[str, list[str]] = _FILE
