"""Follows each note that the feed's topic received to the database, a stage's queue or a dead letter."""

import math
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from chartline.records.feed import ASSEMBLED
from chartline.records.note import Note
from chartline.stages.pipeline import STAGE_NAMES
from chartline.store import ERASED, SKIPPED, STORED, Census, RevisionKey
from chartline.streaming.dead_letters import DeadLetter, DeadLetters
from chartline.streaming.survey import Survey

ON_THEIR_WAY, DEAD, DISMISSED, MISSING, REPEATS = "on_their_way", "dead_letters", "dismissed", "missing", "repeats"
FATES = (STORED, SKIPPED, ON_THEIR_WAY, DEAD, DISMISSED, ERASED, REPEATS, MISSING)

_FIRST_STAGE = STAGE_NAMES[0]
# A message that was replayed stands in the feed's topic a second time.
_LETTER_FATES = {"open": DEAD, "dismissed": DISMISSED, "replayed": REPEATS}
# Each broker stamps messages with its own clock.
_CLOCK_SKEW_MS = 300_000


@dataclass(frozen=True, slots=True)
class Received:
    partition: int
    offset: int
    timestamp_ms: int
    # None for a message that is no valid note.
    key: RevisionKey | None


@dataclass(frozen=True, slots=True)
class Account:
    # Whether it covers all that the topic holds.
    whole: bool
    # Every message that was followed is counted under one of FATES.
    counts: Mapping[str, int]
    missing: list[Received]


def account_for(survey: Survey, census: Census, most: int) -> Account:
    """Finds what became of the newest messages, about `most` of them. Blocks; raises OutageError.

    Notes only move forward, and each place is looked at after those before it, so one in motion is never missed.
    """
    progress = survey.progress(_FIRST_STAGE)
    held = {p: range(done.start, progress.waiting[p].stop) for p, done in progress.done.items()}
    share = min(1, most / max(1, sum(map(len, held.values()))))
    newest = {p: offsets[len(offsets) - math.ceil(share * len(offsets)) :] for p, offsets in held.items()}
    counts, receipts, seen = Counter(dict.fromkeys(FATES, 0)), list[Received](), set[RevisionKey]()
    for message in survey.messages(_FIRST_STAGE, newest):
        records = survey.records_in(_FIRST_STAGE, message)
        if records is None:
            receipts.append(Received(message.partition, message.offset, message.timestamp_ms, None))
        elif not records:
            counts[SKIPPED] += 1
        for record in records or ():
            key = RevisionKey.of(record)
            # The last stage sends an assembled note round again, and a later revision may have replaced it.
            if key in seen or (isinstance(record, Note) and record.feed and record.feed.effect == ASSEMBLED):
                counts[REPEATS] += 1
            else:
                seen.add(key)
                receipts.append(Received(message.partition, message.offset, message.timestamp_ms, key))

    stored = census.fates(seen)
    unread = {receipt for receipt in receipts if receipt.offset in progress.waiting[receipt.partition]}
    unstored = {r.key: r.timestamp_ms for r in receipts if r.key and r.key not in stored and r not in unread}
    fates = _fates_in_queues(survey, unstored)
    letters = _letters(survey) if unstored or any(receipt.key is None for receipt in receipts) else []
    fates = _fates_in_dead_letters(letters, unstored) | fates | census.fates(unstored) | stored
    by_place = {
        (one.partition, one.offset): _LETTER_FATES.get(one.state) for one in letters if one.stage == _FIRST_STAGE
    }

    missing = []
    for receipt in receipts:
        fate = fates.get(receipt.key) if receipt.key else by_place.get((receipt.partition, receipt.offset))
        fate = fate or (ON_THEIR_WAY if receipt in unread else MISSING)
        counts[fate] += 1
        if fate == MISSING:
            missing.append(receipt)
    return Account(share == 1, counts, missing)


def _fates_in_queues(survey: Survey, unstored: Mapping[RevisionKey, int]) -> dict[RevisionKey, str]:
    if not unstored:
        return {}
    left = set(unstored)
    # The first stage too, where a replay or a repeat of the note may wait.
    for stage in STAGE_NAMES:
        waiting = survey.since(stage, survey.progress(stage).waiting, max(0, min(unstored.values()) - _CLOCK_SKEW_MS))
        for message in survey.messages(stage, waiting):
            left.difference_update(map(RevisionKey.of, survey.records_in(stage, message) or ()))
        if not left:
            break
    return dict.fromkeys(unstored.keys() - left, ON_THEIR_WAY)


@dataclass(frozen=True, slots=True)
class _Letter:
    """A dead letter without its original bytes, which would fill the memory."""

    stage: str
    partition: int
    offset: int
    state: str
    # The patient, source and note, and the digest if the letter holds the note.
    names: tuple[str | None, ...]


def _letters(survey: Survey) -> list[_Letter]:
    def brief(letter: DeadLetter) -> list[_Letter]:
        keys: list[tuple[str | None, ...]] = [tuple(RevisionKey.of(record)) for record in survey.records_of(letter)]
        keys = keys or [(letter.patient_id, letter.source, letter.note_id)]
        return [_Letter(letter.stage, letter.partition, letter.offset, letter.state, names) for names in keys]

    with DeadLetters(survey.settings) as box:
        return [each for letter in box.letters() for each in brief(letter)]


def _fates_in_dead_letters(letters: Collection[_Letter], unstored: Collection[RevisionKey]) -> dict[RevisionKey, str]:
    fates: dict[RevisionKey, str] = {}
    for state in ("dismissed", "open"):
        names = {letter.names for letter in letters if letter.state == state}
        fates |= {key: _LETTER_FATES[state] for key in unstored if key in names or key[:3] in names}
    return fates
