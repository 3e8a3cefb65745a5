"""From all that was sent about some people to the notes that they have. Nothing here reads the database."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from chartline.store.moved_files import first_ids
from chartline.store.ownership import History, Move, histories_of, in_force
from chartline.store.reread import stored_twice
from chartline.store.versions import Content, Revision, TextOf, content_of, ranked, restriction_of


@dataclass(eq=False, slots=True)
class Outcome:
    """One note as it stands."""

    revisions: Sequence[Revision]
    content: Content
    person: str
    # Every person under whom a revision of it stands.
    holders: set[str]
    patient_id: str
    note_id: str
    visit: str | None
    # None if nothing says either way.
    restricted: bool | None
    # Rows that repeat one of its revisions.
    set_aside: tuple[Revision, ...] = ()

    @property
    def is_as_sent(self) -> bool:
        """Whether one stored revision is all of it."""
        basis = self.content.basis
        return basis.is_retraction or (
            self.content.pieces is None
            and (self.patient_id, self.note_id) == (basis.patient_id, basis.note_id)
            and bool(self.restricted) == (basis.confidentiality == "restricted")
        )


def settle(
    revisions: Sequence[Revision], persons: Mapping[str, str], moves: Sequence[Move], text_of: TextOf
) -> list[Outcome]:
    """`persons` gives the person of each patient id. The result depends on no order but that of `moves`."""
    by_id: dict[tuple[str, str], list[Revision]] = defaultdict(list)
    renamed, twins = first_ids(revisions, text_of), stored_twice(revisions, text_of)
    for revision in (each for each in revisions if each not in twins):
        by_id[revision.source, renamed.get(revision, revision.note_id)].append(revision)
    outcomes = []
    for (_, note_id), sharing in sorted(by_id.items()):
        outcomes += [
            _outcome(each, note_id, persons, text_of) for each in histories_of(sharing, persons, moves, text_of)
        ]
    _Relatives(outcomes).apply()
    holding = {revision: outcome for outcome in outcomes for revision in outcome.revisions}
    for revision, twin in twins.items():
        holding[twin].set_aside += (revision,)
    _keep_ids_apart(outcomes)
    return outcomes


def _outcome(history: History, note_id: str, persons: Mapping[str, str], text_of: TextOf) -> Outcome:
    ordered, content = ranked(list(history.homes)), content_of(in_force(history, persons), text_of)
    homes = [history.homes[each] for each in (*ordered, content.basis)]
    return Outcome(
        revisions=ordered,
        content=content,
        person=history.person,
        holders={persons[name] for each, home in history.homes.items() for name in (each.patient_id, home)},
        patient_id=[home for home in homes if persons[home] == history.person][-1],
        note_id=note_id,
        visit=history.visit,
        restricted=restriction_of(ordered),
    )


class _Relatives:
    """Applies what notes say of one another: that one is an addendum to another, or replaces it."""

    def __init__(self, outcomes: Sequence[Outcome]) -> None:
        self._outcomes = outcomes
        self._named: dict[tuple[str, str], list[Outcome]] = defaultdict(list)
        self._done: set[Outcome] = set()
        self._replaced = {(each.person, r.source, r.replaces) for each in outcomes for r in each.revisions}
        for outcome in outcomes:
            names = {name for each in outcome.revisions if each.feed for name in each.feed.names}
            for name in (outcome.note_id, *names):
                self._named[outcome.content.basis.source, name].append(outcome)

    def apply(self) -> None:
        for outcome in self._outcomes:
            self._inherit(outcome)
        for outcome in sorted((each for each in self._outcomes if _replaced_names(each)), key=_written, reverse=True):
            for name in _replaced_names(outcome):
                for old in self._found(outcome, name):
                    # Notes that replace one another would all be lost, so the latest of them stays.
                    is_mutual = any(outcome in self._found(old, other) for other in _replaced_names(old))
                    if not is_mutual or _written(old) < _written(outcome):
                        old.content = old.content._replace(left_out=f"note {outcome.note_id} replaces it")

    def _found(self, outcome: Outcome, name: str | None) -> list[Outcome]:
        """The person's notes of this name, or else those that have moved away from them."""
        named = [
            each for each in self._named.get((outcome.content.basis.source, name or ""), ()) if each is not outcome
        ]
        own = [each for each in named if each.person == outcome.person]
        return own or [each for each in named if outcome.person in each.holders]

    def _inherit(self, outcome: Outcome) -> None:
        """An addendum is moved, restricted and cancelled with its parent. A replacement keeps a restriction."""
        if outcome in self._done:
            return
        self._done.add(outcome)
        parent_name = next((each.addendum_to for each in reversed(outcome.revisions) if each.addendum_to), None)
        for parent in self._found(outcome, parent_name)[:1]:
            self._inherit(parent)
            if parent.person != outcome.person:
                outcome.person, outcome.patient_id = parent.person, parent.patient_id
            outcome.restricted = parent.restricted or outcome.restricted
            is_replaced = (parent.person, parent.content.basis.source, parent.note_id) in self._replaced
            if parent.content.cancelled and not is_replaced:
                reason = f"it is an addendum to note {parent.note_id}, which is cancelled"
                outcome.content = outcome.content._replace(left_out=reason, cancelled=True)
        if outcome.restricted is None:
            for name in {*(each.replaces for each in outcome.revisions if each.replaces), *_replaced_names(outcome)}:
                for old in self._found(outcome, name):
                    self._inherit(old)
                    outcome.restricted = outcome.restricted or old.restricted or None


def _replaced_names(outcome: Outcome) -> tuple[str, ...]:
    feed = outcome.content.basis.feed
    return feed.replaces if feed else ()


def _written(outcome: Outcome) -> tuple[str, str]:
    return outcome.content.basis.created_at, outcome.note_id


def _keep_ids_apart(outcomes: Sequence[Outcome]) -> None:
    """A note that moves to a patient who has another of its id gets a longer one."""
    counts = Counter((each.patient_id, each.content.basis.source, each.note_id) for each in outcomes)
    for outcome in outcomes:
        basis = outcome.content.basis
        if counts[outcome.patient_id, basis.source, outcome.note_id] > 1 and basis.patient_id != outcome.patient_id:
            outcome.note_id = f"{outcome.note_id[:180]}-moved-{outcome.revisions[0].digest[:8]}"
