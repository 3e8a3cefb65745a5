"""Joins the rows of a note that a warehouse keeps as numbered lines. They may stand anywhere in the table."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from chartline.files.limits import check_length
from chartline.formats.items import Fault
from chartline.formats.tables.records import Record
from chartline.records.errors import InputError

NoteKey = tuple[str, ...]

_NOT_LINES = "give --columns line= if that column means something else"


def note_key(record: Record) -> NoteKey | None:
    """What the lines of one note share. None for a row that is a whole note."""
    if record.fields.get("line") is None or not record.fields.get("note_id"):
        return None
    return tuple(str(record.fields.get(field)) for field in ("patient_id", "note_id", "source", "version"))


def join_lines(records: Iterable[Record | Fault], line_counts: Mapping[NoteKey, int]) -> Iterator[Record | Fault]:
    """Gives a note as soon as its last row has come."""
    waiting: dict[NoteKey, list[Record]] = defaultdict(list)
    for record in records:
        if isinstance(record, Fault) or (key := note_key(record)) is None or key not in line_counts:
            yield record
            continue
        waiting[key].append(record)
        if len(waiting[key]) >= line_counts[key]:
            parts = waiting.pop(key)
            try:
                yield _whole(parts)
            except InputError as error:
                yield Fault(parts[0].place, str(error))


def _whole(parts: Sequence[Record]) -> Record:
    lines = _in_order(parts)
    check_length(sum(len(str(line.fields["text"])) + 1 for line in lines) - 1)
    # A warehouse may give the note's other fields on its first line alone.
    fields = {name: value for line in reversed(lines) for name, value in line.fields.items() if value is not None}
    fields["text"] = "\n".join(str(line.fields["text"]) for line in lines)
    if any(part.fields.get("confidentiality") == "restricted" for part in parts):
        fields["confidentiality"] = "restricted"
    if len({part.fields.get("status") for part in parts} - {None}) > 1:
        raise InputError("some of the note's lines are deleted and others are not: export one version of it")
    return Record(parts[0].place, fields)


def _in_order(parts: Sequence[Record]) -> list[Record]:
    by_number: dict[int, Record] = {}
    for part in parts:
        digits = str(part.fields["line"]).removesuffix(".0")
        if not digits.isdecimal() or len(digits) > 9:
            raise InputError(f"a line's number is not a whole number: {_NOT_LINES}")
        # A join in the query that made the table may repeat a row.
        if by_number.setdefault(int(digits), part).fields["text"] != part.fields["text"]:
            raise InputError(f"two of the note's lines have the same number: {_NOT_LINES}")
    if min(by_number) > 1 or max(by_number) - min(by_number) >= len(by_number):
        raise InputError(f"some of the note's numbered lines are missing: export them all, or {_NOT_LINES}")
    return [by_number[number] for number in sorted(by_number)]
