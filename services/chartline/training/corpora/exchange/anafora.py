"""Anafora XML, as in THYME: a folder NAME holds the text NAME and NAME.SCHEMA.ANNOTATOR.STATE.xml."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from chartline.records.dates import calendar_date
from chartline.training.corpora.exchange.standoff import (
    Entity,
    Group,
    Link,
    Standoff,
    numbered,
    span_of,
    text_of,
    xml_name,
    xml_of,
)

_TEMPORAL, _PARENT = "TemporalEntities", "parentsType"
_TLINKS = frozenset({"BEFORE", "CONTAINS", "OVERLAP", "BEGINS-ON", "ENDS-ON", "SIMULTANEOUS", "AFTER"})
_ALINKS = frozenset({"INITIATES", "REINITIATES", "CONTINUES", "TERMINATES"})
_REFERENCE = re.compile(r"[0-9]+@[er]@.+")
_REVISION_DATE = re.compile(r'\[meta [^\]]*rev_date="([0-9]{2})/([0-9]{2})/([0-9]{4})"')
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def text_files(annotations: list[Path]) -> list[Path]:
    """One path for each document, though it may have several XML files."""
    return list(dict.fromkeys(map(_text_file, annotations)))


def _text_file(xml: Path) -> Path:
    named_as_folder = xml.name.startswith(f"{xml.parent.name}.")
    return xml.with_name(xml.parent.name if named_as_folder else xml.name.split(".")[0])


def read(path: Path) -> list[Standoff]:
    """Reads one file of each schema: the gold one, else a completed one. Entities that they share are merged."""
    document = Standoff(path.name, text_of(path))
    files = sorted(file for file in path.parent.glob("*.xml") if _text_file(file) == path)
    chosen: dict[str, Path] = {}
    for file in sorted(files, key=lambda file: (".gold." not in file.name, ".completed." not in file.name)):
        chosen.setdefault(file.name[len(path.name) + 1 :].split(".")[0], file)
    document.unread.update("files of other annotators" for file in files if file not in chosen.values())
    for file in chosen.values():
        _add(xml_of(file), document)
    document.links = list(dict.fromkeys(document.links))
    if "Temporal-Entity" in chosen and "Temporal-Relation" not in chosen:
        document.lacks = frozenset({"containment"})
    if (match := _REVISION_DATE.search(document.text)) and calendar_date(day := match.expand(r"\3-\1-\2")):
        document.about["created_at"] = day
    return [document]


def _properties(element: Element) -> list[tuple[str, str]]:
    return [
        (child.tag, child.text.strip())
        for child in element.iterfind("properties/*")
        if child.text and child.text.strip()
    ]


def _add(root: Element, document: Standoff) -> None:
    known = {(entity.label, entity.spans): entity for entity in document.entities}
    ids, links, groups = {}, [], []
    for element in root.iterfind("annotations/entity"):
        name, label = element.findtext("id", "").strip(), element.findtext("type", "").strip()
        offsets = (pair.partition(",") for pair in element.findtext("span", "").split(";"))
        spans = tuple(span_of(begin, end, name) for begin, _, end in offsets)
        if (entity := known.get((label, spans))) is None:
            document.entities.append(entity := Entity(f"entity {len(document.entities) + 1}", label, spans))
        ids[name] = entity.id
        for key, value in [*_properties(element), (_PARENT, element.findtext(_PARENT) or _TEMPORAL)]:
            if _REFERENCE.fullmatch(value):
                links.append((key, name, value))
            elif (key, value) != (_PARENT, _TEMPORAL) and entity.attributes.setdefault(key, value) != value:
                document.unread["second values of an attribute"] += 1
    for element in root.iterfind("annotations/relation"):
        properties = _properties(element)
        references = [(key, value) for key, value in properties if _REFERENCE.fullmatch(value)]
        references.sort(key=lambda role: role[0] not in ("Source", "FirstInstance"))
        members, plain = [value for _, value in references], dict(p for p in properties if p not in references)
        label = plain.pop("Type", "") or element.findtext("type", "").strip()
        document.unread.update("attributes of relations" for _ in plain)
        if any(key in ("FirstInstance", "Coreferring_String") for key, _ in references):
            groups.append((label, members))
        else:
            links += [(label, members[0], other) for other in members[1:]]
            if len(members) < 2:
                document.unread.update(["relations with fewer than two arguments"])
    document.links += [Link(label, ids.get(source, ""), ids.get(target, "")) for label, source, target in links]
    document.groups += [Group(label, tuple(ids.get(m, "") for m in members)) for label, members in groups]


def _link_family(label: str) -> str | None:
    if label.upper() in _TLINKS:
        return "TLINK"
    return "ALINK" if label.upper() in _ALINKS else None


def write(document: Standoff) -> dict[str, str]:
    name, root = document.name, Element("data")
    SubElement(SubElement(root, "info"), "progress").text = "completed"
    annotations, ids = SubElement(root, "annotations"), numbered(document.entities, f"{{}}@e@{name}@gold")

    def add(tag: str, fields: dict[str, str], properties: list[tuple[str, str]]) -> None:
        element = SubElement(annotations, tag)
        for key, value in fields.items():
            SubElement(element, key).text = _NOT_IN_XML.sub(" ", value)
        holder = SubElement(element, "properties")
        for key, value in properties:
            SubElement(holder, xml_name(key)).text = _NOT_IN_XML.sub(" ", value)

    def add_relation(kind: str, parent: str, properties: list[tuple[str, str]]) -> None:
        number = len(annotations) - len(ids) + 1
        add("relation", {"id": f"{number}@r@{name}@gold", "type": kind, _PARENT: parent}, properties)

    for entity in document.entities:
        attributes, spans = dict(entity.attributes), ";".join(f"{span.begin},{span.end}" for span in entity.spans)
        fields = {"id": ids[entity.id], "span": spans, "type": entity.label}
        add("entity", fields | {_PARENT: attributes.pop(_PARENT, _TEMPORAL)}, list(attributes.items()))
    for link in document.links:
        family = _link_family(link.label)
        typed = [("Type", link.label)] if family else []
        ends = [("Source", ids[link.source]), *typed, ("Target", ids[link.target])]
        add_relation(family or link.label, "TemporalRelations", ends)
    for group in document.groups:
        first, *others = (ids[member] for member in group.members)
        add_relation(
            group.label, "CorefChains", [("FirstInstance", first), *(("Coreferring_String", o) for o in others)]
        )
    indent(root)
    xml = f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'
    return {f"{name}/{name}": document.text, f"{name}/{name}.chartline.gold.completed.xml": xml}
