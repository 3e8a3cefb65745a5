"""The patient whom a resource is about, and the links between Patient resources."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from chartline.formats.fhir.paths import RELATIVE, WHOLE_DAY, Resource, Scope, id_in, objects_at, text_at
from chartline.formats.items import Item, PassedOver
from chartline.records.errors import InputError
from chartline.records.feed import Identifier
from chartline.records.patient_change import MERGE, PatientChange, check_change

_SERVER = re.compile(r"https?://(.+)/[A-Z][A-Za-z]+/[^/?]+(?:/_history/[^/]+)?/?")


def subject_fields(resource: Resource, scope: Scope) -> dict[str, object]:
    """A note's fields that its subject gives. Raises InputError."""
    subject = next(iter(objects_at(resource, "subject")), {})
    identifier = _identifier(resource, subject, scope)
    if identifier is None:
        raise InputError("the subject is not a Patient")
    birth = text_at(scope.resolve(resource, text_at(subject, "reference")), "birthDate")
    return {
        "patient_id": identifier.value,
        "identifier": identifier if identifier.value.strip() and identifier.authority else None,
        "birth_date": birth if WHOLE_DAY.fullmatch(birth) else None,
    }


def read_links(patient: Resource, place: str, scope: Scope) -> Iterator[Item]:
    """FHIR links only records of one person, so each type of link is a merge. Raises InputError."""
    own, changes = _own_identifier(patient, scope), list[Item]()
    for link in objects_at(patient, "link"):
        other = _identifier(patient, next(iter(objects_at(link, "other")), {}), scope)
        if other is None or not other.value or not own.value or other == own:
            continue
        kind = text_at(link, "type")
        # Each of two records may say "see also" of the other, and both must keep the same one.
        keeps_own = kind == "replaces" or (kind == "seealso" and own.value < other.value)
        change = PatientChange(
            kind=MERGE,
            former=other if keeps_own else own,
            patient=own if keeps_own else other,
            source=scope.options.source or "FHIR",
            happened_at=text_at(patient, "meta.lastUpdated"),
        )
        changes.append(check_change(change))
    yield from changes or [PassedOver(place, "a FHIR Patient is not a note")]


def _identifier(resource: Resource, reference: Resource, scope: Scope) -> Identifier | None:
    """Of the Patient that a Reference names, or None if it names another type of resource."""
    url = text_at(reference, "reference")
    target, relative = scope.resolve(resource, url), RELATIVE.search(url)
    kind = text_at(target, "resourceType") or (relative[1] if relative else text_at(reference, "type") or "Patient")
    if kind.rpartition("/")[2] != "Patient":
        return None
    # The id of a contained resource means nothing outside its container.
    if url.startswith("#") or (target and not text_at(target, "id")):
        found = _business_identifier(target)
    elif "?identifier=" in url:
        system = unquote(url.partition("?identifier=")[2].partition("&")[0]).rpartition("|")[0]
        found = _in_system(id_in(url), system)
    else:
        found = Identifier(text_at(target, "id") or id_in(url), server=_server_in(url) or _server_in(scope.full_url))
    return found if found.value else _business_identifier(reference)


def _own_identifier(patient: Resource, scope: Scope) -> Identifier:
    own = text_at(patient, "id")
    return Identifier(own, server=_server_in(scope.full_url)) if own else _business_identifier(patient)


def _business_identifier(holder: Resource) -> Identifier:
    first = next((each for each in objects_at(holder, "identifier") if text_at(each, "value")), {})
    return _in_system(text_at(first, "value"), text_at(first, "system"))


def _in_system(value: str, system: str) -> Identifier:
    if system.startswith("urn:oid:"):
        return Identifier(value, oid=system.removeprefix("urn:oid:"))
    return Identifier(value, system=system)


def _server_in(url: str) -> str:
    found = _SERVER.fullmatch(url)
    return found[1] if found else ""
