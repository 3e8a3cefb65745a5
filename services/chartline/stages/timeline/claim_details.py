"""Gives each claim the details of its event, with their dates and units, so that tables need not read the note."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from chartline.records.dates import calendar_date
from chartline.records.document import Document
from chartline.records.mentions import Detail, Event, Span, Time
from chartline.stages.ner.results import VALUE_KINDS
from chartline.stages.note_context import sentence_at
from chartline.stages.segmentation.structure import structure_of
from chartline.stages.segmentation.tables import Cell, Row, Table
from chartline.stages.timeline.claim import ClaimDetail
from chartline.stages.timeline.cues import has_cue
from chartline.values.numbers import plain, words
from chartline.values.oncology.words import part_before
from chartline.values.units import read_unit

# How far from a mention or a detail a word may stand and still speak of it.
_REACH = 40
_IN_BRACKETS = re.compile(r"[(\[]([^()\[\]]{1,20})[)\]]|, ?([^,]{1,20})$")
_AFTER_NUMBER = re.compile(r"[ \u00a0]?([^\s,;()]{2,15}|%)")
_BARE = re.compile(r"[0-9]{1,3}(?:[a-d][12]?|mi)?|[xX]|is")
_CATEGORY_LABEL = re.compile(r"\b([ycpr]{0,2}[TNM])\)?[\s:=|]*$")
_FIELD_LABEL = re.compile(r"([^\n.;:0-9]+)[:=|\t][\s|]*$")
_CLAUSE_END = re.compile(r"[,;\n]")
_EARLIER = re.compile(rf"\b(?:{words().findings.earlier.pattern})[ :]*$")


class ClaimDetails:
    def __init__(self, document: Document) -> None:
        self._document, self._text = document, document.note.text
        self._times = {time.id: time for time in document.times}
        self._by_event: dict[str, list[Detail]] = defaultdict(list)
        for detail in sorted(document.details, key=lambda detail: (detail.begin, detail.end)):
            self._by_event[detail.event].append(detail)

    def of(self, event: Event) -> tuple[ClaimDetail, ...]:
        details = self._by_event.get(event.id)
        if details:
            several = sum(detail.kind == "result" for detail in details) > 1
            return tuple(self._in_context(detail, event, several) for detail in details)
        if event.value:
            # Annotations that release 0.1.0 stored have a value and no details.
            text = " ".join(filter(None, (event.value, event.unit)))
            return (ClaimDetail(VALUE_KINDS.get(event.category, "result"), event.end, event.end, text),)
        return ()

    def cues(self, event: Event) -> tuple[str, ...]:
        if event.category == "problem" and event.polarity == "neg":
            cue = "never"
        elif event.action in ("started", "continued"):
            cue = "resumed"
        else:
            return ()
        sentence = sentence_at(self._document, event.begin)
        before = _CLAUSE_END.split(self._text[max(sentence.begin, event.begin - _REACH) : event.begin])[-1]
        after = _CLAUSE_END.split(self._text[event.end : min(sentence.end, event.end + _REACH)])[0]
        return (cue,) if has_cue(cue, before + event.text + after) else ()

    def _in_context(self, detail: Detail, event: Event, several: bool) -> ClaimDetail:
        time, unit, earlier = self._times.get(detail.time or ""), None, False
        if detail.kind in ("result", "dose", "earlier-dose") and detail.text[-1:].isdigit():
            unit = next(filter(read_unit, self._unit_candidates(detail, event)), None)
        if detail.kind == "result":
            time = self._time_of_column(detail) or time or self._time_of_row(detail, event)
            earlier = several and bool(_EARLIER.search(plain(self._text[max(0, detail.begin - _REACH) : detail.begin])))
        date = calendar_date(time.value) if time else None
        relative = bool(time and date and time.anchor == "note")
        text = " ".join((self._label_of(detail) + detail.text).split())
        return ClaimDetail(detail.kind, detail.begin, detail.end, text, date, relative, unit, earlier)

    def _label_of(self, detail: Detail) -> str:
        """The words before it that complete it: "pT: 1c", "Nodes examined: 14", "five of six cycles"."""
        before = self._text[max(0, detail.begin - 2 * _REACH) : detail.begin]
        if detail.kind in ("cycles", "nodes") and (part := part_before(before, detail.text)):
            return part
        if detail.kind not in ("tnm", "nodes") or not _BARE.fullmatch(detail.text):
            return ""
        label = (_CATEGORY_LABEL if detail.kind == "tnm" else _FIELD_LABEL).search(before)
        return f"{label[1]} " if label else ""

    def _unit_candidates(self, detail: Detail, event: Event) -> Iterator[str]:
        """What follows the number, a cell of its row, and brackets after the test's name or in the column's head."""
        following = _AFTER_NUMBER.match(self._text, detail.end)
        # "1.8 in May" is not in inches.
        if following and read_unit(following[1]) != "[in_i]":
            yield following[1].rstrip(".")
        named = self._text[event.begin : min(detail.begin, event.end + _REACH)].partition("\n")[0]
        heads = [named]
        if place := self._cell_of(detail):
            table, row, column = place
            # An "L" on its own is a flag, not a litre.
            yield from (text for cell in row.cells if len(text := self._words(cell)) > 1 or text == "%")
            heads += (self._words(head) for head in (row.cells[0], table.head and table.head.cell(column)) if head)
        yield from (found[1] or found[2] for head in heads for found in _IN_BRACKETS.finditer(head))

    def _time_of_column(self, detail: Detail) -> Time | None:
        place = self._cell_of(detail)
        head = place[0].head.cell(place[2]) if place and place[0].head else None
        return next(self._dates_in(head), None) if head else None

    def _time_of_row(self, detail: Detail, event: Event) -> Time | None:
        """The one date in the detail's row of a table, where its test is named in the head or is left undated."""
        place = self._cell_of(detail)
        if place is None or (event.begin >= place[1].begin and event.date_basis == "stated"):
            return None
        dates = list(self._dates_in(place[1]))
        return dates[0] if len(dates) == 1 else None

    def _dates_in(self, span: Span | Row) -> Iterator[Time]:
        return (t for t in self._document.times if span.begin <= t.begin < span.end and calendar_date(t.value))

    def _cell_of(self, detail: Detail) -> tuple[Table, Row, int] | None:
        index = bisect_right(self._rows, detail.begin, key=lambda placed: placed[1].begin) - 1
        if index < 0:
            return None
        table, row = self._rows[index]
        return next(((table, row, c.column) for c in row.cells if c.begin <= detail.begin < c.end), None)

    @cached_property
    def _rows(self) -> list[tuple[Table, Row]]:
        return [(table, row) for table in structure_of(self._document).tables for row in table.rows]

    def _words(self, span: Span | Cell) -> str:
        return self._text[span.begin : span.end]
