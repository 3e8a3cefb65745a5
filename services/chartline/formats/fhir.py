"""Notes from FHIR R4 DocumentReference and DiagnosticReport resources, alone or in Bundles. Nothing is fetched."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import unquote, unquote_to_bytes

from chartline.files import limits
from chartline.formats.documents import Extracted, extract
from chartline.formats.documents.encoded import from_base64
from chartline.formats.fields import UNDATED_RETRACTION, adds_to, build_note, digest
from chartline.formats.items import Fault, Item, PassedOver, ReadOptions, guarded
from chartline.records.errors import InputError

Resource = Mapping[str, Any]

_DATES = {
    "DocumentReference": ("content.attachment.creation", "date", "context.period.start"),
    "DiagnosticReport": ("effectiveDateTime", "effectivePeriod.start", "issued"),
}
# HL7's confidentiality codes, then its sensitivity codes and the policies that forbid sharing.
_RESTRICTED = {"R", "V", "ETH", "ETHUD", "OPIOIDUD", "SUD", "BH", "MH", "PSY", "PSYTHPN", "HIV", "STD", "SDV", "SEX"}
_RESTRICTED |= {"GDIS", "TBOO", "CEL", "VIP", "42CFRPART2"}
_RELATIVE = re.compile(r"(?:^|/)([A-Z][A-Za-z]+)/([^/?]+)(?:/_history/[^/]+)?/?$")
_WHOLE_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_BEST_TYPES = ("text/plain", "text/html", "application/xhtml+xml", "text/rtf", "application/rtf")


def read_resource(resource: Resource, place: str, options: ReadOptions) -> Iterator[Item]:
    """Raises InputError if the resource itself is at fault; an entry of a Bundle gives a Fault."""
    return _read(resource, place, _Scope(options, {}, 0), "")


@dataclass(frozen=True, slots=True)
class _Scope:
    options: ReadOptions
    # The resources at hand, by each reference that may name them.
    known: Mapping[str, Resource]
    depth: int

    def resolve(self, resource: Resource, reference: str) -> Resource:
        if reference.startswith("#"):
            return next((r for r in _objects(resource, "contained") if _text(r, "id") == reference[1:]), {})
        relative = _RELATIVE.search(reference)
        return self.known.get(reference) or self.known.get("/".join(relative.groups()) if relative else "", {})


def _read(resource: Resource, place: str, scope: _Scope, full_url: str) -> Iterator[Item]:
    kind = _text(resource, "resourceType")
    if kind == "Bundle":
        yield from _bundle(resource, place, scope)
    elif kind in _DATES:
        yield from _notes(resource, place, scope, full_url)
    elif re.fullmatch("[A-Z][a-z][A-Za-z]{1,40}", kind) and kind.lower() not in map(str.lower, _DATES):
        yield PassedOver(place, f"a FHIR {kind} is not a note")
    else:
        raise InputError("'resourceType' names no FHIR resource")


def _bundle(bundle: Resource, place: str, scope: _Scope) -> Iterator[Item]:
    if scope.depth >= limits.CONTAINER_DEPTH:
        raise InputError(f"Bundles are nested beyond the limit of {limits.CONTAINER_DEPTH}")
    entries = [(entry, next(iter(_objects(entry, "resource")), {})) for entry in _objects(bundle, "entry")]
    known = {f"{_text(r, 'resourceType')}/{_text(r, 'id')}": r for _, r in entries}
    known |= {url: resource for entry, resource in entries if (url := _text(entry, "fullUrl"))}
    inner = _Scope(scope.options, known, scope.depth + 1)
    if not any(resource for _, resource in entries):
        yield PassedOver(place, "the FHIR Bundle holds no resource")
    for number, (entry, resource) in enumerate(entries, 1):
        here = f"{place}, entry {number}"
        if _text(entry, "request.method") == "DELETE" and _text(entry, "request.url").startswith(tuple(_DATES)):
            yield Fault(here, "a DELETE names no patient: send the resource with the status entered-in-error")
        elif resource:
            yield from guarded(_read(resource, here, inner, _text(entry, "fullUrl")), here)


def _notes(resource: Resource, place: str, scope: _Scope, full_url: str) -> Iterator[Item]:
    kind = resource["resourceType"]
    retracted = bool({_text(resource, "status"), _text(resource, "docStatus")} & {"entered-in-error", "cancelled"})
    replaced = [
        _target_id(resource, target, scope)
        for relation in _objects(resource, "relatesTo")
        if _text(relation, "code") == "replaces" and not retracted
        for target in _objects(relation, "target")
    ]
    body = Extracted("") if retracted else _body(resource, scope)
    if body is None and not replaced:
        yield PassedOver(place, f"the {kind} has no text")
        return
    body = body or Extracted("")
    day = next((day for path in _DATES[kind] if _WHOLE_DAY.match(day := _text(resource, path))), None)
    note_id = _own_id(resource) or full_url.removeprefix("urn:uuid:") or digest(day, body.text)
    replaced = [target for target in replaced if target and target != note_id]
    version = _text(resource, "meta.versionId")
    fields = {
        **_patient(resource, scope),
        "note_id": note_id,
        "created_at": day or body.fields.get("created_at") or (UNDATED_RETRACTION if retracted else None),
        "text": body.text,
        "version": version if re.fullmatch("[0-9]{1,18}", version) else None,
        "updated_at": _text(resource, "meta.lastUpdated") or _text(resource, "issued"),
        "status": "retracted" if retracted else "current",
        "replaces": next(iter(replaced), None),
        "confidentiality": "restricted" if _restricted(resource) else body.fields.get("confidentiality"),
        "note_type": _text(resource, "type.text", "type.coding.display", "code.text", "code.coding.display"),
        "encounter_id": _id_in(_text(resource, "context.encounter.reference", "encounter.reference")),
    }
    if kind == "DiagnosticReport":
        # An id is unique only within its type of resource.
        fields["source"] = "/".join(filter(None, (scope.options.source, kind)))
    no_date = f"none of {', '.join(_DATES[kind])} gives a day"
    note = build_note(fields, scope.options, "the subject refers to no Patient", no_date)
    yield note
    # A note can hide only one other, so the rest are retracted, by a revision that none can outrank.
    for other in replaced[1:]:
        yield build_note(fields | _OUTRANKING_RETRACTION | {"note_id": other}, scope.options)
    yield from (PassedOver(place, remark) for remark in body.remarks)


_OUTRANKING_RETRACTION = {"status": "retracted", "text": "", "replaces": None, "version": 2**63 - 1}


def _body(resource: Resource, scope: _Scope) -> Extracted | None:
    """Attachments of one type are parts of the note; those of other types are renditions, of which one is enough."""
    renditions: dict[str, list[Resource]] = {}
    for attachment in _objects(resource, "content.attachment") + _objects(resource, "presentedForm"):
        if "data" in attachment or "url" in attachment:
            renditions.setdefault(_text(attachment, "contentType").split(";")[0].strip().lower(), []).append(attachment)
    body, causes = None, []
    for media_type in sorted(renditions, key=lambda name: (*_BEST_TYPES, name).index(name)):
        parts, failed = [], []
        for attachment in renditions[media_type]:
            try:
                parts.append(_attachment(resource, attachment, scope))
            except InputError as error:
                failed.append(str(error))
        causes += failed
        if parts:
            remarks = (*(r for part in parts for r in part.remarks), *(f"one attachment: {cause}" for cause in failed))
            body = Extracted("\n\n".join(dict.fromkeys(part.text for part in parts)), parts[0].fields, remarks)
            if body.text.strip():
                break
    if body is None and _text(resource, "text.status") == "additional":
        body = extract(_text(resource, "text.div").encode("utf-8", "replace"), "text/html")
    if (conclusion := _text(resource, "conclusion")) and body is None:
        return Extracted(conclusion, remarks=tuple(f"only the conclusion was read: {cause}" for cause in causes))
    if body is None and causes:
        raise InputError(causes[0])
    if body is not None and adds_to(body.text, conclusion):
        return replace(body, text=f"{body.text}\n\n{conclusion}")
    return body


def _attachment(resource: Resource, attachment: Resource, scope: _Scope) -> Extracted:
    url, media_type = _text(attachment, "url"), _text(attachment, "contentType")
    if url.startswith("data:") and not attachment.get("data"):
        header, _, data = url.removeprefix("data:").partition(",")
        return extract(from_base64(data) if header.endswith("base64") else unquote_to_bytes(data), media_type or header)
    holder = scope.resolve(resource, url) if url and not attachment.get("data") else attachment
    if not isinstance(holder.get("data"), str):
        raise InputError(
            "the attachment is given only by a URL, which is never fetched: put its data in the resource or the Bundle"
            if url
            else "the attachment's data is not Base64"
        )
    return extract(from_base64(holder["data"]), media_type or _text(holder, "contentType"))


def _patient(resource: Resource, scope: _Scope) -> dict[str, object]:
    reference = _text(resource, "subject.reference")
    target, relative = scope.resolve(resource, reference), _RELATIVE.search(reference)
    kind = _text(target, "resourceType") or (relative[1] if relative else "Patient")
    if kind != "Patient":
        raise InputError("the subject is not a Patient")
    # The id of a contained resource means nothing outside its container.
    found = _text(target, "identifier.value") if reference.startswith("#") else _own_id(target) or _id_in(reference)
    birth = _text(target, "birthDate")
    return {
        "patient_id": found or _text(resource, "subject.identifier.value"),
        "birth_date": birth if _WHOLE_DAY.fullmatch(birth) else None,
    }


def _target_id(resource: Resource, target: Resource, scope: _Scope) -> str:
    reference = _text(target, "reference")
    return _own_id(scope.resolve(resource, reference)) or _id_in(reference) or _text(target, "identifier.value")


def _own_id(resource: Resource) -> str:
    return _text(resource, "id", "masterIdentifier.value", "identifier.value")


def _id_in(reference: str) -> str:
    if "?identifier=" in reference:
        return unquote(reference.partition("?identifier=")[2].partition("&")[0]).rpartition("|")[2]
    relative = _RELATIVE.search(reference)
    return relative[2] if relative else reference.removeprefix("urn:uuid:")


def _restricted(resource: Resource) -> bool:
    codes = _values(resource, "securityLabel.coding.code") + _values(resource, "meta.security.code")
    return any(isinstance(code, str) and code.upper() in _RESTRICTED for code in codes)


def _values(resource: Resource, path: str) -> list[Any]:
    """All that a dotted path leads to, through any lists. A part of the wrong shape leads nowhere."""
    found: list[Any] = [resource]
    for key in path.split("."):
        children = [parent[key] for parent in found if isinstance(parent, dict) and key in parent]
        found = [item for child in children for item in (child if isinstance(child, list) else [child])]
    return found


def _objects(resource: Resource, path: str) -> list[Resource]:
    return [value for value in _values(resource, path) if isinstance(value, dict)]


def _text(resource: Resource, *paths: str) -> str:
    values = (value for path in paths for value in _values(resource, path))
    return next((str(value) for value in values if type(value) in (str, int) and value != ""), "")
