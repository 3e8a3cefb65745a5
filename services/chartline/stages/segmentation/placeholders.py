"""Finds what de-identification left in place of names, places and numbers."""

import re

from chartline.records.mentions import Span

# MIMIC-III shifts a date and keeps it between the brackets, so one with a year is no placeholder.
_BRACKETED = re.compile(r"[\[<]([^\W\d_][\w -]{1,30})[\]>]")
_PLACEHOLDER = re.compile(
    r"\[\*\*(?![0-9]{4}(?:-[0-9]{1,2}){0,2}\*\*\]|[0-9]{1,2}-?/[0-9]{4}\*\*\])[^\[\]\r\n]{0,80}?\*\*\]"
    r"|(?<![^\W_])_{3,}+(?![^\W_])|\*{3}(?<!\*{4})(?<!\S\*{3})(?=[\s.,;]|$)|\bX{4,}+\b"
    r"|\{\{[^{}\r\n]{1,40}\}\}|<[A-Z]{2,}(?:_[A-Z0-9]+)+>"
)


def find_placeholders(text: str, labels: re.Pattern[str]) -> tuple[Span, ...]:
    """`labels` matches what may stand between brackets, as in [NAME] or <DATE>."""
    found = [match.span() for match in _PLACEHOLDER.finditer(text)]
    found += [match.span() for match in _BRACKETED.finditer(text) if labels.fullmatch(match.group(1).lower())]
    spans: list[Span] = []
    for begin, end in sorted(found):
        if not spans or spans[-1].end <= begin:
            spans.append(Span(begin, end))
    return tuple(spans)
