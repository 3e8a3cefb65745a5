"""Gives each claim the details of its event, with their dates and units, so that tables need not read the note."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from chartline.records.dates import calendar_date
from chartline.records.document import Document
from chartline.records.mentions import Detail, Event, Time
from chartline.stages.ner.results import VALUE_KINDS
from chartline.stages.note_context import sentence_at
from chartline.stages.segmentation.structure import structure_of
from chartline.stages.table_cells import unit_of_row
from chartline.stages.timeline.claim import ClaimDetail
from chartline.stages.timeline.cues import has_cue
from chartline.values.numbers import plain, words
from chartline.values.oncology.words import part_before
from chartline.values.units import read_unit

# How far from a mention or a detail a word may stand and still speak of it.
_REACH = 40
# Room for " (" or " on ", and for " starting on ".
_BESIDE_RESULT, _BESIDE_DOSE = 4, 16
_IN_BRACKETS = re.compile(r"[(\[]([^()\[\]]{1,20})[)\]]|, ?([^,]{1,20})$")
_AFTER_NUMBER = re.compile(r"[ \u00a0]?([^\s,;()]{2,15}|%)")
_BARE = re.compile(r"[0-9]{1,3}(?:[a-d][12]?|mi)?|[xX]|is")
_CATEGORY_LABEL = re.compile(r"\b([ycpr]{0,2}[TNM])\)?[\s:=|]*$")
_FIELD_LABEL = re.compile(r"([^\n.;:0-9]+)[:=|\t][\s|]*$")
_CLAUSE_END = re.compile(r"[,;\n]")
_EARLIER = re.compile(rf"\b(?:{words().findings.earlier.pattern})[ :]*$")
# A span may leave its comparator out. "Up to 2.2" is no comparator, and nor is the "over" of "140 over 90".
_STRICT = "|".join(words().numbers.comparators[sign].pattern for sign in "<>")
_COMPARATOR = re.compile(rf"(?<![-=])([<>]=?)$|(?<![0-9] )\b({_STRICT})$")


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
            return tuple(self._in_context(detail, event, details) for detail in details)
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

    def _in_context(self, detail: Detail, event: Event, siblings: Sequence[Detail]) -> ClaimDetail:
        text, unit, earlier = " ".join((self._label_of(detail) + detail.text).split()), None, False
        time = self._times.get(detail.time or "")
        if detail.kind in ("result", "dose", "earlier-dose") and text[-1:].isdigit():
            unit = next(filter(read_unit, self._unit_candidates(detail, event)), None)
        alike = [other for other in siblings if other.kind == detail.kind]
        if detail.kind in ("result", "dose") and len(alike) > 1:
            time = time or self._time_after(detail, alike, siblings)
        if detail.kind == "result":
            before = self._text[max(0, detail.begin - _REACH) : detail.begin]
            earlier = len(alike) > 1 and bool(_EARLIER.search(plain(before)))
            if text[:1].isdigit() and (comparator := _COMPARATOR.search(plain(before))):
                text = f"{comparator[1] or comparator[2]} {text}"
        date = calendar_date(time.value) if time else None
        relative = bool(time and date and time.anchor == "note")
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

    def _time_after(self, detail: Detail, alike: Sequence[Detail], siblings: Sequence[Detail]) -> Time | None:
        """In a series, the date that directly follows a value or a step's last detail, unless another has it."""
        following = next((other.begin for other in alike if other.begin > detail.begin), len(self._text))
        limit = min(following, sentence_at(self._document, detail.begin).end)
        end = max(other.end for other in siblings if other is detail or detail.begin <= other.begin < limit)
        reach = _BESIDE_RESULT if detail.kind == "result" else _BESIDE_DOSE
        near = (t for t in self._document.times if end <= t.begin <= min(end + reach, limit - 1))
        time = next((t for t in near if t.time_class == "date" and calendar_date(t.value)), None)
        if time is None or _CLAUSE_END.search(self._text, end, time.begin):
            return None
        ends = {relation.target for relation in self._document.relations if relation.type == "ends-on"}
        return None if time.id in ends or any(other.time == time.id for other in alike) else time

    def _unit_candidates(self, detail: Detail, event: Event) -> Iterator[str]:
        """What follows the number, its row's unit, and brackets after the test's name or in the cell's heads."""
        following = _AFTER_NUMBER.match(self._text, detail.end)
        # "1.8 in May" is not in inches.
        if following and read_unit(following[1]) != "[in_i]":
            yield following[1].rstrip(".")
        heads = [self._text[event.begin : min(detail.begin, event.end + _REACH)].partition("\n")[0]]
        if cell := structure_of(self._document).cell_heads(detail.begin):
            yield unit_of_row(self._document, detail.begin) or ""
            heads += (self._text[head.begin : head.end] for head in (cell.row, cell.column) if head)
        yield from (found[1] or found[2] for head in heads for found in _IN_BRACKETS.finditer(head))
