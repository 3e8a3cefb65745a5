"""The narrative and header of an HL7 CDA document. Its coded entries are not read."""

from dataclasses import replace

from lxml import etree

from chartline.formats.documents.encoded import from_base64
from chartline.formats.documents.extracted import Extracted, Extractor
from chartline.formats.documents.markup import Layout, local_name, parse_xml
from chartline.formats.spelled_dates import compact_moment
from chartline.records.errors import InputError
from chartline.records.feed import Identifier


def read_cda(source: str, id_type: str | None, extract: Extractor) -> Extracted:
    """`extract` reads a body that is another document. Raises InputError."""
    root = parse_xml(source.encode("utf-8", "replace"), "utf-8")
    if local_name(root) != "ClinicalDocument":
        raise InputError("it is XML but not a CDA document; FHIR and HL7 v2 are not read as XML")
    return replace(_body(root, extract), fields=_header(root, id_type))


def _body(root: etree._Element, extract: Extractor) -> Extracted:
    for body in _find(root, "component/nonXMLBody/text"):
        data = "".join(map(str, body.itertext()))
        if not data.strip():
            raise InputError("the CDA body is empty, or given only by a reference, which is never fetched")
        if body.get("compression"):
            raise InputError("the CDA body is compressed, which is not read")
        return extract(
            from_base64(data) if body.get("representation") == "B64" else data.encode(), body.get("mediaType", "")
        )
    sections = []
    for section in root.iter("{*}section"):
        layout = Layout()
        for part in (*_find(section, "title"), *_find(section, "text")):
            layout.add(part)
        sections.append(layout.close())
    return Extracted("\n\n".join(filter(None, sections)))


def _header(root: etree._Element, id_type: str | None) -> dict[str, object]:
    patients = [
        element
        for element in _find(root, "recordTarget/patientRole/id")
        if id_type in (None, element.get("root"), element.get("assigningAuthorityName"))
    ]
    replaced = [r for r in _find(root, "relatedDocument") if r.get("typeCode") == "RPLC"]
    note_id, parent = _id(_find(root, "id")), _id([i for r in replaced for i in _find(r, "parentDocument/id")])
    restricted = any(code.get("code") in ("R", "V") for code in root.iter("{*}confidentialityCode"))
    version = _attribute(root, "versionNumber", "value")
    return {
        "patient_id": _id(patients),
        "identifier": _identifier(patients),
        "note_id": note_id,
        "created_at": compact_moment(_attribute(root, "effectiveTime", "value")),
        "version": version if version.isdecimal() else None,
        "replaces": parent if parent != note_id else None,
        "confidentiality": "restricted" if restricted else None,
        "note_type": _attribute(root, "code", "displayName"),
        "encounter_id": _id(_find(root, "componentOf/encompassingEncounter/id")),
        "birth_date": compact_moment(_attribute(root, "recordTarget/patientRole/patient/birthTime", "value")[:8]),
    }


def _find(parent: etree._Element, path: str) -> list[etree._Element]:
    return list(parent.iterfind("/".join(f"{{*}}{step}" for step in path.split("/"))))


def _attribute(parent: etree._Element, path: str, name: str) -> str:
    return next((element.get(name, "") for element in _find(parent, path)), "")


def _identifier(elements: list[etree._Element]) -> Identifier | None:
    """The id that `_id` gives, with the authority that assigned it."""
    first = next((element for element in elements if not element.get("nullFlavor")), None)
    if first is None or not first.get("extension", "").strip():
        return None
    return Identifier(first.get("extension", ""), first.get("assigningAuthorityName", ""), first.get("root", ""))


def _id(elements: list[etree._Element]) -> str | None:
    # With a null flavour, the root names only the authority, which many patients share.
    return next((e.get("extension") or e.get("root") for e in elements if not e.get("nullFlavor")), None)
