"""A clinical note as it enters the system, and its validation."""

import re
from collections.abc import Mapping
from dataclasses import astuple, dataclass, field, replace
from datetime import date, datetime

from chartline.records.errors import InputError
from chartline.records.feed import Feed, Identifier, check_feed

STATUSES = ("current", "retracted")
CONFIDENTIALITIES = ("normal", "restricted")
# The version of a retraction that gives no version or time of its own. It wins over what was received before it.
BARE_RETRACTION = 0
# Keeps a note's key within what a PostgreSQL index row holds.
LONGEST_ID = 200
# In characters. Readers and workers refuse more, which keeps their memory and time bounded.
LONGEST_TEXT = 1_000_000
# Keeps the arithmetic on dates inside the calendar.
EARLIEST_YEAR, LATEST_YEAR = 1800, 2999
# In the metadata of a note whose id was made from its file's path. By it the store knows the file again after a move.
ID_FROM_FILE = "id_from_file"

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


@dataclass(frozen=True, slots=True, kw_only=True)
class Note:
    """One revision of a note. Build it with `note_from_mapping` unless its fields are already checked."""

    patient_id: str
    note_id: str
    created_at: str
    text: str
    source: str = ""
    language: str | None = None
    version: int = 1
    updated_at: str | None = None
    status: str = "current"
    replaces: str | None = None
    # Empty if the sender left it out, which keeps an earlier revision's restriction.
    confidentiality: str = ""
    note_type: str | None = None
    encounter_id: str | None = None
    birth_date: str | None = None
    metadata: Mapping[str, str] = field(default_factory=dict)
    # Microseconds since 1970, set once on entry and kept through every replay. It breaks ties between revisions.
    received_at: int | None = None
    # The patient under whom the note was sent by mistake, and whom it leaves.
    moved_from: str | None = None
    identifier: Identifier | None = None
    feed: Feed | None = None

    @property
    def day(self) -> date:
        """The local calendar day of `created_at`, which anchors "today"."""
        return datetime.fromisoformat(self.created_at).date()

    def __repr__(self) -> str:
        return f"Note(source={self.source!r}, note_id={self.note_id!r}, version={self.version})"


def with_day_first(note: Note) -> Note:
    """Records that the note's source writes the day first, which settles a date such as 03/04/2024 in its text."""
    return replace(note, metadata={"date_order": "day-first", **note.metadata})


def storable(text: str) -> str:
    """The text with NUL and lone surrogates replaced by U+FFFD, which keeps every offset."""
    return _UNSTORABLE.sub("\ufffd", text)


def note_from_mapping(raw: Mapping[str, object]) -> Note:
    """Check the fields of a note. Raises InputError, which names the field and never repeats its value."""
    status = _choice(raw, "status", STATUSES) or "current"
    text = raw.get("text")
    if text is None and status != "retracted":
        raise InputError("the field 'text' is missing")
    if text is not None and not isinstance(text, str):
        raise InputError("the field 'text' must be text")
    patient_id, moved_from = _required(_identifier(raw, "patient_id"), "patient_id"), _identifier(raw, "moved_from")
    updated_at, identifier, feed = _moment(raw, "updated_at"), raw.get("identifier"), raw.get("feed")
    is_bare = status == "retracted" and updated_at is None and raw.get("version") in (None, "")
    return Note(
        patient_id=patient_id,
        note_id=_required(_identifier(raw, "note_id"), "note_id"),
        created_at=_required(_moment(raw, "created_at"), "created_at"),
        text=storable(text or ""),
        source=_identifier(raw, "source") or "",
        language=_text(raw, "language"),
        version=BARE_RETRACTION if is_bare else _version(raw),
        updated_at=updated_at,
        status=status,
        replaces=_identifier(raw, "replaces"),
        confidentiality=_choice(raw, "confidentiality", CONFIDENTIALITIES),
        note_type=_text(raw, "note_type"),
        encounter_id=_text(raw, "encounter_id"),
        birth_date=_moment(raw, "birth_date"),
        metadata=_metadata(raw),
        moved_from=None if moved_from == patient_id else moved_from,
        # Only readers give these two, so a user's own keys of these names are passed over.
        identifier=check_identifier(identifier) if isinstance(identifier, Identifier) else None,
        feed=check_feed(feed, text or "") if isinstance(feed, Feed) else None,
    )


def check_identifier(identifier: Identifier) -> Identifier:
    """Raises InputError."""
    if not 0 < len(identifier.value.strip()) <= LONGEST_ID:
        raise InputError(f"a patient's id has 1 to {LONGEST_ID} characters")
    return Identifier(*(storable(part.strip()[:LONGEST_ID]) for part in astuple(identifier)))


def _required(value: str | None, name: str) -> str:
    if value is None or not value.strip():
        raise InputError(f"the field '{name}' is missing or empty")
    return value


def _text(raw: Mapping[str, object], name: str) -> str | None:
    value = raw.get(name)
    if value is None or value == "":
        return None
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise InputError(f"the field '{name}' must be text")
    return storable(str(value))


def _identifier(raw: Mapping[str, object], name: str) -> str | None:
    """Exports pad ids with blanks, which would make another patient or note."""
    value = (_text(raw, name) or "").strip()
    if len(value) > LONGEST_ID:
        raise InputError(f"the field '{name}' is longer than {LONGEST_ID} characters")
    return value or None


def _moment(raw: Mapping[str, object], name: str) -> str | None:
    given = raw.get(name)
    value = given.isoformat() if isinstance(given, date) else _text(raw, name)
    if value is None:
        return None
    try:
        year = datetime.fromisoformat(value.strip()).year
    except ValueError:
        raise InputError(f"the field '{name}' is not an ISO date or date-time, such as 2024-06-15") from None
    if not EARLIEST_YEAR <= year <= LATEST_YEAR:
        raise InputError(f"the year of the field '{name}' is not between {EARLIEST_YEAR} and {LATEST_YEAR}")
    return value.strip()


def _choice(raw: Mapping[str, object], name: str, choices: tuple[str, ...]) -> str:
    value = (_text(raw, name) or "").strip().lower()
    if value and value not in choices:
        raise InputError(f"the field '{name}' must be {' or '.join(choices)}")
    return value


def _version(raw: Mapping[str, object]) -> int:
    value = raw.get("version")
    if isinstance(value, float) and value.is_integer():
        return _version({"version": int(value)})
    digits = (_text(raw, "version") or "1").strip() if isinstance(value, str | int | None) else ""
    if not re.fullmatch(r"-?[0-9]{1,19}", digits) or not -(2**63) <= int(digits) < 2**63:
        raise InputError("the field 'version' must be a 64-bit integer")
    return int(digits)


def _metadata(raw: Mapping[str, object]) -> dict[str, str]:
    value = raw.get("metadata") or {}
    if not isinstance(value, Mapping) or not all(isinstance(item, str | int | float) for item in value.values()):
        raise InputError("the field 'metadata' must be a map of strings")
    return {storable(str(key)): storable(str(item)) for key, item in value.items()}
