"""Looks for one note in each stage's queue, the dead letters, the database, and last the feed's topic."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta

from chartline.records.errors import ChartlineError
from chartline.records.note import Note, storable
from chartline.stages.pipeline import STAGE_NAMES
from chartline.store import Census
from chartline.streaming.dead_letters import DeadLetter, DeadLetters
from chartline.streaming.settings import StreamSettings
from chartline.streaming.survey import Survey

_FIRST_STAGE = STAGE_NAMES[0]


class Trace:
    """The search for one note. A server's failure goes into `errors`, and the other server is still asked."""

    def __init__(self, patient_id: str, note_id: str, db: str, stream: StreamSettings | None) -> None:
        self.errors: list[ChartlineError] = []
        # Whether a revision is stored or on its way.
        self.is_safe = False
        self._patient_ids: tuple[str, ...] = (storable(patient_id),)
        self._note_id = storable(note_id)
        self._survey = Survey(stream) if stream else None
        self._census: Census | None = None
        with self._collecting_errors():
            census = self._census = Census(db)
            self._patient_ids = census.patient_ids(patient_id)

    def lines(self) -> list[str]:
        """Blocks. Notes only move forward, so in this order one that is in motion is never missed."""
        found: list[str] = []
        if self._survey:
            with self._collecting_errors():
                found += self._waiting(self._survey)
                found += self._dead_letters(self._survey)
        if self._census:
            with self._collecting_errors():
                found += self._stored(self._census)
        if self._survey and not found and not self.errors:
            with self._collecting_errors():
                found += self._missing(self._survey)
        if found or self.errors:
            return found
        elsewhere = "nor among the notes that Kafka still holds" if self._survey else "and --brokers is not set"
        return [f"not found: it is not in the database, {elsewhere}"]

    def close(self) -> None:
        if self._survey:
            self._survey.close()
        if self._census:
            self._census.close()

    @contextmanager
    def _collecting_errors(self) -> Iterator[None]:
        try:
            yield
        except ChartlineError as error:
            self.errors.append(error)

    def _matches(self, note: object) -> bool:
        return isinstance(note, Note) and note.note_id == self._note_id and note.patient_id in self._patient_ids

    def _waiting(self, survey: Survey) -> Iterator[str]:
        keys = {patient_id.encode() for patient_id in self._patient_ids}
        for stage in STAGE_NAMES:
            waiting = survey.progress(stage).waiting
            # Only a feed may key a note by something other than its patient.
            for message in (
                each for each in survey.messages(stage, waiting) if stage == _FIRST_STAGE or each.key in keys
            ):
                for note in filter(self._matches, survey.notes_in(stage, message)):
                    self.is_safe = True
                    ahead, workers = message.offset - waiting[message.partition].start, len(survey.members(stage))
                    queue = f"behind {ahead:,} message(s) of partition {message.partition}, with {workers} worker(s)"
                    revision = _describe_revision(note.version, note.source, note.received_at)
                    yield f"on its way: {revision}: at {stage}, {queue}"

    def _dead_letters(self, survey: Survey) -> Iterator[str]:
        with DeadLetters(survey.settings) as box:
            for letter in box.letters():
                is_ours = self._is_about_note(survey, letter)
                if is_ours is False:
                    continue
                doubt = "" if is_ours else " may be this note, as it holds both ids"
                when = _format_time(letter.failed_at)
                yield f"dead letter: {letter.id} ({letter.state}, {when}){doubt}: {letter.cause}"

    def _is_about_note(self, survey: Survey, letter: DeadLetter) -> bool | None:
        """None for a letter that cannot be read, but whose bytes hold both ids."""
        if letter.note_id is not None:
            return letter.note_id == self._note_id and letter.patient_id in self._patient_ids
        if records := survey.records_of(letter):
            return any(map(self._matches, records))
        raw = letter.value or b""
        with suppress(ValueError, TypeError, KeyError, RecursionError):
            fields = json.loads(raw, strict=False)
            return str(fields["note_id"]) == self._note_id and str(fields["patient_id"]) in self._patient_ids
        has_both_ids = self._note_id.encode() in raw and any(each.encode() in raw for each in self._patient_ids)
        return None if has_both_ids else False

    def _stored(self, census: Census) -> Iterator[str]:
        if census.is_erased(self._patient_ids[0]):
            self.is_safe = False
            yield "erased: this patient's notes are dropped until `chartline erase --undo`"
        for each in census.revisions(self._patient_ids, self._note_id):
            self.is_safe = True
            entries = "1 entry" if each.entries == 1 else f"{each.entries} entries"
            cited = f"cited by {entries} of the timeline, annotated by {each.pipeline}"
            effect = f"not in the timeline: {each.left_out}" if each.left_out else cited
            yield f"stored: {_describe_revision(each.version, each.key.source, each.received_at)}: {effect}"

    def _missing(self, survey: Survey) -> Iterator[str]:
        for message in survey.messages(_FIRST_STAGE, survey.progress(_FIRST_STAGE).done):
            for note in filter(self._matches, survey.notes_in(_FIRST_STAGE, message)):
                place = f"partition {message.partition}, offset {message.offset} of {message.topic}"
                yield (
                    f"missing: {_describe_revision(note.version, note.source, note.received_at)}: it came at {place}, "
                    "but is neither stored nor on its way: check --db, or send it again"
                )


def _describe_revision(version: int, source: str, received_at: int | None) -> str:
    return f"version {version}{f' from {source}' if source else ''}, received {_format_time(received_at or 0)}"


def _format_time(microseconds: int) -> str:
    try:
        return (datetime.fromtimestamp(0, UTC) + timedelta(microseconds=microseconds)).isoformat(timespec="seconds")
    except OverflowError:  # A feed may give any stamp.
        return "at an unknown time"
