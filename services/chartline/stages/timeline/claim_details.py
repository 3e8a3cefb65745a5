"""Gives each claim the details of its event, with their dates, so that the tables need not read the note again."""

from collections import defaultdict

from chartline.records.dates import calendar_date
from chartline.records.document import Document
from chartline.records.mentions import Detail, Event
from chartline.stages.ner.results import VALUE_KINDS
from chartline.stages.timeline.claim import ClaimDetail


class ClaimDetails:
    def __init__(self, document: Document) -> None:
        self._times = {time.id: time for time in document.times}
        self._by_event: dict[str, list[Detail]] = defaultdict(list)
        for detail in sorted(document.details, key=lambda detail: (detail.begin, detail.end)):
            self._by_event[detail.event].append(detail)

    def of(self, event: Event) -> tuple[ClaimDetail, ...]:
        details = self._by_event.get(event.id)
        if details:
            return tuple(map(self._dated, details))
        if event.value:
            # Annotations that release 0.1.0 stored have a value and no details.
            text = " ".join(filter(None, (event.value, event.unit)))
            return (ClaimDetail(VALUE_KINDS.get(event.category, "result"), event.end, event.end, text),)
        return ()

    def _dated(self, detail: Detail) -> ClaimDetail:
        time = self._times.get(detail.time or "")
        date = calendar_date(time.value) if time else None
        relative = bool(time and date and time.anchor == "note")
        return ClaimDetail(detail.kind, detail.begin, detail.end, " ".join(detail.text.split()), date, relative)
