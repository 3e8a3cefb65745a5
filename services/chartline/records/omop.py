"""How a row of an OMOP table is known before it has a number."""

import re
from typing import NamedTuple

from chartline.records.note import Note

# The ids that Chartline gives: far above a warehouse's counters, and within the model's 32 bits.
FIRST_ID, LAST_ID = 1_500_000_001, 2**31 - 1
# In the metadata of a note whose `patient_id` and `note_id` are an OMOP warehouse's `person_id` and `note_id`.
FROM_OMOP = {"ids_from": "omop"}


class RowKey(NamedTuple):
    table: str
    # Whatever tells the row from all others of its table.
    parts: tuple[str | int | None, ...]
    # The id that the warehouse has for it already.
    own: int | None = None


def is_from_omop(note: Note) -> bool:
    return FROM_OMOP.items() <= note.metadata.items()


def whole_number(text: str) -> int | None:
    """None for an id such as 007, which a number would not give back."""
    return int(text) if re.fullmatch(r"0|-?[1-9][0-9]{0,18}", text) and abs(int(text)) < 2**63 else None
