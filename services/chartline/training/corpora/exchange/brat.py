"""brat's stand-off format: NAME.txt and NAME.ann."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

from chartline.records.errors import InputError
from chartline.records.mentions import Span
from chartline.training.corpora.exchange.standoff import (
    FLAG,
    Entity,
    Group,
    Link,
    Standoff,
    escaped,
    lines_of,
    numbered,
    text_of,
)

# brat's attributes take values from a fixed list, so these go in the annotation's note, as `name=value | ...`.
_FREE_TEXT = frozenset({"value", "val", "dvalue", "note", "reference"})
_NOTE_FIELD = re.compile(r"([^\s=]+)=(\S*)")


def read(path: Path) -> list[Standoff]:
    document = Standoff(path.stem, text_of(path.with_suffix(".txt")))
    lines = [(number, line.split("\t", 2)) for number, line in enumerate(lines_of(path), 1) if line.strip()]
    # An event (E) stands for its trigger, and may be used before the line that defines it.
    lines.sort(key=lambda line: {"T": 0, "E": 1}.get(line[1][0][:1], 2))
    entities: dict[str, Entity] = {}
    quoted: list[tuple[int, Entity, str]] = []
    for number, (name, *fields) in lines:
        try:
            if name.startswith("T"):
                label, offsets = fields[0].split(" ", 1)
                spans = tuple(Span(int(begin), int(end)) for begin, end in map(str.split, offsets.split(";")))
                entities[name] = Entity(name, unquote(label), spans)
                document.entities.append(entities[name])
                quoted += [(number, entities[name], words) for words in fields[1:]]
            else:
                _read_line(name, fields, entities, document)
        except (ValueError, IndexError, KeyError):
            raise InputError(f"line {number} is not a brat annotation") from None
    document.text = _text_that_fits(document.text, quoted)
    ids = {name: entity.id for name, entity in entities.items()}
    document.links = [Link(k.label, ids.get(k.source, k.source), ids.get(k.target, k.target)) for k in document.links]
    document.groups = [Group(g.label, tuple(ids.get(m, m) for m in g.members)) for g in document.groups]
    return [document]


def _read_line(name: str, fields: list[str], entities: dict[str, Entity], document: Standoff) -> None:
    label, *arguments = fields[0].split()
    roles = [argument.rpartition(":") for argument in arguments]
    if name[0] == "E":
        entities[name] = entities[label.rpartition(":")[2]]
        document.links += [Link(unquote(role), name, target) for role, _, target in roles]
    elif name[0] == "R":
        document.links.append(Link(unquote(label), roles[0][2], roles[1][2]))
    elif name[0] == "*":
        document.groups.append(Group(unquote(label), tuple(arguments)))
    elif name[0] not in "AMN#":
        raise ValueError
    elif arguments[0] not in entities:
        document.unread["remarks on something that is not an entity"] += 1
    else:
        attributes = entities[arguments[0]].attributes
        if name[0] == "#":
            given = _note_fields(fields[1] if fields[1:] else "")
        else:
            given = {"reference" if name[0] == "N" else unquote(label): unquote(" ".join(arguments[1:])) or FLAG}
        document.unread.update(
            "second values of an attribute" for key in given if attributes.get(key, given[key]) != given[key]
        )
        attributes.update(given | attributes)


def _note_fields(note: str) -> dict[str, str]:
    matches = [_NOTE_FIELD.fullmatch(part.strip()) for part in note.split(" | ")]
    if all(matches):
        return {unquote(match[1]): unquote(match[2]) for match in matches if match}
    return {"note": note.strip()} if note.strip() else {}


def _text_that_fits(text: str, quoted: list[tuple[int, Entity, str]]) -> str:
    """Some tools count a Windows line end as one character. The words that the annotations quote tell which."""

    def misfits(candidate: str) -> Iterator[int]:
        for number, entity, words in quoted:
            if "".join("".join(candidate[s.begin : s.end] for s in entity.spans).split()) != "".join(words.split()):
                yield number

    for candidate in (text, text.replace("\r\n", "\n"), text.removeprefix("\ufeff")):
        if next(misfits(candidate), None) is None:
            return candidate
    raise InputError(f"line {next(misfits(text))} quotes other words than the text has at its offsets")


def write(document: Standoff) -> dict[str, str]:
    ids, lines = numbered(document.entities, "T{}"), []
    for entity in document.entities:
        spans = [piece for span in entity.spans for piece in _within_lines(document.text, span)]
        offsets = ";".join(f"{span.begin} {span.end}" for span in spans)
        words = " ".join(document.text[span.begin : span.end] for span in spans)
        lines.append(f"{ids[entity.id]}\t{_label(entity.label)} {offsets}\t{words}")
    listed = [(e, name, value) for e in document.entities for name, value in _listed(e).items()]
    for number, (entity, name, value) in enumerate(listed, 1):
        lines.append(f"A{number}\t{_label(name)} {ids[entity.id]}" + ("" if value == FLAG else f" {escaped(value)}"))
    for entity in document.entities:
        free = {name: value for name, value in entity.attributes.items() if name not in _listed(entity)}
        if free:
            note = " | ".join(f"{escaped(name, '=')}={escaped(value)}" for name, value in free.items())
            if free.keys() == {"note"} and free["note"].isprintable() and _note_fields(free["note"]) == free:
                note = free["note"]
            lines.append(f"#{ids[entity.id][1:]}\tAnnotatorNotes {ids[entity.id]}\t{note}")
    for number, link in enumerate(document.links, 1):
        lines.append(f"R{number}\t{_label(link.label)} Arg1:{ids[link.source]} Arg2:{ids[link.target]}")
    lines += [f"*\t{_label(g.label)} {' '.join(ids[member] for member in g.members)}" for g in document.groups]
    return {f"{document.name}.ann": "".join(f"{line}\n" for line in lines), f"{document.name}.txt": document.text}


def _label(label: str) -> str:
    return escaped(label, ":")


def _listed(entity: Entity) -> dict[str, str]:
    return {name: value for name, value in entity.attributes.items() if value and name not in _FREE_TEXT}


def _within_lines(text: str, span: Span) -> list[Span]:
    """brat holds no line break inside a fragment."""
    return [Span(*piece.span()) for piece in re.compile(r"[^\r\n]+").finditer(text, span.begin, span.end)] or [
        Span(span.begin, span.begin)
    ]


def configuration(documents: Iterable[Standoff]) -> str:
    """An annotation.conf that lets brat edit every label of these documents."""
    entities, links, groups = set(), set(), set()
    values, owners = defaultdict(set), defaultdict(set)
    for document in documents:
        links |= {_label(link.label) for link in document.links}
        groups |= {_label(group.label) for group in document.groups}
        for entity in document.entities:
            entities.add(_label(entity.label))
            for name, value in _listed(entity).items():
                values[_label(name)].add(escaped(value))
                owners[_label(name)].add(_label(entity.label))
    between = "Arg1:<ENTITY>, Arg2:<ENTITY>"
    lines = ["[entities]", *sorted(entities), "", "[relations]", f"<OVERLAP>\t{between}, <OVL-TYPE>:<ANY>"]
    lines += [f"{label}\t{between}" for label in sorted(links - groups)]
    lines += [f"{label}\t{between}, <REL-TYPE>:symmetric-transitive" for label in sorted(groups)]
    lines += ["", "[events]", "", "[attributes]"]
    for name in sorted(values):
        choices = "" if values[name] == {FLAG} else f", Value:{'|'.join(sorted(values[name]))}"
        lines.append(f"{name}\tArg:{'|'.join(sorted(owners[name]))}{choices}")
    return "\n".join(lines) + "\n"
