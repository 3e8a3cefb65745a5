"""One run's settings and samples, and the two sides that every row sets against each other."""

import sys
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from benchmarks.speed import samples
from benchmarks.speed.measuring import Cost, reported, run
from benchmarks.speed.samples import Sample

CHARTLINE = (sys.executable, "-m", "chartline")


@dataclass
class Bench:
    corpora: Path
    folder: Path
    model: Path | None
    notes: int
    rounds: int
    threads: int
    triton: bool
    picture: Path | None

    @cached_property
    def texts(self) -> list[str]:
        return samples.english(self.corpora)

    @cached_property
    def main(self) -> Sample:
        return self.sample("main", self.notes)

    def sample(self, name: str, notes: int) -> Sample:
        """A part of the main sample."""
        return self.write(name, samples.spread(samples.spread(self.texts, self.notes), notes))

    def write(self, name: str, texts: list[str]) -> Sample:
        return samples.write_sample(self.folder / f"{name}.jsonl", texts)

    def ingest(self, sample: Sample, *options: object) -> Cost:
        """The whole command, into a new SQLite file."""
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            command = (*CHARTLINE, "ingest", sample.path, "--db", f"sqlite:///{folder}/chartline.db", *options)
            return run(command, self.threads, sample.words)[0]

    def inside(self, measure: str, sample: Sample) -> dict:
        return reported((sys.executable, "-m", "benchmarks.speed.inside", measure, sample.path), self.threads)

    def start_up(self) -> Cost:
        return self.ingest(self.write("start-up", ["She has had a cough since March 2023. It is treated with rest."]))
