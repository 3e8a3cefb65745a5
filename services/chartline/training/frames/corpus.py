"""Reads reports labelled with frames (corpus/frames/GUIDELINES.md), and finds the faults in their labels."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations, pairwise
from pathlib import Path

from chartline.records.document import Document
from chartline.records.errors import InputError
from chartline.records.note import Note
from chartline.stages.frames.decoding import Clique, Labelled, stated_by
from chartline.stages.frames.measures import read_measure
from chartline.stages.frames.schema import Schema
from chartline.stages.segmentation.stage import segment
from chartline.training.corpora.markup import Mark, MarkedNote, parse_inline, split_notes

SUFFIX = ".frames"
_REFERENCE = re.compile(r"([A-Za-z][0-9]*)?((?:\+\w+)*)")


@dataclass(frozen=True, slots=True)
class Report:
    header: Mapping[str, str]
    text: str
    mentions: tuple[Labelled, ...]
    frames: tuple[Clique, ...]

    def segmented(self) -> Document:
        header = self.header
        note = Note(patient_id="", note_id="", created_at=header["date"], text=self.text, language=header["lang"])
        return segment([Document(replace(note, note_type=header.get("type")))])[0]


def read_report(note: MarkedNote, schema: Schema) -> Report:
    """Raises InputError, naming every fault."""
    if not note.text.strip():
        raise InputError("the report has no text")
    faults = [
        f"{note.text[first.begin : first.end]!r} overlaps the next mention"
        for first, second in pairwise(note.marks)
        if second.begin < first.end
    ]
    members: dict[str, list[int]] = {}
    implied: dict[str, list[str]] = {}
    for index, mark in enumerate(note.marks):
        if fault := _mention_fault(mark, note.text, schema):
            faults.append(f"{note.text[mark.begin : mark.end]!r}: {fault}")
            continue
        for reference in mark.labels[1:] or ([""] if schema.kind(mark.labels[0]).trigger else []):
            name, *labels = reference.split("+")
            members.setdefault(name or f"#{index}#", []).append(index)
            implied.setdefault(name or f"#{index}#", []).extend(labels)
    if faults:
        raise InputError("; ".join(faults))
    mentions = tuple(Labelled(mark.begin, mark.end, mark.labels[0]) for mark in note.marks)
    frames = []
    for name, indices in members.items():
        try:
            frames.append(_frame(name, indices, implied[name], mentions, schema))
        except InputError as error:
            words = ", ".join(repr(note.text[mentions[index].begin : mentions[index].end]) for index in indices)
            faults.append(f"frame {name} ({words}) {error}")
    faults += _unmarked_changes(frames, mentions, note.text, schema)
    if faults:
        raise InputError("; ".join(faults))
    return Report(note.fields, note.text, mentions, tuple(frames))


def _unmarked_changes(frames: list[Clique], mentions: tuple[Labelled, ...], text: str, schema: Schema) -> Iterator[str]:
    """In "9 mm, down from 20 mm", the second frame must say that it is earlier."""
    for one, other in combinations(frames, 2):
        if (one.members[0], one.object, one.stated) == (other.members[0], other.object, other.stated):
            for key in schema.frames[one.type].changes[:1]:
                if one.stated.get(key) == (schema.fields[key].default,):
                    trigger = mentions[one.members[0]]
                    yield f"{text[trigger.begin : trigger.end]!r} has two frames of one object with the same {key}"


def _mention_fault(mark: Mark, text: str, schema: Schema) -> str | None:
    words = text[mark.begin : mark.end]
    if not words or words != words.strip():
        return "the span is empty, or begins or ends with white space"
    if not mark.labels or mark.labels[0] not in schema.labels:
        return "the first label is none of the schema's"
    for reference in mark.labels[1:]:
        if not _REFERENCE.fullmatch(reference) or any(label not in schema.labels for label in reference.split("+")[1:]):
            return f"{reference!r} is not a frame id with implied labels"
    measured = schema.kind(mark.labels[0]).measures
    if measured and read_measure(str(schema.fields[measured].reader), text, mark.begin, mark.end) is None:
        return f"no {measured} can be read from it"
    return None


def _frame(name: str, indices: list[int], implied: list[str], mentions: tuple[Labelled, ...], schema: Schema) -> Clique:
    triggers = [index for index in indices if schema.kind(mentions[index].label).trigger]
    if len(triggers) != 1:
        raise InputError(f"has {len(triggers)} triggers, not one")
    frame_type = str(schema.kind(mentions[triggers[0]].label).trigger)
    labels = [mentions[index].label for index in indices]
    for label in [*labels, *implied]:
        if not schema.fits(label, frame_type):
            raise InputError(f"is a {frame_type}, which takes no {label}")
    for first, second in combinations([*labels, *(label for label in implied if label not in labels)], 2):
        if not schema.compatible(first, second):
            raise InputError(f"cannot hold {first} and {second} together")
    stated = schema.defaults(frame_type) | stated_by([*labels, *implied], schema)
    if not schema.is_legal(frame_type, stated):
        raise InputError("has fields that the schema calls illegal together")
    others = (index for index in indices if index != triggers[0])
    return Clique(frame_type, (triggers[0], *others), stated, f"{frame_type} {name.rstrip('0123456789')}")


def text_of(path: Path) -> str:
    """Raises InputError."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8") from None


def read_reports(path: Path, schema: Schema) -> Iterator[tuple[str, Report | InputError]]:
    """Each report of a file, or what is wrong with it, with its place."""
    for line, header, body in split_notes(text_of(path)):
        place = f"{path}, line {line}"
        try:
            if missing := {"patient", "note", "date", "lang"} - header.keys():
                raise InputError(f"the header has no {min(missing)}")
            yield place, read_report(parse_inline(header, body), schema)
        except InputError as error:
            yield place, error


def read_corpus(folder: Path, schema: Schema) -> dict[str, list[Report]]:
    """The `train`, `dev` and `test` reports of a folder, by its splits.toml. Raises InputError at the first fault."""
    splits = folder / "splits.toml"
    try:
        held_out = tomllib.loads(text_of(splits)) if splits.exists() else {}
    except ValueError as error:
        raise InputError(f"{splits} is not TOML: {error}") from None
    parts: dict[str, list[Report]] = {"train": [], "dev": [], "test": []}
    for path in sorted(folder.glob(f"*{SUFFIX}")):
        for place, report in read_reports(path, schema):
            if isinstance(report, InputError):
                raise InputError(f"{place}: {report}")
            patient = report.header["patient"]
            parts[next((part for part in ("test", "dev") if patient in held_out.get(part, ())), "train")].append(report)
    if not any(parts.values()):
        raise InputError(f"{folder} holds no labelled reports (*{SUFFIX})")
    return parts
