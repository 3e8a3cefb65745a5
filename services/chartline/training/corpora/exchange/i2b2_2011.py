"""The i2b2 2011 coreference format: docs/NAME.txt, concepts/NAME.txt.con and chains/NAME.txt.chains."""

import re
from collections.abc import Iterator
from pathlib import Path

from chartline.records.errors import InputError
from chartline.records.mentions import Span
from chartline.training.corpora.exchange.standoff import COREFERENCE, Entity, Group, Standoff, lines_of, text_of
from chartline.training.corpora.exchange.tokens import ranges_of, tokens_of

_POSITIONS = re.compile(r'" ([0-9]+):([0-9]+) ([0-9]+):([0-9]+)\|\|(?=[ct]=")')
_TYPE = re.compile(r'\|\|t="([^"]+)"\s*$')


def read(path: Path) -> list[Standoff]:
    name = path.stem.removesuffix(".txt")
    text_file = _beside(path, ("docs", "txt"), (f"{name}.txt", name))
    if text_file is None:
        raise InputError(f"its text, {name}.txt, is neither beside it nor in ../docs")
    document = Standoff(name, text_of(text_file))
    lines = [
        [Span(*token.span()) for token in re.compile(r"\S+").finditer(document.text, *line.span())]
        for line in re.finditer(r"^.*$", document.text, re.MULTILINE)
    ]
    ids: dict[Span, str] = {}

    def add(span: Span, label: str) -> str:
        document.entities.append(entity := Entity(f"concept {len(document.entities) + 1}", label, (span,)))
        return ids.setdefault(span, entity.id)

    for label, spans in _records(path, lines):
        add(spans[0], label)
    if chains := _beside(path, ("chains",), (f"{name}.txt.chains", f"{name}.chains")):
        for label, spans in _records(chains, lines):
            members = tuple(ids.get(span) or add(span, label.removeprefix("coref ")) for span in spans)
            document.groups.append(Group(label.replace(" ", "_", 1), members))
    else:
        document.lacks = frozenset({"coreference"})
    return [document]


def _beside(path: Path, folders: tuple[str, ...], names: tuple[str, ...]) -> Path | None:
    places = (path.parent, *(path.absolute().parent.parent / folder for folder in folders))
    return next((place / name for place in places for name in names if (place / name).is_file()), None)


def _records(path: Path, lines: list[list[Span]]) -> Iterator[tuple[str, list[Span]]]:
    for number, record in enumerate(lines_of(path), 1):
        if not record.strip():
            continue
        label, positions = _TYPE.search(record), [map(int, found) for found in _POSITIONS.findall(record)]
        if label is None or not positions:
            raise InputError(f'{path.name}, line {number}: expected c="words" 1:0 1:1||t="type"')
        try:
            rows = [[], *lines]
            yield label[1], [Span(rows[a][first].begin, rows[b][last].end) for a, first, b, last in positions]
        except IndexError:
            raise InputError(f"{path.name}, line {number}: the text has no such line and token") from None


def write(document: Standoff) -> dict[str, str]:
    """The format counts words between spaces, so a space is added where an entity ends inside one."""
    tokens = tokens_of(document)
    pieces, positions = list[str](), list[str]()
    line, column, end = 1, -1, 0
    for token in tokens:
        gap = document.text[end : token.begin] or (" " if positions else "")
        line, column, end = line + gap.count("\n"), 0 if "\n" in gap else column + 1, token.end
        pieces.append(gap + document.text[token.begin : token.end])
        positions.append(f"{line}:{column}")
    concepts = {}
    for name, (first, last) in ranges_of(document.entities, tokens).items():
        words = " ".join(piece.strip() for piece in pieces[first : last + 1]).lower()
        concepts[name] = f'c="{words}" {positions[first]} {positions[last]}||'
    labels = {entity.id: entity.label for entity in document.entities}
    chains = []
    for group in document.groups:
        if members := [member for member in group.members if member in concepts]:
            kind = next((labels[m] for m in members if labels[m] != "pronoun"), "pronoun")
            if group.label.startswith(f"{COREFERENCE}_"):
                kind = group.label.removeprefix(f"{COREFERENCE}_")
            chains.append(f'{"".join(concepts[member] for member in members)}t="coref {kind}"\n')
    return {
        f"concepts/{document.name}.txt.con": "".join(f'{concepts[name]}t="{labels[name]}"\n' for name in concepts),
        f"chains/{document.name}.txt.chains": "".join(chains),
        f"docs/{document.name}.txt": "".join(pieces) + document.text[end:],
    }
