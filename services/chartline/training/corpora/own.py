"""Reads the project's corpus: `.notes` files hold inline mark-up, `.offsets` files labels on public corpora."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from chartline.formats.items import ReadOptions
from chartline.formats.reading import read_notes
from chartline.records.errors import InputError
from chartline.records.note import Note
from chartline.training.corpora.example import Example
from chartline.training.corpora.labels import to_example
from chartline.training.corpora.markup import parse_inline, parse_standoff, split_notes

# The public corpora that we have labelled. Our labels are in a folder of the same name.
PUBLIC_CORPORA = ("mtsamples", "parhaf", "aci-bench", "primock57", "ccda-samples")


def read_texts(folder: Path) -> dict[str, str]:
    """The text of each note of a public corpus, by its id: the lines of its `notes.jsonl`, or else its documents."""
    if (lines := folder / "notes.jsonl").exists():
        with lines.open(encoding="utf-8") as file:
            return {note["note_id"]: note["text"] for note in map(json.loads, file)}
    read = ((path.stem, item) for path in sorted(folder.glob("*.xml")) for item in read_notes([path], ReadOptions()))
    return {name: item.text for name, item in read if isinstance(item, Note)}


def public_texts(public: Path) -> dict[str, str]:
    return {name: text for corpus in PUBLIC_CORPORA for name, text in read_texts(public / corpus).items()}


def read_file(path: Path, outside_texts: Mapping[str, str]) -> Iterator[tuple[str, Example | InputError]]:
    """Each note's place in the file, with its labels or the reason why they cannot be read."""
    for line, fields, body in split_notes(path.read_text(encoding="utf-8")):
        place = f"{path}, line {line}"
        try:
            if path.suffix != ".offsets":
                yield place, to_example(parse_inline(fields, body), path.parent.name)
            elif fields.get("note") in outside_texts:
                yield place, to_example(parse_standoff(fields, body, outside_texts[fields["note"]]), path.parent.name)
            else:
                raise InputError("its text is not at hand: give --public")
        except InputError as error:
            yield place, error


def read_files(paths: Iterable[Path], outside_texts: Mapping[str, str]) -> Iterator[Example]:
    """Raises InputError, naming the file and line, if any label cannot be read."""
    for path in sorted(paths):
        for place, example in read_file(path, outside_texts):
            if isinstance(example, InputError):
                raise InputError(f"{place}: {example}")
            yield example
