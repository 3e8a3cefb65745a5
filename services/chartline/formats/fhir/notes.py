"""The note that a DocumentReference or DiagnosticReport is."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta

from chartline.formats.documents import Extracted
from chartline.formats.fhir.attachments import body_of
from chartline.formats.fhir.labels import UNKNOWN_LABEL, confidentiality_of
from chartline.formats.fhir.paths import WHOLE_DAY, Resource, Scope, id_in, objects_at, own_id, text_at, values_at
from chartline.formats.fhir.patients import subject_fields
from chartline.formats.fields import UNDATED_RETRACTION, build_note, digest
from chartline.formats.items import Item, PassedOver
from chartline.formats.local_time import in_local_time
from chartline.records.feed import CORRECTED, FINAL, PENDING, SUPERSEDED, WHOLE, Feed

# The kinds of resource that are notes, each with the times that may date it.
DATES = {
    "DocumentReference": ("content.attachment.creation", "context.period.start", "context.period.end", "date"),
    "DiagnosticReport": ("effectiveDateTime", "effectivePeriod.start", "issued"),
}
_STAGES = {
    **dict.fromkeys(("registered", "partial", "preliminary"), PENDING),
    **dict.fromkeys(("amended", "corrected", "appended"), CORRECTED),
}


def is_withdrawn(resource: Resource) -> bool:
    return bool(_statuses(resource) & {"entered-in-error", "cancelled", "superseded"})


def _statuses(resource: Resource) -> set[str]:
    return {text_at(resource, "status"), text_at(resource, "docStatus")}


def read_note(resource: Resource, place: str, scope: Scope) -> Iterator[Item]:
    """Raises InputError."""
    kind, retracted = resource["resourceType"], is_withdrawn(resource)
    in_error = bool(_statuses(resource) & {"entered-in-error", "cancelled"})
    replaced = [] if in_error else _targets(resource, "replaces", scope)
    body = Extracted("") if retracted else body_of(resource, scope)
    if body is None and not replaced:
        yield PassedOver(place, f"the {kind} has no text")
        return
    body, day = body or Extracted(""), _written_at(resource)
    note_id = own_id(resource) or scope.full_url.removeprefix("urn:uuid:") or digest(day, body.text)
    replaced = [name for name in replaced if name != note_id]
    parents = [name for name in _targets(resource, "appends", scope) if name != note_id]
    version, (confidentiality, is_unknown) = text_at(resource, "meta.versionId"), confidentiality_of(resource)
    if body.fields.get("confidentiality") == "restricted":
        confidentiality = "restricted"
    fields = {
        **subject_fields(resource, scope),
        "note_id": note_id,
        "created_at": day or body.fields.get("created_at") or (UNDATED_RETRACTION if retracted else None),
        "text": body.text,
        "version": version if re.fullmatch("[0-9]{1,18}", version) else None,
        "updated_at": text_at(resource, "meta.lastUpdated") or text_at(resource, "issued"),
        "status": "retracted" if retracted else "current",
        "replaces": next((name for name in replaced if "|" not in name), None),
        "confidentiality": confidentiality,
        "note_type": text_at(resource, "type.text", "type.coding.display", "code.text", "code.coding.display"),
        "encounter_id": id_in(text_at(resource, "context.encounter.reference", "encounter.reference")),
        "metadata": {"addendum_to": parents[0]} if parents else {},
        "feed": _feed(resource, SUPERSEDED if retracted and not in_error else WHOLE, replaced),
    }
    if kind == "DiagnosticReport":
        # An id is unique only within its type of resource.
        fields["source"] = "/".join(filter(None, (scope.options.source, kind)))
    no_date = f"none of {', '.join(DATES[kind])} gives a day"
    yield build_note(fields, scope.options, "the subject refers to no Patient", no_date)
    if retracted and not in_error:
        yield PassedOver(place, "the DocumentReference is superseded, so it feeds no timeline")
    if is_unknown:
        yield PassedOver(place, UNKNOWN_LABEL)
    yield from (PassedOver(place, remark) for remark in body.remarks)


def _feed(resource: Resource, effect: str, replaced: list[str]) -> Feed:
    version, updated = text_at(resource, "meta.versionId"), text_at(resource, "meta.lastUpdated")
    stage = next((_STAGES[status] for status in sorted(_statuses(resource)) if status in _STAGES), FINAL)
    identifiers = objects_at(resource, "masterIdentifier") + objects_at(resource, "identifier")
    # An identifier that is given without its system fits by its value.
    names = [name for each in identifiers for name in (_token(each), f"|{text_at(each, 'value')}")]
    return Feed(
        effect=effect,
        # A server's own order of versions has the last word.
        stage=FINAL if version or updated else stage,
        is_original=version == "1" if version or updated else stage != CORRECTED,
        ranked_by_time=bool(updated),
        names=tuple(name for name in dict.fromkeys(names) if not name.endswith("|")),
        replaces=tuple(replaced),
    )


def _targets(resource: Resource, code: str, scope: Scope) -> list[str]:
    """The notes that it relates to in this way, each by its id or else as `system|value`."""
    names = []
    for relation in (each for each in objects_at(resource, "relatesTo") if text_at(each, "code") == code):
        for target in objects_at(relation, "target"):
            url = text_at(target, "reference")
            if "?identifier=" in url:
                names.append(f"|{id_in(url)}")
            elif found := own_id(scope.resolve(resource, url)) or id_in(url):
                names.append(found)
            else:
                names += [_token(each) for each in objects_at(target, "identifier") if text_at(each, "value")]
    return names


def _token(identifier: Resource) -> str:
    return f"{text_at(identifier, 'system')}|{text_at(identifier, 'value')}"


def _written_at(resource: Resource) -> str | None:
    """In the zone of the care, where the resource shows it. `date` is when a note was indexed, maybe years later."""
    paths = DATES[resource["resourceType"]]
    given = [str(value) for path in paths for value in values_at(resource, path)]
    times = {path: in_local_time(time, given) for path in paths if WHOLE_DAY.match(time := text_at(resource, path))}
    start, end, indexed = (times.get(path) for path in ("context.period.start", "context.period.end", "date"))
    if "content.attachment.creation" not in times and start and end and _is_a_stay(start, end):
        # A note of a stay was written when it was indexed, or by the stay's end.
        return indexed if indexed and start[:10] <= indexed[:10] <= end[:10] else end
    return next(iter(times.values()), None)


def _is_a_stay(start: str, end: str) -> bool:
    with suppress(ValueError):
        first, last = (datetime.fromisoformat(time).replace(tzinfo=None) for time in (start, end))
        return last - first >= timedelta(days=1)
    return False
