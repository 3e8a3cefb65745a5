"""The table of formats, and reading and writing whole corpora in them."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from chartline.records.errors import InputError
from chartline.training.corpora.exchange import anafora, brat, conll2003, conll2012, i2b2_2011, i2b2_2012, xmi
from chartline.training.corpora.exchange.standoff import Standoff, text_of

# None of the formats has a place for the patient or the date, so a file beside the labels keeps them.
_ABOUT_SUFFIX = ".about.json"
_LONGEST_NAME = 150


@dataclass(frozen=True, slots=True)
class Format:
    # The first of these patterns that any file of a folder matches.
    patterns: tuple[str, ...]
    read: Callable[[Path], list[Standoff]]
    # Gives the content of each file by its relative path. The first is the one to read.
    write: Callable[[Standoff], dict[str, str]] | None
    # Whether its only groups are coreference chains.
    chains_only: bool = False
    files_to_read: Callable[[list[Path]], list[Path]] = list


FORMATS = {
    "brat": Format(("*.ann",), brat.read, brat.write),
    "anafora": Format(("*.xml",), anafora.read, anafora.write, files_to_read=anafora.text_files),
    "i2b2-2011": Format(("*.con",), i2b2_2011.read, i2b2_2011.write, chains_only=True),
    "i2b2-2012": Format(("*.xml",), i2b2_2012.read, i2b2_2012.write),
    "conll-2003": Format(("*conll", "*.iob", "*.bio", "*.txt"), conll2003.read, conll2003.write),
    "conll-2012": Format(("*conll",), conll2012.read, conll2012.write, chains_only=True),
    "e3c": Format(("*.xml", "*.xmi"), xmi.read, None),
}
_ALIASES = {"thyme": "anafora", "i2b2": "i2b2-2011", "conll": "conll-2012", "xmi": "e3c"}


def format_named(name: str) -> Format:
    name = re.sub(r"[-_]?(20[0-9]{2})$", r"-\1", name.lower())
    if (found := FORMATS.get(_ALIASES.get(name, name))) is None:
        raise InputError(f"no format is named '{name}': choose among {', '.join(FORMATS)}")
    return found


def read_documents(path: Path, form: Format) -> Iterator[Standoff | InputError]:
    """Each document of a file or folder, or why it cannot be read. Raises InputError if there is nothing to read."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    matches = (sorted(f for f in path.rglob(p) if f.is_file() and f.name[0] != ".") for p in form.patterns)
    files = next(filter(None, matches), []) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path} holds no file named {' or '.join(form.patterns)}: is the format right?")
    for file in form.files_to_read(files):
        try:
            yield from read_file(file, form)
        except InputError as error:
            yield InputError(f"{file}: {error}")


def read_file(file: Path, form: Format) -> list[Standoff]:
    documents = [document.checked() for document in form.read(file)]
    for document in documents:
        beside = file.with_name(file_name(document.name) + _ABOUT_SUFFIX)
        if beside.is_file():
            document.about |= _about(beside)
    return documents


def _about(path: Path) -> Mapping[str, str]:
    try:
        about = json.loads(text_of(path).removeprefix("\ufeff"))
    except ValueError:
        about = None
    if not isinstance(about, dict) or not all(isinstance(value, str) for value in about.values()):
        raise InputError(f"{path.name} is not a JSON object of strings")
    return about


def file_name(name: str) -> str:
    return re.sub(r"[^\w.-]|^\.|^$", "_", name).encode()[:_LONGEST_NAME].decode(errors="ignore")


def write_document(document: Standoff, folder: Path, form: Format) -> Path:
    """Gives the file to read it from. Raises InputError rather than overwrite a file, which may hold corrections."""
    if form.write is None:
        raise InputError("this format can only be read")
    name = file_name(document.name)
    files = {folder / relative: content for relative, content in form.write(replace(document, name=name)).items()}
    first = next(iter(files))
    if document.about:
        files[first.with_name(name + _ABOUT_SUFFIX)] = json.dumps(document.about, indent=1) + "\n"
    write_new(files)
    return first


def write_new(files: Mapping[Path, str]) -> None:
    try:
        if taken := next((path for path in files if path.exists()), None):
            raise InputError(f"{taken} exists already, and is left as it is")
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode())
    except OSError as error:
        raise InputError(f"{error.filename} cannot be written: {error.strerror}") from None
