"""Finds lists, each with the words that lead into it."""

from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter

from chartline.records.mentions import Span
from chartline.stages.segmentation.lines import Line

_LONGEST_BARE_ITEM = 110
_LONGEST_TITLE = 60


@dataclass(frozen=True, slots=True)
class ItemList:
    """An item covers the lists nested in it, which are lists of their own."""

    lead_in: Span | None
    items: tuple[Span, ...]


def find_lists(
    lines: Sequence[Line], sentences: Sequence[Span], heading_starts: Collection[int]
) -> tuple[ItemList, ...]:
    """`heading_starts` are the offsets at which sections begin: no list goes on past one."""
    lines = _unwrapped(lines, sentences)
    opens_section = [line.begin - line.indent in heading_starts or line.begin in heading_starts for line in lines]
    lists, taken = [], set[int]()
    for index, line in enumerate(lines):
        if index in taken:
            continue
        before = lines[index - 1] if index else None
        if line.bullet:
            items = list(_bulleted_items(lines, index, opens_section))
        elif before and _leads_in(before, opens_section[index - 1]):
            items = list(_bare_items(lines, index, opens_section))
        else:
            continue
        taken.update(first for first, _ in items)
        if items:
            lead_in = _last_sentence(before, sentences) if before and _may_lead_bullets(before, line) else None
            lists.append(ItemList(lead_in, tuple(Span(lines[first].begin, lines[last].end) for first, last in items)))
    return tuple(lists)


def _unwrapped(lines: Sequence[Line], sentences: Sequence[Span]) -> list[Line]:
    """Joins each line that goes on with a sentence to the one before it."""
    starts = [sentence.begin for sentence in sentences]
    groups: list[list[Line]] = []
    for line in lines:
        at = bisect_right(starts, line.begin) - 1
        if groups and at >= 0 and starts[at] < groups[-1][-1].end and line.begin < sentences[at].end:
            groups[-1].append(line)
        else:
            groups.append([line])
    return [
        Line(g[0].begin, g[-1].end, " ".join(line.text for line in g), g[0].indent, g[0].after_blank, g[0].bullet)
        for g in groups
    ]


def _leads_in(line: Line, opens_section: bool) -> bool:
    title = opens_section and ":" not in line.text and len(line.text) <= _LONGEST_TITLE
    return title or line.text.endswith(":")


def _may_lead_bullets(before: Line, first: Line) -> bool:
    return before.text.endswith(":") or not first.after_blank or not before.text.endswith(".")


def _last_sentence(line: Line, sentences: Sequence[Span]) -> Span:
    sentence = sentences[bisect_right(sentences, line.end - 1, key=attrgetter("begin")) - 1]
    return Span(max(line.begin, sentence.begin), line.end)


def _style(line: Line) -> str:
    """The kind of bullet: all numbers are one kind, and all letters another."""
    mark = line.text.lstrip("(")[0]
    if mark.isdigit():
        return "1"
    return "a" if mark.isalpha() else mark


def _bulleted_items(lines: Sequence[Line], first: int, opens_section: Sequence[bool]) -> Iterator[tuple[int, int]]:
    """The first and last line of each item."""
    model, item, last = lines[first], first, first
    for index in range(first + 1, len(lines)):
        line = lines[index]
        deeper = line.indent > model.indent + 1
        under_number = line.bullet and _style(model) == "1" and line.indent >= model.indent
        if line.bullet and _style(line) == _style(model) and abs(line.indent - model.indent) <= 1:
            yield item, last
            item = index
        elif (opens_section[index] and not line.bullet) or not (deeper or under_number):
            break
        last = index
    yield item, last


def _bare_items(lines: Sequence[Line], first: int, opens_section: Sequence[bool]) -> Iterator[tuple[int, int]]:
    """Short lines with no bullet. A blank line ends them, unless one stands before every item."""
    spaced = lines[first].after_blank and first + 1 < len(lines) and lines[first + 1].after_blank
    for index in range(first, len(lines)):
        line = lines[index]
        if opens_section[index] or line.bullet or line.text.endswith(":") or len(line.text) > _LONGEST_BARE_ITEM:
            return
        if index > first and line.after_blank and not spaced:
            return
        yield index, index
