"""Says which revisions are of one note, and whose note that is. Nothing here reads the database."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from chartline.records.feed import SUPERSEDED
from chartline.store.versions import Revision, TextOf, moment, ranked


class Move(NamedTuple):
    former_id: str
    patient_id: str
    account: str | None
    visit: str | None
    new_account: str | None
    new_visit: str | None

    def takes(self, account: str | None, visit: str | None) -> bool:
        return self.visit == visit if self.visit else self.account == account


@dataclass(eq=False, slots=True)
class History:
    """The revisions of one note."""

    # Each revision with the patient under whom it stands, after any move of its account or visit.
    homes: dict[Revision, str]
    # The person whose note it is.
    person: str
    account: str | None = None
    visit: str | None = None

    @property
    def texts(self) -> list[Revision]:
        """The revisions that have text, from the weakest to the strongest."""
        return [each for each in ranked(list(self.homes)) if each.has_text]

    @property
    def originals(self) -> list[Revision]:
        return [each for each in self.texts if not each.is_correction]

    def absorb(self, other: "History") -> None:
        self.homes |= other.homes
        self.account, self.visit = self.account or other.account, self.visit or other.visit


def histories_of(
    revisions: Sequence[Revision], persons: Mapping[str, str], moves: Sequence[Move], text_of: TextOf
) -> list[History]:
    """The notes among revisions that share a source and an id. `moves` are in the order in which they were made."""
    histories = []
    for patient_id in sorted({each.patient_id for each in revisions}):
        own = ranked([each for each in revisions if each.patient_id == patient_id])
        account = next((each.feed.account for each in reversed(own) if each.feed and each.feed.account), None)
        visit = next((each.encounter_id for each in reversed(own) if each.encounter_id), None)
        histories.append(History(dict.fromkeys(own, patient_id), persons[patient_id], account, visit))
    histories = _joined_for_each_person(histories, text_of)
    for move in moves:
        moved = [h for h in histories if h.person == persons.get(move.former_id) and move.takes(h.account, h.visit)]
        for history in moved:
            if history.person != persons[move.patient_id]:
                history.homes, history.person = dict.fromkeys(history.homes, move.patient_id), persons[move.patient_id]
            history.account, history.visit = move.new_account or history.account, move.new_visit or history.visit
        histories = _joined_for_each_person(histories, text_of) if moved else histories
    if len(histories) == 1:
        return histories
    return _moved_by_corrections(_moved_as_told(histories, persons), persons)


def _joined_for_each_person(histories: Sequence[History], text_of: TextOf) -> list[History]:
    joined: list[History] = []
    # Those with a text come first, so that a lone retraction cannot tie two notes together.
    for history in sorted(histories, key=lambda each: not each.originals) if len(histories) > 1 else histories:
        same = next((h for h in joined if h.person == history.person and _are_one_note(h, history, text_of)), None)
        if same:
            same.absorb(history)
        else:
            joined.append(history)
    return joined


def _are_one_note(one: History, other: History, text_of: TextOf) -> bool:
    """Some sources number each patient's notes from 1, so two records that are merged may share an id by chance."""
    if not one.originals or not other.originals:
        return True
    first, second = one.originals[0], other.originals[0]
    if not _is_same_study(first, second):
        return False
    is_revised = (first.version, first.updated_at) != (second.version, second.updated_at)
    return is_revised or text_of(first.id) == text_of(second.id)


def _is_same_study(one: Revision, other: Revision) -> bool:
    """Whether they agree on the day, and on the time and type where both give them."""
    first, second = (datetime.fromisoformat(each.created_at) for each in (one, other))
    have_times = all(len(each.created_at) > len("2024-06-15") for each in (one, other))
    have_types = one.note_type and other.note_type
    return (
        first.date() == second.date()
        and (not have_times or (first.hour, first.minute) == (second.hour, second.minute))
        and (not have_types or one.note_type == other.note_type)
    )


def _moved_as_told(histories: list[History], persons: Mapping[str, str]) -> list[History]:
    """Applies `moved_from`, the strongest last."""
    movers = [each for history in histories for each in history.homes if each.moved_from]
    for mover in ranked(movers) if movers else ():
        own = next(history for history in histories if mover in history.homes)
        own.person, former = persons[own.homes[mover]], persons.get(mover.moved_from or "")
        for other in [history for history in histories if history is not own]:
            if other.person != former and own.homes[mover] not in other.homes.values():
                continue
            # What the former patient is sent after the move is a note of their own.
            has_left = other.person != own.person
            later = {each: home for each, home in other.homes.items() if has_left and _is_later_note(each, mover)}
            own.homes |= {each: home for each, home in other.homes.items() if each not in later}
            other.homes = later
        histories = [history for history in histories if history.homes]
    return histories


def _is_later_note(revision: Revision, mover: Revision) -> bool:
    return not revision.moved_from and 1 < mover.version < revision.version


def _moved_by_corrections(histories: list[History], persons: Mapping[str, str]) -> list[History]:
    """A correction moves a note if its patient has no original of their own, and one other has the same study."""
    for history in [each for each in histories if not each.originals and _corrections(each)]:
        correction = _corrections(history)[0]
        alike = [
            other
            for other in histories
            if other.person != history.person and any(_is_same_study(correction, each) for each in other.texts)
        ]
        alike = [other for other in alike if other.originals] or [
            other for other in alike if moment(other.texts[-1].updated_at) != moment(correction.updated_at)
        ][:1]
        if len(alike) == 1:
            histories.remove(history)
            alike[0].absorb(history)
            alike[0].person = persons[alike[0].homes[_corrections(alike[0])[-1]]]
    return histories


def _corrections(history: History) -> list[Revision]:
    return [each for each in ranked(list(history.homes)) if _can_move(each)]


def _can_move(revision: Revision) -> bool:
    """A mere cancellation cannot, but a replacement can, and so can any version of a FHIR resource."""
    feed = revision.feed
    if feed is None or feed.is_original:
        return False
    return revision.has_text or feed.effect == SUPERSEDED or feed.ranked_by_time


def in_force(history: History, persons: Mapping[str, str]) -> list[Revision]:
    """The revisions that make the note, ranked. Withdrawing a note from its former patient does not cancel it."""
    ordered = ranked(list(history.homes))
    own = [each for each in ordered if persons[history.homes[each]] == history.person]
    if len(own) == len(ordered):
        return ordered
    # The former patient's texts are what a correction in part applies to, but they never have the last word.
    usable = [each for each in ordered if each in own or each.has_text]
    last = usable.index(own[-1]) + 1
    return usable[last:] + usable[:last]
