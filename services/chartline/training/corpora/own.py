"""Reads the project's corpus: `.notes` files hold inline mark-up, `.offsets` files the labels of mtsamples notes."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from chartline.records.errors import InputError
from chartline.training.corpora.example import Example
from chartline.training.corpora.labels import to_example
from chartline.training.corpora.markup import parse_inline, parse_standoff, split_notes


def read_mtsamples(path: Path) -> dict[str, str]:
    """The text of each mtsamples note, by its id."""
    with path.open(encoding="utf-8") as file:
        return {note["note_id"]: note["text"] for note in map(json.loads, file)}


def read_file(path: Path, outside_texts: Mapping[str, str]) -> Iterator[tuple[str, Example | InputError]]:
    """Each note's place in the file, with its labels or the reason why they cannot be read."""
    for line, fields, body in split_notes(path.read_text(encoding="utf-8")):
        place = f"{path}, line {line}"
        try:
            if path.suffix != ".offsets":
                yield place, to_example(parse_inline(fields, body), path.parent.name)
            elif fields.get("note") in outside_texts:
                yield place, to_example(parse_standoff(fields, body, outside_texts[fields["note"]]), "mtsamples")
            else:
                raise InputError("its text is not at hand: give the mtsamples file")
        except InputError as error:
            yield place, error


def read_files(paths: Iterable[Path], outside_texts: Mapping[str, str]) -> Iterator[Example]:
    """Raises InputError, naming the file and line, if any label cannot be read."""
    for path in sorted(paths):
        for place, example in read_file(path, outside_texts):
            if isinstance(example, InputError):
                raise InputError(f"{place}: {example}")
            yield example
