"""Gathers the labelled corpora, and splits them by patient as the corpus's `splits.toml` says."""

import tomllib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from chartline.records.errors import InputError
from chartline.training.corpora.example import Example
from chartline.training.corpora.maccrobat import read_maccrobat
from chartline.training.corpora.own import PUBLIC_CORPORA, read_files, read_texts

Part = Literal["train", "dev", "test"]


@dataclass(frozen=True)
class Corpora:
    """`own` is a folder like `corpus/`. `public` holds the public corpora, each in its folder, if at hand."""

    own: Path
    public: Path | None = None

    def examples(self, part: Part) -> list[Example]:
        """Raises InputError, naming the file and line, if any label cannot be read."""
        return [example for example in self._all if self.part_of(example.document.note.patient_id) == part]

    def part_of(self, patient_id: str) -> Part:
        return self._held_out.get(patient_id, "train")

    @cached_property
    def public_texts(self) -> dict[str, str]:
        """Every note of the public corpora that we have labels for, by its id."""
        labelled = [corpus for corpus in PUBLIC_CORPORA if self.public and (self.own / corpus).exists()]
        return {name: text for corpus in labelled for name, text in read_texts(self._public_path(corpus)).items()}

    @cached_property
    def _held_out(self) -> dict[str, Part]:
        path = self.own / "splits.toml"
        try:
            lists = tomllib.loads(path.read_text(encoding="utf-8"))
        except (OSError, ValueError) as error:
            raise InputError(f"{path} cannot be read: {error}") from None
        parts: tuple[Part, ...] = ("dev", "test")
        return {patient: part for part in parts for group in lists.get(part, {}).values() for patient in group}

    @cached_property
    def _all(self) -> list[Example]:
        files = [path for corpus in ("notes", "snippets", "layouts") for path in self.own.glob(f"{corpus}/*.notes")]
        if not self.public:
            return list(read_files(files, self.public_texts))
        files += [path for corpus in PUBLIC_CORPORA for path in self.own.glob(f"{corpus}/*.offsets")]
        return [*read_files(files, self.public_texts), *read_maccrobat(self._public_path("maccrobat"))]

    def _public_path(self, name: str) -> Path:
        path = (self.public or Path()) / name
        if not path.exists():
            raise InputError(f"{path} is missing: corpus/README.md says where to get it")
        return path
