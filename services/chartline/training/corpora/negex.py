"""Reads the NegEx test kit (Chapman et al. 2001): sentences that each have one concept, negated or affirmed."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from chartline.records.document import Document
from chartline.records.errors import InputError
from chartline.records.mentions import Event, Span
from chartline.records.note import Note
from chartline.training.corpora.example import Example
from chartline.training.corpora.labels import default_head

_ANY_DAY = "2020-01-01"


def read_negex(path: Path) -> Iterator[Example]:
    """The kit upper-cases each concept, which would give it away, so it is lower-cased. Raises InputError."""
    try:
        with path.open(encoding="utf-8", newline="") as file:
            rows = [row for row in csv.reader(file, delimiter="\t") if row]
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read: {error}") from None
    for line, row in enumerate(rows, 1):
        if len(row) != 4 or not re.search(r"[^\W_]", row[2]):
            raise InputError(f"{path}, row {line}: expected a number, a concept, a sentence and a label")
        number, concept, sentence, label = row
        span = _concept(concept, sentence)
        words = sentence[span.begin : span.end].lower()
        text = sentence[: span.begin] + words + sentence[span.end :]
        event = Event(
            id="e1",
            begin=span.begin,
            end=span.end,
            text=words,
            head=default_head(text, span, "en"),
            category="problem",
            polarity="neg" if label.strip() == "Negated" else "pos",
        )
        note = Note(patient_id=number, note_id=number, created_at=_ANY_DAY, text=text, language="en")
        yield Example(Document(note, "en", events=(event,)), "negex", frozenset({"polarity"}))


def _concept(concept: str, sentence: str) -> Span:
    """A few concepts run on beyond their sentence, which then stands for them."""
    words = r"\W*".join(re.findall(r"\w+", concept.upper()))
    searches = ((rf"\b{words}\b", re.NOFLAG), (words, re.NOFLAG), (words, re.IGNORECASE))
    match = next((found for pattern, flags in searches if (found := re.search(pattern, sentence, flags))), None)
    return Span(*match.span()) if match and words else Span(0, len(sentence))
