"""Gathers the labelled corpora, and splits them by patient as the corpus's `splits.toml` says."""

import tomllib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from chartline.records.errors import InputError
from chartline.training.corpora.example import Example
from chartline.training.corpora.maccrobat import read_maccrobat
from chartline.training.corpora.own import read_files, read_mtsamples

Part = Literal["train", "dev", "test"]


@dataclass(frozen=True)
class Corpora:
    """`own` is a folder like `corpus/`. `public` holds `maccrobat/` and `mtsamples/notes.jsonl`, if at hand."""

    own: Path
    public: Path | None = None

    def examples(self, part: Part) -> list[Example]:
        """Raises InputError, naming the file and line, if any label cannot be read."""
        return [example for example in self._all if self.part_of(example.document.note.patient_id) == part]

    def part_of(self, patient_id: str) -> Part:
        return self._held_out.get(patient_id, "train")

    @cached_property
    def mtsamples(self) -> dict[str, str]:
        return read_mtsamples(self._public_path("mtsamples/notes.jsonl")) if self.public else {}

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
        files = [*self.own.glob("notes/*.notes"), *self.own.glob("snippets/*.notes")]
        if not self.public:
            return list(read_files(files, self.mtsamples))
        files += self.own.glob("mtsamples/*.offsets")
        return [*read_files(files, self.mtsamples), *read_maccrobat(self._public_path("maccrobat"))]

    def _public_path(self, name: str) -> Path:
        path = (self.public or Path()) / name
        if not path.exists():
            raise InputError(f"{path} is missing: corpus/README.md says where to get it")
        return path
