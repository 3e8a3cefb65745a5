"""A change that a feed makes to who is who: two records merged or parted, or notes moved between them."""

from dataclasses import dataclass
from datetime import datetime

from chartline.records.errors import InputError
from chartline.records.feed import Identifier
from chartline.records.note import check_identifier, storable

MERGE, UNLINK, MOVE = "merge", "unlink", "move"


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class PatientChange:
    """A `merge` files `former` under `patient`, and an `unlink` parts the two again.

    A `move` gives `patient` those notes of `former` that have this visit, or else this account.
    """

    kind: str
    former: Identifier
    patient: Identifier
    source: str = ""
    account: str | None = None
    visit: str | None = None
    # The numbers that a move leaves on the notes, if it changes them.
    new_account: str | None = None
    new_visit: str | None = None
    # When the sender made the change. Of several about two patients, the latest holds.
    happened_at: str | None = None
    received_at: int | None = None

    def __repr__(self) -> str:
        return f"PatientChange({self.kind!r}, source={self.source!r})"


def check_change(change: PatientChange) -> PatientChange:
    """Raises InputError, which names the field at fault."""
    if change.kind not in (MERGE, UNLINK, MOVE):
        raise InputError(f"the field 'kind' must be {MERGE}, {UNLINK} or {MOVE}")
    if change.kind == MOVE and not (change.account or change.visit):
        raise InputError("a move needs an account or a visit")
    try:
        datetime.fromisoformat(change.happened_at or "2000-01-01")
    except ValueError:
        raise InputError("the field 'happened_at' is not an ISO date or date-time") from None
    numbers = {name: getattr(change, name) for name in ("account", "visit", "new_account", "new_visit")}
    return PatientChange(
        kind=change.kind,
        former=check_identifier(change.former),
        patient=check_identifier(change.patient),
        source=storable(change.source),
        happened_at=change.happened_at or None,
        received_at=change.received_at,
        **{name: storable(number) if number else None for name, number in numbers.items()},
    )
