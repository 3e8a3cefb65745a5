"""Finds headings, and names the kind of section that each one opens."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from chartline.languages import Language
from chartline.records.folding import fold
from chartline.records.mentions import Section, Span
from chartline.stages.segmentation.lines import BULLET, LINE, trimmed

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

# A heading that is an item of a list opens a section only if it is one of these.
_ITEM_SECTIONS = ("past-history", "family-history", "social-history", "allergies")
# In a note with a blank line between all lines, these go on until a sentence of more words than this.
_MOST_WORDS_IN_ITEM = {"past-history": 14, "medications": 14, "social-history": 60}
_LONGEST_BARE_HEADING = 40

_TITLE = r"(?P<title>[^\W\d_](?:[^\W\d_]|[ '’/&-]){0,60}+)"
# Some exports turn line breaks into commas or spaces, so a heading may also follow punctuation.
_CANDIDATE = re.compile(
    rf"(?:(?P<line>(?:^|(?<=\r))[ \t#*=]{{0,12}}+(?P<bullet>[-•][ \t]{{0,4}}+)?)|(?<=[.,] )|(?<=\.  )|(?<=,)){_TITLE}"
    r"(?P<colon>[\u00a0\u202f*]{0,3}:)?(?P<alone>[ \t#*=]{0,40}+(?=[\r\n]|\Z))?",
    re.MULTILINE,
)
_COLON = re.compile(r"[ \u00a0\u202f*]{0,3}:")
_BLANK_LINE = re.compile(r"[ \t]*+\r?\n[ \t]*+\r?\n")
_BLANK_LINE_AFTER_ITEM = re.compile(r"[^\s:=_-][ \t]*+\r?\n[ \t]*+\r?\n\s*+(?![-•*]|[0-9]+[.)])(?=([^\r\n]*))")


class _Heading(NamedTuple):
    # Where its section begins, and where the section's own text does.
    begin: int
    body: int
    name: str
    bulleted: bool = False


def find_sections(text: str, language: Language) -> tuple[tuple[Section, ...], tuple[Span, ...]]:
    """The sections, and the heading of each."""
    headings = list(_headings(text, language))
    ends = [*(heading.begin for heading in headings[1:]), len(text)]
    sections = tuple(Section(h.begin, _end(text, h, end), h.name) for h, end in zip(headings, ends, strict=False))
    return sections, tuple(trimmed(text, heading.begin, heading.body) for heading in headings)


def _end(text: str, heading: _Heading, next_heading: int) -> int:
    if heading.bulleted:
        return _end_of_item(text, heading, next_heading)
    if heading.name not in LIST_SECTIONS:
        return next_heading
    most_words = _MOST_WORDS_IN_ITEM.get(heading.name) if _BLANK_LINE.match(text, heading.body) else None
    for blank in _BLANK_LINE_AFTER_ITEM.finditer(text, heading.body, next_heading):
        following = blank.group(1).rstrip()
        if most_words is None or not following or (following.endswith(".") and len(following.split()) > most_words):
            return blank.start() + 1
    return next_heading


def _end_of_item(text: str, heading: _Heading, next_heading: int) -> int:
    """A heading that is an item covers its own line, and the lines under it that are indented or marked otherwise."""
    own, *others = (line for line in LINE.finditer(text, heading.begin, next_heading) if line.group(1).strip())
    margin = len(own.group(1)) - len(own.group(1).lstrip())
    end = own.end(1)
    for line in others:
        bare = line.group(1).lstrip()
        other_bullet = BULLET.match(bare) and bare[0] != own.group(1)[margin]
        if len(line.group(1)) - len(bare) <= margin and not other_bullet:
            break
        end = line.end(1)
    return end


def _headings(text: str, language: Language) -> Iterator[_Heading]:
    current, reached = None, 0
    for match in _CANDIDATE.finditer(text):
        if match.start() < reached:
            continue
        if heading := _set_phrase(text, match, language) or _title(match, language, current):
            current, reached = heading.name, heading.body
            yield heading


def _set_phrase(text: str, match: re.Match[str], language: Language) -> _Heading | None:
    """A heading so well known that it needs neither a colon nor a line of its own."""
    begin = match.start("title")
    if match.group("line") is None or match.group("bullet") or match.group("colon") or not text[begin].isupper():
        return None
    opening = text[begin : begin + 80]
    phrase = language.segmentation.set_headings.match(fold(opening))
    if not phrase:
        return None
    colon = _COLON.match(opening, phrase.end())
    rest = opening[phrase.end() :]
    following = rest.lstrip(" \t\u00a0")[:1]
    runs_in = rest[:1].isspace() and (following.isupper() or following.isdigit() or following == "-")
    if not (colon or following in ("", "\r", "\n") or (runs_in and not opening[: phrase.end()].isupper())):
        return None
    name = _kind(phrase.group().replace(",", ""), language)
    return _Heading(match.start(), begin + (colon or phrase).end(), name) if name else None


def _title(match: re.Match[str], language: Language, current: str | None) -> _Heading | None:
    opens_line, bullet, colon, alone = (match.group(part) is not None for part in ("line", "bullet", "colon", "alone"))
    if not colon and not (opens_line and alone):
        return None
    title = match.group("title").strip()
    if not opens_line and not (title[0].isupper() and len(title) > 2):
        return None
    name = _kind(title, language) if colon or (title[0].isupper() and 1 < len(title) < _LONGEST_BARE_HEADING) else None
    if bullet:
        opens = name in _ITEM_SECTIONS and current not in NESTING_SECTIONS and (colon or len(title.split()) < 3)
        return _Heading(match.start(), match.end(), name, bulleted=True) if name and opens else None
    if name is None and colon and title.isupper() and len(title) > 4 and current not in (None, *NESTING_SECTIONS):
        name = OTHER
    return _Heading(match.start() if opens_line else match.start("title"), match.end(), name) if name else None


@lru_cache(maxsize=4096)
def _kind(title: str, language: Language) -> str | None:
    folded = " ".join(fold(title).split())
    words = language.segmentation
    if words.other_headings.fullmatch(folded):
        return OTHER
    return next((kind for kind in SECTION_KINDS if words.headings[kind].fullmatch(folded)), None)
