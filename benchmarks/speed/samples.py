"""The notes that are timed: MTSamples, as patients with ten notes each, a week apart."""

import json
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

_SPLITS = Path(__file__).resolve().parents[2] / "corpus/splits.toml"
_NOTES_A_PATIENT = 10


@dataclass(frozen=True)
class Sample:
    path: Path
    notes: int
    words: int

    def __str__(self) -> str:
        return f"{self.notes:,} notes of {self.words:,} words"


def english(corpora: Path) -> list[str]:
    """Without the test notes, so that profiling never shows them."""
    held = set(tomllib.loads(_SPLITS.read_text())["test"]["mtsamples"])
    notes = map(json.loads, (corpora / "mtsamples/notes.jsonl").read_bytes().splitlines())
    return [note["text"] for note in notes if note["note_id"] not in held]


def french(corpora: Path) -> list[str]:
    return [path.read_text(encoding="utf-8") for path in sorted((corpora / "mtsamples-fr").glob("[0-9]*.txt"))]


def spread(texts: Sequence[str], count: int) -> list[str]:
    """Evenly spaced, since the corpus is in order of specialty."""
    count = min(count, len(texts))
    return [texts[index * len(texts) // count] for index in range(count)]


def write_sample(path: Path, texts: Sequence[str]) -> Sample:
    with path.open("w") as file:
        for index, text in enumerate(texts):
            patient, visit = divmod(index, _NOTES_A_PATIENT)
            day = date(2024, 1, 1) + timedelta(weeks=visit)
            note = {"patient_id": f"{path.stem}-{patient}", "note_id": f"{path.stem}-{index}", "created_at": str(day)}
            print(json.dumps(note | {"text": text}), file=file)
    return Sample(path, len(texts), sum(len(text.split()) for text in texts))
