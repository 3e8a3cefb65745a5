"""CoNLL-2012: the word in column 4, entities in column 11, and coreference in the last column.

Two additions keep what the format has no place for. An entity that ends while a later one is still open closes
with the number of those, as in `*1)`. A chain's label is given as `7=label` in a column before the last.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from chartline.records.errors import InputError
from chartline.records.mentions import Span
from chartline.training.corpora.exchange.conll2003 import WORDS
from chartline.training.corpora.exchange.standoff import (
    COREFERENCE,
    MENTION,
    Entity,
    Group,
    Standoff,
    escaped,
    lines_of,
)
from chartline.training.corpora.exchange.tokens import Range, placed, ranges_of, sentence_ends, tokens_of

_BEGIN = re.compile(r"#\s*begin document\s*(.*)")
_TITLE = re.compile(r"\((.*)\);?\s*(?:part 0*([0-9]*))?")
_BRACKET = re.compile(r"(\()?([0-9]+)(\))?")
_WORD_COLUMN, _ENTITY_COLUMN, _FEWEST_FULL_COLUMNS = 3, 10, 12
_RESERVED = "()*|"


@dataclass(slots=True)
class Block:
    """One document's rows, each with its line number, by sentence."""

    title: str
    sentences: list[list[tuple[int, list[str]]]] = field(default_factory=lambda: [[]])

    @property
    def rows(self) -> list[tuple[int, list[str]]]:
        return [row for sentence in self.sentences for row in sentence]

    def chains(self) -> dict[str, list[Range]]:
        """By their number, in order of appearance. Raises InputError if the brackets do not match."""
        chains: dict[str, list[Range]] = {}
        opened: dict[str, list[int]] = defaultdict(list)
        rows = self.rows
        for index, (line, columns) in enumerate(rows):
            brackets = _BRACKET.findall(columns[-1])
            if _BRACKET.sub("", columns[-1]).strip("|-_") or not all(left or right for left, _, right in brackets):
                raise InputError(f"line {line}: the last column is not coreference, such as (1|(2) or -")
            for left, chain, right in brackets:
                chains.setdefault(chain, [])
                if left:
                    opened[chain].append(index)
                if right and not opened[chain]:
                    raise InputError(f"line {line}: chain {chain} closes a mention that is not open")
                if right:
                    chains[chain].append((opened[chain].pop(), index))
        for chain, starts in opened.items():
            if starts:
                raise InputError(f"line {rows[starts[0]][0]}: a mention of chain {chain} is never closed")
        return chains


def blocks(path: Path) -> list[Block]:
    found: list[Block] = []
    inside = False
    for number, line in enumerate(lines_of(path), 1):
        if begin := _BEGIN.match(line.strip()):
            found.append(Block(" ".join(begin[1].split())))
            inside = True
        elif line.lstrip().startswith("#"):
            inside = inside and "end document" not in line
        elif line.strip() and not inside:
            raise InputError(f"line {number} is not between '#begin document' and '#end document'")
        elif line.strip():
            found[-1].sentences[-1].append((number, line.split()))
        elif inside:
            found[-1].sentences.append([])
    if not found:
        raise InputError("it has no '#begin document' line")
    return found


def read(path: Path) -> list[Standoff]:
    found = blocks(path)
    return [_document(block, path.with_suffix(".txt") if len(found) == 1 else None) for block in found]


def _document(block: Block, beside: Path | None) -> Standoff:
    if short := next((line for line, columns in block.rows if len(columns) <= _WORD_COLUMN + 1), None):
        raise InputError(f"line {short} has no word in column 4")
    text, tokens = placed([[row[_WORD_COLUMN] for _, row in rows] for rows in block.sentences if rows], beside)
    title = _TITLE.fullmatch(block.title)
    document = Standoff("-part".join(filter(None, title.groups())) if title else block.title, text)
    ids: dict[Range, str] = {}

    def add(words: Range, label: str) -> str:
        span = Span(tokens[words[0]].begin, tokens[words[1]].end)
        document.entities.append(entity := Entity(f"entity {len(document.entities) + 1}", label, (span,)))
        return ids.setdefault(words, entity.id)

    for words, label in sorted(_entities(block)):
        add(words, label)
    labels: dict[str, str] = {}
    for _, columns in block.rows:
        labels.update(re.findall(r"([0-9]+)=([^|]+)", columns[-2]) if len(columns) > _FEWEST_FULL_COLUMNS else ())
        if set(columns[_WORD_COLUMN + 1 : -1][: _ENTITY_COLUMN - _WORD_COLUMN - 1]) - {"-", "*", "_"}:
            document.unread["words with syntax columns"] += 1
    for chain, ranges in block.chains().items():
        members = tuple(ids.get(words) or add(words, MENTION) for words in sorted(set(ranges)))
        document.groups.append(Group(unquote(labels.get(chain, COREFERENCE)), members))
    return document


def _entities(block: Block) -> Iterator[tuple[Range, str]]:
    opened: list[tuple[int, str]] = []
    for index, (line, columns) in enumerate(block.rows):
        cell = columns[_ENTITY_COLUMN] if len(columns) >= _FEWEST_FULL_COLUMNS else ""
        for label, depth in re.findall(r"\(([^()*]+)|([0-9]*)\)", cell):
            if label:
                opened.append((index, unquote(label)))
            elif int(depth or 0) < len(opened):
                first, label = opened.pop(-1 - int(depth or 0))
                yield (first, index), label
            else:
                raise InputError(f"line {line} closes an entity that is not open")
    if opened:
        raise InputError(f"line {block.rows[opened[0][0]][0]} opens an entity that is never closed")


def write(document: Standoff) -> dict[str, str]:
    tokens = tokens_of(document, WORDS)
    ranges = ranges_of(document.entities, tokens)
    entities, (labels, chains) = _entity_cells(document, ranges, len(tokens)), _chain_cells(document, ranges)
    ends = sentence_ends(document.text, tokens, list(ranges.values()))
    lines, column = [f"#begin document ({document.name}); part 000"], 0
    for index, token in enumerate(tokens):
        word = (document.name, "0", str(column), document.text[token.begin : token.end], "-", "*", *"----")
        last = ("|".join(labels[index]) or "*", "|".join(chains[index]) or "-")
        lines.append("\t".join((*word, entities[index], *last)))
        column += 1
        if index in ends:
            lines.append("")
            column = 0
    return {f"{document.name}.conll": "\n".join([*lines, "#end document\n"]), f"{document.name}.txt": document.text}


def _entity_cells(document: Standoff, ranges: dict[str, Range], count: int) -> list[str]:
    chained = {member for group in document.groups for member in group.members}
    starting = defaultdict(list)
    for entity in document.entities:
        if entity.id in ranges and not (entity.label == MENTION and entity.id in chained):
            starting[ranges[entity.id][0]].append((ranges[entity.id][1], escaped(entity.label, _RESERVED)))
    cells: list[str] = []
    ends: list[int] = []
    for index in range(count):
        new = sorted(starting[index], reverse=True)
        ends = [last for last, _ in reversed(new)] + ends
        cell = "".join(f"({label}" for _, label in new) + ("" if new and ends[0] == index else "*")
        while index in ends:
            cell += f"{ends.index(index) or ''})"
            ends.remove(index)
        cells.append(cell)
    return cells


def _chain_cells(document: Standoff, ranges: dict[str, Range]) -> tuple[dict[int, list[str]], dict[int, list[str]]]:
    labels, closing, opening = defaultdict(list), defaultdict(list), defaultdict(list)
    for number, group in enumerate(document.groups):
        mentions = sorted({ranges[member] for member in group.members if member in ranges})
        if mentions and group.label != COREFERENCE:
            labels[mentions[0][0]].append(f"{number}={escaped(group.label, _RESERVED)}")
        for first, last in mentions:
            opening[first].append(f"({number})" if first == last else f"({number}")
            if first < last:
                closing[last].append(f"{number})")
    return labels, defaultdict(list, {index: closing[index] + opening[index] for index in {*closing, *opening}})
