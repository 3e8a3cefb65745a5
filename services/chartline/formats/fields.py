"""The last step of every reader: from fields to a checked note."""

import hashlib
from collections.abc import Mapping

from chartline.files.limits import check_length
from chartline.files.rows import is_blank
from chartline.formats.items import ReadOptions
from chartline.records.errors import InputError
from chartline.records.note import Note, note_from_mapping

# A retraction shows nowhere, so it must not be refused for want of a date.
UNDATED_RETRACTION = "1900-01-01"


def build_note(
    fields: Mapping[str, object],
    options: ReadOptions,
    no_patient: str = "the field 'patient_id' is missing or empty",
    no_date: str = "the field 'created_at' is missing or empty",
) -> Note:
    """Options fill what the fields lack. Raises InputError, with the given words if the patient or date is missing."""
    defaults = {"patient_id": options.patient_id, "created_at": options.created_at, "source": options.source}
    filled = {**fields, **{name: value for name, value in defaults.items() if is_blank(fields.get(name))}}
    needed = (("patient_id", no_patient, "--patient"), ("created_at", no_date, "--date"))
    if missing := [f"{cause} ({flag} gives one)" for name, cause, flag in needed if is_blank(filled[name])]:
        raise InputError("; ".join(missing))
    if isinstance(text := filled.get("text"), str):
        check_length(len(text))
    return note_from_mapping(filled)


def digest(*parts: object) -> str:
    """A short id that is the same whenever the parts are."""
    return hashlib.sha256("\0".join(map(str, parts)).encode("utf-8", "surrogatepass")).hexdigest()[:12]


def adds_to(text: str, other: str) -> bool:
    """Whether `other` is more than another rendition of words that `text` already has."""
    return "".join(other.split()) not in "".join(text.split())
