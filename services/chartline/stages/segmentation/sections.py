"""Finds headings, and names the kind of section that each one opens."""

import re
from collections.abc import Iterator
from functools import lru_cache

from chartline.languages import Language
from chartline.records.folding import fold
from chartline.records.mentions import Section

OTHER = "other"
# Each language gives the headings of each kind. The order is part of the model's input: add new kinds at the end.
SECTION_KINDS = (
    "reason",
    "present-illness",
    "past-history",
    "family-history",
    "social-history",
    "medications",
    "allergies",
    "review-of-systems",
    "examination",
    "results",
    "findings",
    "procedure",
    "course",
    "assessment",
    "plan",
    "discharge-medications",
    "comparison",
)
SECTION_NAMES = (None, OTHER, *SECTION_KINDS)
# These hold headings of their own (body systems, problems), which do not end them.
NESTING_SECTIONS = (
    "review-of-systems",
    "examination",
    "results",
    "findings",
    "procedure",
    "course",
    "assessment",
    "plan",
)
# These are lists, so a blank line after their items ends them.
LIST_SECTIONS = ("past-history", "family-history", "social-history", "medications", "allergies", "comparison")

_TITLE = r"(?P<title>[^\W\d_](?:[^\W\d_]|[ '’/&-]){0,60}+)"
# Some exports turn line breaks into commas or spaces, so a heading may also follow punctuation.
_CANDIDATE = re.compile(
    rf"(?:(?P<line>(?:^|(?<=\r))[ \t#*=]{{0,12}}+)|(?<=[.,] )|(?<=\.  )|(?<=,)){_TITLE}"
    r"(?P<colon>[\u00a0\u202f*]{0,3}:)?(?P<alone>[ \t#*=]{0,40}+(?=[\r\n]|\Z))?",
    re.MULTILINE,
)
_BLANK_LINE_AFTER_ITEM = re.compile(r"[^\s:=_-][ \t]*+\r?\n[ \t]*+\r?\n(?![ \t]*+(?:[-•*]|[0-9]+[.)]))")


def find_sections(text: str, language: Language) -> tuple[Section, ...]:
    headings = list(_headings(text, language))
    sections = []
    for (begin, body, name), end in zip(headings, [*(h[0] for h in headings[1:]), len(text)], strict=False):
        blank = _BLANK_LINE_AFTER_ITEM.search(text, body, end) if name in LIST_SECTIONS else None
        sections.append(Section(begin, blank.start() + 1 if blank else end, name))
    return tuple(sections)


def _headings(text: str, language: Language) -> Iterator[tuple[int, int, str]]:
    current = None
    for match in _CANDIDATE.finditer(text):
        opens_line, colon, alone = (match.group(part) is not None for part in ("line", "colon", "alone"))
        if not colon and not (opens_line and alone):
            continue
        title = match.group("title").strip()
        if not opens_line and not (title[0].isupper() and len(title) > 2):
            continue
        name = _kind(title, language) if colon or (title[0].isupper() and 1 < len(title) < 40) else None
        if name is None and colon and title.isupper() and len(title) > 4 and current not in (None, *NESTING_SECTIONS):
            name = OTHER
        if name is not None:
            current = name
            yield match.start() if opens_line else match.start("title"), match.end(), name


@lru_cache(maxsize=4096)
def _kind(title: str, language: Language) -> str | None:
    folded = " ".join(fold(title).split())
    headings = language.segmentation.headings
    return next((kind for kind in SECTION_KINDS if headings[kind].fullmatch(folded)), None)
