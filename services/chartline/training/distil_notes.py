"""The unlabelled notes from which a student learns, and their windows as an endless, seeded stream of steps."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import count

from chartline.inference.model import Model
from chartline.inference.windows import Window, pieces_of
from chartline.languages import LANGUAGES
from chartline.records.document import Document
from chartline.records.errors import InputError
from chartline.records.note import Note
from chartline.stages.ner.layout import lay_out
from chartline.stages.segmentation.detection import identify_language
from chartline.stages.segmentation.stage import segment
from chartline.training.corpora.splits import Corpora

# More than a piece ever has on average, so that reading stops only when there is enough.
_CHARACTERS_A_PIECE = 6
# The windows of this many notes are mixed, and sorted by length so that little of a step is padding.
_NOTES_IN_A_POOL = 48

Texts = dict[str, list[str]]


def by_language(notes: Iterable[Note], pieces: int) -> Texts:
    """The distinct texts of the first notes, enough for so many pieces. Raises InputError if none can be used."""
    texts: dict[str, dict[str, None]] = defaultdict(dict)
    characters = 0
    for note in notes:
        if note.confidentiality == "restricted" or note.status == "retracted" or not note.text.strip():
            continue
        if (language := identify_language(note.text, note.language)) in LANGUAGES and note.text not in texts[language]:
            texts[language][note.text] = None
            characters += len(note.text)
        if characters > pieces * _CHARACTERS_A_PIECE:
            break
    if not texts:
        raise InputError("there is no unlabelled note to learn from: each is empty, restricted or in another language")
    return {language: list(own) for language, own in sorted(texts.items())}


def training_notes(corpora: Corpora) -> list[Note]:
    """Those of the public corpora and the project's own that are not held out, in a mixed order."""
    notes = [_note(text) for name, text in corpora.public_texts.items() if corpora.part_of(name) == "train"]
    notes += [example.document.note for example in corpora.examples("train")]
    return random.Random(0).sample(notes, len(notes))


def steps(texts: Texts, teacher: Model, pieces_per_step: int, seed: int) -> Iterator[list[Window]]:
    chance = random.Random(seed)
    streams = {language: _shuffled(own, chance) for language, own in texts.items()}
    # The rarer language gets more than its share, or the student would forget it.
    weights = [len(own) ** 0.5 for own in texts.values()]
    while True:
        languages = chance.choices(list(streams), weights, k=_NOTES_IN_A_POOL)
        documents = segment([Document(_note(next(streams[language]), language)) for language in languages])
        layouts = (lay_out(document, teacher.splitter) for document in documents)
        windows = [w for layout in layouts for w in layout.windows(teacher.longest_window, teacher.special_ids)]
        pool = list(_grouped(sorted(windows, key=lambda window: len(window.rows)), pieces_per_step))
        yield from chance.sample(pool, len(pool))


def _note(text: str, language: str | None = None) -> Note:
    return Note(
        patient_id="unlabelled", note_id="unlabelled", created_at=str(date.today()), text=text, language=language
    )


def _shuffled(texts: Sequence[str], chance: random.Random) -> Iterator[str]:
    return (text for _ in count() for text in chance.sample(texts, len(texts)))


def _grouped(windows: Iterable[Window], pieces: int) -> Iterator[list[Window]]:
    step: list[Window] = []
    for window in windows:
        step.append(window)
        if pieces_of(step) >= pieces:
            yield step
            step = []
    if step:
        yield step
