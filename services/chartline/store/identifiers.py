"""Files each identifier under a patient id, so that one id from two assigning authorities is never one person.

The first authority to use an id keeps it as it is. For any other, the authority is added: `12345^^^HOSPB`.
"""

from collections.abc import Collection, Sequence
from dataclasses import asdict

from sqlalchemy import Connection, select, update

from chartline.records.feed import RECORD_NUMBER, Identifier
from chartline.records.note import LONGEST_ID
from chartline.store import tables
from chartline.store.database import in_parts
from chartline.store.erasure import erased_authorities

_patients = tables.patients.c


class Filing:
    """For one transaction. What it learns is stored by `write`."""

    def __init__(self, connection: Connection, identifiers: Collection[Identifier]) -> None:
        self._connection = connection
        values = sorted({identifier.value for identifier in identifiers})
        # For each id as sent, the patients filed from it, with the identifiers that each has come with.
        self._known: dict[str, dict[str, list[Identifier]]] = {value: {} for value in values}
        self._learnt: dict[str, str] = {}
        # The authorities whose patients were given a longer id.
        self.set_apart: list[str] = []
        # The facilities whose patients were taken for known ones on their id alone.
        self.assumed: set[str] = set()
        for value, authorities in erased_authorities(connection, values).items():
            self._known[value][value] = authorities
        for part in in_parts(values):
            for row in connection.execute(select(tables.patients).where(_patients.sent_as.in_(part))):
                self._known[row.sent_as][row.patient_id] = [Identifier(**each) for each in row.identifiers]

    def patient_id(self, identifier: Identifier) -> str:
        patients = self._known[identifier.value]
        found = _match(identifier, patients)
        if found is None:
            found = _longer_id(identifier, patients) if identifier.value in patients else identifier.value
            if found != identifier.value:
                self.set_apart.append(found.removeprefix(identifier.value))
        if identifier not in patients.setdefault(found, []):
            if _shares_only_the_id(identifier, patients[found]):
                self.assumed.add(identifier.facility)
            patients[found].append(identifier)
            self._learnt[found] = identifier.value
        return found

    def write(self) -> None:
        """The caller has locked the patients. An erased one has no row, and so is not written."""
        for patient_id, value in self._learnt.items():
            identifiers = [asdict(each) for each in self._known[value][patient_id]]
            row = update(tables.patients).where(_patients.patient_id == patient_id)
            self._connection.execute(row.values(sent_as=value, identifiers=identifiers))


def _match(identifier: Identifier, patients: dict[str, list[Identifier]]) -> str | None:
    fitting = {name: seen for name, seen in sorted(patients.items()) if all(map(identifier.has_type_of, seen))}
    verdicts = {name: set(map(identifier.has_authority_of, seen)) for name, seen in fitting.items()}
    for name, seen in fitting.items():
        if True in verdicts[name] or identifier in seen:
            return name
    possible = [name for name, seen in fitting.items() if False not in verdicts[name] and _may_be(identifier, seen)]
    if len(possible) > 1:
        # HL7 takes the sending facility for the authority where that is left out.
        facility = identifier.facility.casefold()
        possible = [
            name
            for name in possible
            if any(facility in (each.facility.casefold(), each.name.casefold()) for each in fitting[name])
        ]
    return possible[0] if len(possible) == 1 else None


def _may_be(identifier: Identifier, seen: Sequence[Identifier]) -> bool:
    """Where authorities cannot be compared, another facility's patient is a stranger only if something else differs."""
    facilities = {each.facility for each in seen} - {""}
    if not identifier.facility or not facilities or identifier.facility in facilities:
        return True
    births = {each.birth_date for each in seen} - {""}
    if identifier.birth_date and births:
        return identifier.birth_date in births
    return not (identifier.authority and any(each.authority for each in seen))


def _shares_only_the_id(identifier: Identifier, seen: Sequence[Identifier]) -> bool:
    """Whether it comes from a new facility, with no authority or birth date to say that the patient is the same."""
    facilities = {each.facility for each in seen} - {""}
    if not identifier.facility or not facilities or identifier.facility in facilities:
        return False
    return not any(identifier.has_authority_of(each) or (identifier.birth_date and each.birth_date) for each in seen)


def _longer_id(identifier: Identifier, taken: Collection[str]) -> str:
    """In the form of HL7's CX."""
    kind = "" if identifier.type in ("", RECORD_NUMBER) else f"^{identifier.type}"
    name = f"{identifier.value}^^^{identifier.authority or identifier.facility}{kind}"[: LONGEST_ID - 10]
    return next(each for each in (name, *(f"{name}-{n}" for n in range(2, len(taken) + 3))) if each not in taken)
