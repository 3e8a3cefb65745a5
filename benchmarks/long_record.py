"""Makes a long record from the corpus's labelled sentences. Half of each note is copied from the note before."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from pathlib import Path

from chartline.records.dates import bounds
from chartline.records.document import Document
from chartline.records.mentions import Event, Relation, Span, Time
from chartline.records.note import Note
from chartline.stages.ner.gold import as_if_found
from chartline.training.corpora.splits import Corpora
from chartline.vocabulary import load_vocabulary

_SOURCE_NOTES = 150


@dataclass(frozen=True)
class Sentence:
    """Its offsets are those of the note that it comes from, where it began at `begin`."""

    text: str
    begin: int
    day: date
    events: tuple[Event, ...]
    times: tuple[Time, ...]
    relations: tuple[Relation, ...]
    # When it entered the long record.
    first_written: date | None = None


def corpus_sentences() -> list[Sentence]:
    examples = [e for e in Corpora(Path("corpus")).examples("train") if e.document.language == "en"]
    sentences = []
    for example in [example for example in examples if example.corpus == "notes"][:_SOURCE_NOTES]:
        document = as_if_found(example.document, load_vocabulary())
        for span in document.sentences:
            events, times = (
                tuple(m for m in mentions if span.begin <= m.begin and m.end <= span.end)
                for mentions in (document.events, document.times)
            )
            ids = {mention.id for mention in (*events, *times)}
            relations = tuple(r for r in document.relations if {r.source, r.target} <= ids)
            text = document.note.text[span.begin : span.end]
            sentences.append(Sentence(text, span.begin, document.note.day, events, times, relations))
    return sentences


def long_record(patient_id: str, pool: Sequence[Sentence], length: int) -> Iterator[Document]:
    """An endless record with a note of `length` sentences every other day."""
    chance, day, previous = random.Random(0), date(2010, 1, 1), list[Sentence]()
    while True:
        start = chance.randrange(len(previous) // 2 + 1)
        copied = previous[start : start + length // 2]
        # The day makes a sentence that is drawn twice a new one.
        fresh = chance.sample(pool, length - len(copied))
        previous = copied + [replace(s, text=f"{s.text} {day}", first_written=day) for s in fresh]
        yield _document(patient_id, day, previous)
        day += timedelta(2)


def _document(patient_id: str, day: date, sentences: Sequence[Sentence]) -> Document:
    text, spans, events, times, relations = "", [], [], [], []
    for index, sentence in enumerate(sentences):
        shift = len(text) - sentence.begin
        spans.append(Span(len(text), len(text) + len(sentence.text)))
        text += sentence.text + "\n"
        absolute = any(time.anchor == "absolute" and time.time_class == "date" for time in sentence.times)
        for event in sentence.events:
            since = (sentence.first_written if absolute and event.date_basis != "note" else day) - sentence.day
            head = Span(event.head.begin + shift, event.head.end + shift)
            dates = {"date": _later(event.date, since), "end_date": _later(event.end_date, since)}
            events.append(replace(_moved(event, index, shift), head=head, **dates))
        times += [_moved(time, index, shift) for time in sentence.times]
        relations += [Relation(r.type, f"{index}{r.source}", f"{index}{r.target}") for r in sentence.relations]
    note = Note(patient_id=patient_id, note_id=str(day), created_at=str(day), text=text)
    found = {"sentences": spans, "events": events, "times": times, "relations": relations}
    return Document(note, "en", bundle="labels", **{name: tuple(items) for name, items in found.items()})


def _moved(mention, index, shift):
    return replace(mention, id=f"{index}{mention.id}", begin=mention.begin + shift, end=mention.end + shift)


def _later(value: str | None, by: timedelta) -> str | None:
    return value and (bounds(value)[0] + by).isoformat()[: 7 if "W" in value else len(value)]
