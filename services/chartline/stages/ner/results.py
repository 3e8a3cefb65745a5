"""Splits the text of a result or dose into its value and its unit."""

import re

_NUMBER = r"[0-9]+(?:[ \u00a0\u202f][0-9]{3}(?![0-9]))*(?:[.,][0-9]+)*"
_QUANTITY = re.compile(rf"([<>≤≥~+-]?\s?{_NUMBER}(?:\s?[-/]\s?{_NUMBER})*)\s*([^\W\d_].*|[%°/].*)?", re.DOTALL)


def split_result(text: str) -> tuple[str, str | None]:
    """`7.2 g/dL` gives `7.2` and `g/dL`; `negative` and `IIA` have no unit."""
    match = _QUANTITY.fullmatch(text)
    if match is None:
        return " ".join(text.split()), None
    return match.group(1), " ".join(match.group(2).split()) if match.group(2) else None
