"""Finds headings, and names the kind of section that each one opens."""

import re
from collections.abc import Iterator
from functools import lru_cache

from chartline.records.folding import fold
from chartline.records.mentions import Section
from chartline.stages.segmentation.patterns import HEADINGS, LIST_SECTIONS, NESTING_SECTIONS

OTHER = "other"
SECTION_NAMES = (None, OTHER, *HEADINGS)

_KNOWN = {name: re.compile(re.sub(r"\n\s*", "", pattern)) for name, pattern in HEADINGS.items()}
_TITLE = r"(?P<title>[^\W\d_](?:[^\W\d_]|[ '’/&-]){0,60}+)"
# Some exports turn line breaks into commas or spaces, so a heading may also follow punctuation.
_CANDIDATE = re.compile(
    rf"(?:(?P<line>(?:^|(?<=\r))[ \t#*=]{{0,12}}+)|(?<=[.,] )|(?<=\.  )|(?<=,)){_TITLE}"
    r"(?P<colon>[\u00a0\u202f*]{0,3}:)?(?P<alone>[ \t#*=]{0,40}+(?=[\r\n]|\Z))?",
    re.MULTILINE,
)
_BLANK_LINE_AFTER_ITEM = re.compile(r"[^\s:=_-][ \t]*+\r?\n[ \t]*+\r?\n(?![ \t]*+(?:[-•*]|[0-9]+[.)]))")


def find_sections(text: str) -> tuple[Section, ...]:
    headings = list(_headings(text))
    sections = []
    for (begin, body, name), end in zip(headings, [*(h[0] for h in headings[1:]), len(text)], strict=False):
        blank = _BLANK_LINE_AFTER_ITEM.search(text, body, end) if name in LIST_SECTIONS else None
        sections.append(Section(begin, blank.start() + 1 if blank else end, name))
    return tuple(sections)


def _headings(text: str) -> Iterator[tuple[int, int, str]]:
    current = None
    for match in _CANDIDATE.finditer(text):
        opens_line, colon, alone = (match.group(part) is not None for part in ("line", "colon", "alone"))
        if not colon and not (opens_line and alone):
            continue
        title = match.group("title").strip()
        if not opens_line and not (title[0].isupper() and len(title) > 2):
            continue
        name = _kind(title) if colon or (title[0].isupper() and 1 < len(title) < 40) else None
        if name is None and colon and title.isupper() and len(title) > 4 and current not in (None, *NESTING_SECTIONS):
            name = OTHER
        if name is not None:
            current = name
            yield match.start() if opens_line else match.start("title"), match.end(), name


@lru_cache(maxsize=4096)
def _kind(title: str) -> str | None:
    folded = " ".join(fold(title).split())
    return next((name for name, pattern in _KNOWN.items() if pattern.fullmatch(folded)), None)
