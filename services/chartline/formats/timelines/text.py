"""JSON and CSV."""

import csv
import io
import json
from collections.abc import Iterable

from chartline.records.entry import Entry, Timeline, entry_to_json, timeline_to_json
from chartline.records.mentions import ENTRY_ATTRIBUTES

_FIXED_COLUMNS = (
    *("patient_id", "id", "date", "date_basis", "earliest", "latest", "end_date", "ongoing", "label", "concept"),
    *("codes", "category", "laterality", "value", "unit", "polarity", "modality", "experiencer", "planned"),
    *("first_noted", "last_noted", "confidence", "salience", "review", "notes", "conflicts", "mentions"),
)
# A new attribute comes last, so that no column moves.
COLUMNS = tuple(dict.fromkeys((*_FIXED_COLUMNS, *ENTRY_ATTRIBUTES)))
_STARTS_A_FORMULA = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def to_json(timeline: Timeline) -> str:
    return json.dumps(timeline_to_json(timeline), indent=1) + "\n"


def to_csv(timeline: Timeline) -> str:
    """One row for each entry. Lists are JSON."""
    return to_spreadsheet([COLUMNS, *([row[name] for name in COLUMNS] for row in entry_rows(timeline))])


def to_spreadsheet(rows: Iterable[Iterable[object]]) -> str:
    output = io.StringIO()
    csv.writer(output, lineterminator="\r\n").writerows(map(spreadsheet_cell, row) for row in rows)
    return output.getvalue()


def entry_rows(timeline: Timeline) -> list[dict[str, object]]:
    return [entry_to_json(e) | {"patient_id": timeline.patient_id, "notes": note_count(e)} for e in timeline.entries]


def note_count(entry: Entry) -> int:
    return len({(mention.patient_id, mention.source, mention.note_id) for mention in entry.mentions})


def spreadsheet_cell(value: object) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it. A negative number does not."""
    if value is None:
        return ""
    if not isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    number = value.removeprefix("-").replace(".", "", 1).isdecimal()
    dangerous = value.startswith(("\t", "\r")) or value.lstrip().startswith(_STARTS_A_FORMULA)
    return f"'{value}" if dangerous and not number else value
