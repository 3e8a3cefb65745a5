"""The UIMA XMI of E3C's first layer (Magnini et al. 2020)."""

from bisect import bisect_left
from pathlib import Path

from chartline.records.errors import InputError
from chartline.records.mentions import Span
from chartline.training.corpora.exchange.standoff import Entity, Link, Standoff, span_of, xml_of

_ID, _LAYERS = "{http://www.omg.org/XMI}id", "{http:///webanno/custom.ecore}*"
_LINK_LISTS = ("TLINK", "ALINK", "timexLink", "PERTAINSTO")
_NOT_ATTRIBUTES = (_ID, "sofa", "begin", "end", *_LINK_LISTS)
_ABOUT = {"docTime": "created_at", "docLanguage": "language"}


def read(path: Path) -> list[Standoff]:
    root = xml_of(path)
    sofa = root.find("{*}Sofa")
    if sofa is None:
        raise InputError("it is not XMI: it has no Sofa")
    # E3C relates events to the day of publication, which says nothing about a note's own time.
    document = Standoff(path.stem, sofa.get("sofaString", ""), lacks=frozenset({"dct"}))
    # UIMA counts UTF-16 units, of which a character beyond the basic plane takes two.
    wide = [index for index, character in enumerate(document.text) if character > "\uffff"]
    units = [index + earlier for earlier, index in enumerate(wide)]
    elements = {element.get(_ID, ""): element for element in root.iterfind(_LAYERS)}
    for name, element in elements.items():
        label = element.tag.rpartition("}")[2]
        if label == "METADATA":
            document.about = {ours: element.attrib[key] for key, ours in _ABOUT.items() if element.get(key)}
        elif "begin" in element.attrib:
            given = span_of(element.get("begin"), element.get("end"), f"element {name}")
            span = Span(*(edge - bisect_left(units, edge) for edge in (given.begin, given.end)))
            attributes = {key: value for key, value in element.items() if value.strip() and key not in _NOT_ATTRIBUTES}
            document.entities.append(Entity(name, label, (span,), {k: v.strip() for k, v in attributes.items()}))
            for key in _LINK_LISTS:
                links = (elements[n].attrib if n in elements else {} for n in element.get(key, "").split())
                document.links += [Link(link.get("role", key), name, link.get("target", "")) for link in links]
    return [document]
