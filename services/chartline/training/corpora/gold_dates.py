"""The guidelines' rule for dates. It is kept apart from the product's, which is scored against it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from chartline.records.dates import calendar_date, span_days
from chartline.records.document import Document


def with_gold_dates(document: Document) -> Document:
    events, times, relations = document.events, document.times, document.relations
    own = {time.role: calendar_date(time.value) for time in reversed(times)}
    report_day = own.get("specimen") or own.get("operation") or own.get("visit") or document.note.day.isoformat()
    given = {time.id: calendar_date(time.value) for time in times} | {e.id: e.date for e in events}
    containers, starts, ends = (defaultdict[str, list[str]](list) for _ in range(3))
    for relation in relations:
        if relation.type == "contains":
            containers[relation.target].append(relation.source)
        elif relation.type in ("begins-on", "ends-on"):
            (starts if relation.type == "begins-on" else ends)[relation.source].append(relation.target)

    def most_precise(ids: Sequence[str], seen: frozenset[str] = frozenset()) -> str | None:
        unseen = (other for other in ids if other not in seen)
        found = [given.get(other) or most_precise(containers[other], seen | {other}) for other in unseen]
        return min(filter(None, found), key=span_days, default=None)

    dated = []
    for event in events:
        end = most_precise(ends[event.id])
        stated = most_precise([*starts[event.id], event.id])
        arrival = own.get("admission") if event.phase == "admission" else None
        today = report_day if event.doc_time_rel == "overlap" else None
        options = ((stated or arrival, "stated"), (end, "end"), (today, "note"))
        date, basis = next((option for option in options if option[0]), (None, None))
        dated.append(replace(event, date=date, date_basis=basis, end_date=end))
    return replace(document, events=tuple(dated))
