"""Reads charts: a patient's notes, with every fact that their timeline should tell. See docs/evaluation.md."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, ValidationError

from chartline.records.dates import calendar_date
from chartline.records.entry import Citation
from chartline.records.errors import InputError
from chartline.records.note import Note, note_from_mapping

T = TypeVar("T")
OneOrMore = Annotated[tuple[T, ...], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]
Words = Annotated[str, StringConstraints(pattern=r"\S")]
Status = Literal["happened", "suspected", "planned", "denied", "hypothetical", "relative"]
# A note's position in its chart, and where the words begin and end.
Offsets = tuple[int, int, int]


def _in_calendar(when: str) -> str:
    if calendar_date(when) != when:
        raise ValueError("write a year, month or day as 2024, 2024-03 or 2024-03-12")
    return when


class Fact(BaseModel):
    """One real event. A row may give any item of a list."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    words: OneOrMore[Words] = ()
    offsets: tuple[Offsets, ...] = ()
    status: OneOrMore[Status] = Field(min_length=1)
    major: bool = False
    when: OneOrMore[Annotated[str, AfterValidator(_in_calendar)]] = ()
    stated: bool = False
    side: OneOrMore[Literal["left", "right", "bilateral"]] = ()
    # None allows any value, and an empty list none.
    value: OneOrMore[str] | None = None
    category: OneOrMore[Literal["problem", "test", "treatment", "occurrence"]] | None = None
    never: OneOrMore[Words] = ()

    @property
    def must_be_found(self) -> bool:
        return self.major and self.status[0] in ("happened", "suspected", "planned")


class _Line(BaseModel):
    patient_id: str | int
    notes: list[dict[str, Any]] = Field(min_length=1)
    facts: list[Fact]


@dataclass(frozen=True, slots=True)
class Chart:
    notes: Sequence[Note]
    # Each has its `words`, whichever way the file gave them.
    facts: Sequence[Fact]

    @property
    def patient_id(self) -> str:
        return self.notes[0].patient_id

    def occurrences(self, words: str) -> list[Citation]:
        """Wherever the notes have these whole words, whatever the case and the white space between them."""
        spaced = r"\s+".join(re.escape(word) for word in words.split())
        pattern = re.compile(rf"(?<!\w){spaced}(?!\w)", re.IGNORECASE)
        return [
            Citation(note.patient_id, note.source, note.note_id, match.start(), match.end(), match.group())
            for note in self.notes
            for match in pattern.finditer(note.text)
        ]


class PublicNotes:
    """The notes of a folder of corpora, each read when it is first needed."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._read: dict[str, dict[str, str]] = {}

    def texts(self, corpus: str) -> Mapping[str, str]:
        if self._folder is None:
            raise InputError(f"its text is in the corpus {corpus}: give the folder of corpora with --public")
        if corpus not in self._read:
            path = self._folder / corpus / "notes.jsonl"
            try:
                self._read[corpus] = {note["note_id"]: note["text"] for _, note in _json_lines(path)}
            except (KeyError, TypeError):
                raise InputError(f"each line of {path} needs a note_id and a text") from None
        return self._read[corpus]


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()


def read_charts(paths: Iterable[Path], public: Path | None = None) -> list[Chart]:
    """Raises InputError, which names the file, line and field, and never repeats a note's words."""
    sources, charts = PublicNotes(public), dict[str, Chart]()
    for path in paths:
        before = len(charts)
        for place, line in _json_lines(path):
            try:
                chart = _chart(line, sources)
            except InputError as error:
                raise InputError(f"{place}: {error}") from None
            if charts.setdefault(chart.patient_id, chart) is not chart:
                raise InputError(f"{place}: this patient has a chart already, and would count twice")
        if len(charts) == before:
            raise InputError(f"{path} holds no chart")
    return list(charts.values())


def _json_lines(path: Path) -> Iterator[tuple[str, Any]]:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8: save it as that") from None
    for number, line in enumerate(lines, 1):
        if line.strip():
            place = f"{path}, line {number}"
            try:
                yield place, json.loads(line)
            except json.JSONDecodeError as error:
                raise InputError(
                    f"{place}: each line must be whole JSON, and this breaks at column {error.colno}"
                ) from None


def _chart(given: object, sources: PublicNotes) -> Chart:
    if not isinstance(given, dict):
        raise InputError("a chart must be a JSON object")
    try:
        line = _Line.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        field = " ".join(str(step + 1) if isinstance(step, int) else step for step in first["loc"])
        raise InputError(f"{field}: {first['msg'].removeprefix('Value error, ')}") from None
    notes, facts = list[Note](), list[Fact]()
    chart = Chart(notes, facts)
    try:
        for number, fields in enumerate(line.notes, 1):
            field = f"notes {number}"
            notes.append(_note(fields | {"patient_id": line.patient_id}, sources, notes))
        for number, fact in enumerate(line.facts, 1):
            field = f"facts {number}"
            facts.append(_with_words(fact, chart))
    except InputError as error:
        raise InputError(f"{field}: {error}") from None
    return chart


def _note(fields: dict[str, Any], sources: PublicNotes, earlier: Sequence[Note]) -> Note:
    if "text" not in fields and "corpus" in fields:
        text = sources.texts(str(fields["corpus"])).get(str(fields.get("note_id")))
        if text is None:
            raise InputError(f"{fields['corpus']} has no note of this id")
        if text_hash(text) != fields.get("sha256"):
            raise InputError(f"its text in {fields['corpus']} does not have this sha256, so the offsets would be wrong")
        fields = fields | {"text": text}
    note = note_from_mapping(fields)
    if note.status != "current" or note.replaces or any(note.note_id == other.note_id for other in earlier):
        raise InputError("a chart holds each note once, in its last version")
    return note


def _with_words(fact: Fact, chart: Chart) -> Fact:
    words = list(fact.words)
    for position, begin, end in fact.offsets:
        if not (0 <= position < len(chart.notes) and 0 <= begin < end <= len(chart.notes[position].text)):
            raise InputError("its offsets are outside the notes")
        words.append(chart.notes[position].text[begin:end])
    if not words:
        raise InputError("it needs words")
    if fact.stated and not fact.when:
        raise InputError("its date is stated, so it needs 'when'")
    for number, own in enumerate(words, 1):
        if not own.strip() or not chart.occurrences(own):
            raise InputError(f"no note has item {number} of its words, as whole words")
    return fact.model_copy(update={"words": tuple(words), "offsets": ()})
