"""CoNLL-2003: a word on each line, with its tag in the last column. IOB1, IOB2 and BIOES tags are all read."""

import re
from pathlib import Path
from urllib.parse import unquote

from chartline.records.errors import InputError
from chartline.records.mentions import Span
from chartline.training.corpora.exchange.standoff import Entity, Standoff, escaped, lines_of
from chartline.training.corpora.exchange.tokens import placed, ranges_of, sentence_ends, tokens_of

# Words, with the marks inside them kept: 3/12/2024, 7.2, follow-up.
WORDS = r"\w+(?:[-./,:'’]\w+)*|\S"
_TAG = re.compile(r"O|[BIESLU]-.+")
_DOCUMENT_START = "-DOCSTART-"

_Sentence = list[list[str]]


def read(path: Path) -> list[Standoff]:
    documents: list[list[_Sentence]] = [[[]]]
    for number, line in enumerate(lines_of(path), 1):
        columns = line.split()
        if not columns:
            documents[-1].append([])
        elif columns[0] == _DOCUMENT_START:
            documents.append([[]])
        elif len(columns) > 1 and _TAG.fullmatch(columns[-1]):
            documents[-1][-1].append(columns)
        else:
            raise InputError(f"line {number} is not a word followed by a tag such as O or B-problem")
    documents = [[sentence for sentence in sentences if sentence] for sentences in documents if any(sentences)]
    if len(documents) <= 1:
        return [_document(path.stem, documents[0] if documents else [], path.with_suffix(".txt"))]
    return [_document(f"{path.stem}-{number}", sentences, None) for number, sentences in enumerate(documents, 1)]


def _document(name: str, sentences: list[_Sentence], beside: Path | None) -> Standoff:
    text, spans = placed([[row[0] for row in sentence] for sentence in sentences], beside)
    document, tokens = Standoff(name, text), iter(spans)
    for sentence in sentences:
        before = "O"
        for row, span in zip(sentence, tokens, strict=False):
            tag = row[-1]
            if tag[0] in "IEL" and before[0] in "BI" and tag[2:] == before[2:]:
                document.entities[-1].spans = (Span(document.entities[-1].extent.begin, span.end),)
            elif tag != "O":
                document.entities.append(Entity(f"entity {len(document.entities) + 1}", unquote(tag[2:]), (span,)))
            before = tag
            if set(row[1:-1]) - {"-X-", "_", "-", "O"}:
                document.unread["words with syntax columns"] += 1
    return document


def write(document: Standoff) -> dict[str, str]:
    """Of entities that overlap, the longest is kept."""
    tokens = tokens_of(document, WORDS)
    ranges, labels = ranges_of(document.entities, tokens), {e.id: escaped(e.label) for e in document.entities}
    tags = ["O"] * len(tokens)
    for name, (first, last) in sorted(ranges.items(), key=lambda item: item[1][0] - item[1][1]):
        if set(tags[first : last + 1]) == {"O"}:
            tags[first : last + 1] = [f"B-{labels[name]}", *[f"I-{labels[name]}"] * (last - first)]
    ends, lines = sentence_ends(document.text, tokens, list(ranges.values())), [f"{_DOCUMENT_START} -X- -X- O\n\n"]
    for index, (token, tag) in enumerate(zip(tokens, tags, strict=True)):
        lines.append(f"{document.text[token.begin : token.end]} -X- -X- {tag}\n")
        if index in ends:
            lines.append("\n")
    return {f"{document.name}.conll": "".join(lines), f"{document.name}.txt": document.text}
