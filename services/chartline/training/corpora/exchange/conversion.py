"""Converts a corpus between formats. What is lost is found by reading each document back."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from itertools import accumulate
from pathlib import Path

from chartline.records.errors import InputError
from chartline.training.corpora.exchange import brat
from chartline.training.corpora.exchange.formats import (
    FORMATS,
    Format,
    read_documents,
    read_file,
    write_document,
    write_new,
)
from chartline.training.corpora.exchange.label_map import LabelMap
from chartline.training.corpora.exchange.standoff import COREFERENCE, Group, Standoff, merged


@dataclass
class Conversion:
    written: int = 0
    faults: list[InputError] = field(default_factory=list)
    lost: Counter[str] = field(default_factory=Counter)


def convert_corpus(source: Path, destination: Path, reading: Format, writing: Format, labels: LabelMap) -> Conversion:
    """A document that fails is listed, and the others are still written. Raises InputError if nothing can be."""
    if writing.write is None:
        raise InputError(f"the formats that can be written are {', '.join(n for n, f in FORMATS.items() if f.write)}")
    done, written = Conversion(), []
    for document in read_documents(source, reading):
        try:
            if isinstance(document, InputError):
                raise document
            whole, held = _chains_apart(document, labels) if writing.chains_only else (document, document)
            (back,) = read_file(write_document(held, destination, writing), writing)
        except InputError as error:
            done.faults.append(error)
            continue
        done.lost += document.unread + losses(whole, back, labels)
        written.append(replace(document, text=""))
    done.written = len(written)
    if writing is FORMATS["brat"] and written and not (destination / "annotation.conf").exists():
        write_new({destination / "annotation.conf": brat.configuration(written)})
    return done


def _chains_apart(document: Standoff, labels: LabelMap) -> tuple[Standoff, Standoff]:
    """The document with its coreference links joined into chains, and the same without its other groups."""
    pairs = [link for link in document.links if labels.is_coreference(link.label)]
    chains = [group for group in document.groups if labels.is_coreference(group.label)]
    others = [group for group in document.groups if group not in chains]
    if pairs:
        joined = merged([*(chain.members for chain in chains), *((link.source, link.target) for link in pairs)])
        chains = [Group(COREFERENCE, tuple(members)) for members in joined]
    held = replace(document, links=[link for link in document.links if link not in pairs], groups=chains)
    return replace(held, groups=chains + others), held


def losses(original: Standoff, copy: Standoff, labels: LabelMap) -> Counter[str]:
    """What the original says and the copy does not, counted by kind."""
    missing = _facts(original, labels) - _facts(copy, labels)
    lost = Counter(kind for kind, _ in missing)
    return lost + Counter({"texts whose white space changed": int(original.text != copy.text)})


def _facts(document: Standoff, labels: LabelMap) -> set[tuple[str, Hashable]]:
    # Places count visible characters, so that they survive added spaces.
    visible = [0, *accumulate(not character.isspace() for character in document.text)]
    places = {e.id: (visible[e.extent.begin], visible[e.extent.end]) for e in document.entities}
    facts: list[tuple[str, Hashable]] = []
    for entity in document.entities:
        place = places[entity.id]
        facts.append((f"entities labelled {entity.label}", place))
        facts += [(f"attributes named {name}", (place, value)) for name, value in entity.attributes.items()]
        covered = {at for span in entity.spans for at in range(visible[span.begin], visible[span.end])}
        if gaps := frozenset(range(*place)) - covered:
            facts.append(("gaps inside discontinuous entities", (place, gaps)))
    facts += [(f"links labelled {k.label}", (places[k.source], places[k.target])) for k in document.links]
    for group in document.groups:
        kind = "coreference chains" if labels.is_coreference(group.label) else f"groups labelled {group.label}"
        facts.append((kind, frozenset(places[member] for member in group.members)))
    return set(facts)
