"""The i2b2 2012 temporal format: NAME.xml. Its files hold bare ampersands, so no XML parser can read them."""

import re
from pathlib import Path
from xml.sax.saxutils import escape, unescape

from chartline.records.dates import calendar_date
from chartline.records.errors import InputError
from chartline.training.corpora.exchange.standoff import Entity, Link, Standoff, span_of, text_of, xml_name

_FILE = re.compile(r"<TEXT><!\[CDATA\[(.*)\]\]></TEXT>\s*<TAGS\s*/?>(.*)", re.DOTALL)
_TAG = re.compile(r"^\s*<([\w.-]+) (.*)/>\s*$", re.MULTILINE)
_ATTRIBUTE = re.compile(r'([\w.-]+)="(.*?)"(?=\s+[\w.-]+="|\s*$)')
_ESCAPES = {'"': "&quot;", "'": "&apos;", "\n": "&#10;"}
_RESERVED = ("id", "start", "end", "text")
_CDATA_END, _SPLIT_CDATA_END = "]]>", "]]]]><![CDATA[>"


def read(path: Path) -> list[Standoff]:
    content = _FILE.search(text_of(path))
    if content is None:
        raise InputError("it has no <TEXT> and <TAGS>")
    document, quoted = Standoff(path.stem, content[1].replace(_SPLIT_CDATA_END, _CDATA_END)), []
    characters = {name: character for character, name in _ESCAPES.items()}
    for tag, rest in _TAG.findall(content[2]):
        fields = {name: unescape(value, characters) for name, value in _ATTRIBUTE.findall(rest)}
        name = fields.get("id", tag)
        if "fromID" in fields:
            document.links.append(Link(fields.get("type") or tag, fields["fromID"], fields.get("toID", "")))
            continue
        span = span_of(fields.get("start"), fields.get("end"), name)
        attributes = {key: value for key, value in fields.items() if value and key not in _RESERVED}
        document.entities.append(Entity(name, tag, (span,), attributes))
        quoted.append((span, fields.get("text", "").split()))
        day = calendar_date(fields.get("dvalue")) or ""
        if tag == "SECTIME" and day.count("-") == 2:
            document.about["created_at"] = max(day, document.about.get("created_at", ""))
    # Offsets count a Windows line end as one character or two, depending on who wrote the file.
    document.text = max(
        (document.text, document.text.replace("\r\n", "\n")),
        key=lambda text: sum(text[span.begin : span.end].split() == words for span, words in quoted),
    )
    misfits = (span for span, words in quoted if document.text[span.begin : span.end].split() != words)
    document.unread.update("quotations that differ from the text at their offsets" for _ in misfits)
    return [document]


def write(document: Standoff) -> dict[str, str]:
    ids, words, tags = {}, {}, []
    for number, entity in enumerate(document.entities):
        tag, span = xml_name(entity.label), entity.extent
        ids[entity.id], words[entity.id] = f"{tag[0]}{number}", " ".join(document.text[span.begin : span.end].split())
        fields = dict(zip(_RESERVED, (ids[entity.id], str(span.begin), str(span.end), words[entity.id]), strict=True))
        tags.append(_tag(tag, fields | {xml_name(k): v for k, v in entity.attributes.items() if k not in _RESERVED}))
    for number, link in enumerate(document.links):
        source = {"fromID": ids[link.source], "fromText": words[link.source]}
        target = {"toID": ids[link.target], "toText": words[link.target]}
        tags.append(_tag("TLINK", {"id": f"TL{number}", **source, **target, "type": link.label}))
    lines = (
        '<?xml version="1.0" encoding="UTF-8" ?>',
        "<ClinicalNarrativeTemporalAnnotation>",
        f"<TEXT><![CDATA[{document.text.replace(_CDATA_END, _SPLIT_CDATA_END)}]]></TEXT>",
        *("<TAGS>", *tags, "</TAGS>"),
        "</ClinicalNarrativeTemporalAnnotation>",
    )
    return {f"{document.name}.xml": "\n".join(lines) + "\n"}


def _tag(name: str, fields: dict[str, str]) -> str:
    return f"<{name} " + "".join(f'{key}="{escape(value, _ESCAPES)}" ' for key, value in fields.items()) + "/>"
