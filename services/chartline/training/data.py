"""Gathers the labelled notes that a recipe asks for, and holds some out for development."""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from chartline.records.errors import InputError
from chartline.training.corpora.e3c import read_e3c
from chartline.training.corpora.example import Example
from chartline.training.corpora.own import PUBLIC_CORPORA
from chartline.training.corpora.splits import Corpora
from chartline.training.recipe import Recipe

_PUBLIC = {*PUBLIC_CORPORA, "maccrobat", "e3c"}


@dataclass(frozen=True)
class TrainingData:
    train: Sequence[Example]
    development: Sequence[Example] = ()
    # It helps to choose which word pieces are kept.
    unlabelled: Sequence[str] = ()

    @property
    def tasks(self) -> set[str]:
        return {layer for example in self.train for layer in example.layers}

    def described(self) -> dict[str, Any]:
        notes, words = Counter[str](), Counter[str]()
        for example in self.train:
            notes[example.corpus] += 1
            words[example.corpus] += len(example.document.note.text.split())
        return {corpus: {"notes": notes[corpus], "words": words[corpus]} for corpus in sorted(notes)}


def gather(recipe: Recipe, corpora: Corpora, yours: Sequence[Example] = ()) -> TrainingData:
    """Development notes come from the user's notes or E3C if the recipe has them, else from the project's corpus."""
    wanted = recipe.corpora
    if ("yours" in wanted) != bool(yours):
        raise InputError("--notes, and a recipe whose mix has `yours`, go together")
    if corpora.public is None and wanted & _PUBLIC:
        raise InputError(f"the recipe mixes in {min(wanted & _PUBLIC)}: give --public")
    outside = [replace(example, corpus="yours") for example in yours]
    if corpora.public and "e3c" in wanted:
        outside += read_e3c(corpora.public / "e3c")[0]
    train, development = _split(outside, recipe.development)
    unlabelled = []
    if wanted - {"yours", "e3c"}:
        train += [example for example in corpora.examples("train") if example.corpus in wanted]
        development = development or [e for e in corpora.examples("dev") if e.corpus != "maccrobat"]
        unlabelled = [text for note_id, text in corpora.public_texts.items() if corpora.part_of(note_id) == "train"]
    if (recipe.checks or recipe.search) and not development:
        raise InputError("[checks] and [search] need development notes: label at least two patients, and hold some out")
    tasks = frozenset(recipe.tasks)
    train, development = ([replace(e, layers=e.layers & tasks) for e in part] for part in (train, development))
    return TrainingData([example for example in train if example.layers], development, unlabelled)


def _split(examples: Sequence[Example], share: float) -> tuple[list[Example], list[Example]]:
    """By patient, within each language. The seed has no part in it, so that runs can be compared."""
    patients = defaultdict(set)
    for example in examples:
        patients[example.document.language].add(example.document.note.patient_id)
    held_out = set()
    for group in patients.values():
        shuffled = sorted(group, key=lambda patient: hashlib.sha256(patient.encode()).digest())
        held_out.update(shuffled[: min(math.ceil(share * len(group)), len(group) - 1)])
    train = [example for example in examples if example.document.note.patient_id not in held_out]
    return train, [example for example in examples if example.document.note.patient_id in held_out]
