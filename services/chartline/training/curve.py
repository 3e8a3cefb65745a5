"""The learning curve: mean losses now and then, and the development scores."""

import csv
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from chartline.records.errors import InputError

if TYPE_CHECKING:
    from chartline.training.loop import Step

_POINTS = 40


class LearningCurve:
    def __init__(self, tell: Callable[[str], None], file: Path | None = None) -> None:
        self._tell, self._file = tell, file
        self._sums: dict[str, float] = defaultdict(float)
        self._steps = self._point = 0

    def add(self, step: "Step") -> None:
        for task, loss in step.losses.items():
            self._sums[task] += loss
        self._steps += 1
        if (point := step.pieces * _POINTS // step.total) != self._point or step.scores:
            losses = {task: total / self._steps for task, total in self._sums.items() if total}
            self._tell(f"{step.pieces:,} of {step.total:,} pieces: loss {sum(losses.values()):.2f}")
            self._write(step.pieces, "loss", losses)
            self._sums, self._steps, self._point = defaultdict(float), 0, point
        if step.scores:
            self._tell("Development F1: " + ", ".join(f"{name} {score:.3f}" for name, score in step.scores.items()))
            self._write(step.pieces, "f1", step.scores)

    def _write(self, pieces: int, statistic: str, values: Mapping[str, float]) -> None:
        if self._file is None:
            return
        try:
            with self._file.open("a", newline="", encoding="utf-8") as file:
                header = [] if file.tell() else [("pieces", "statistic", "task", "value")]
                csv.writer(file).writerows([*header, *((pieces, statistic, k, f"{v:.4f}") for k, v in values.items())])
        except OSError as error:
            raise InputError(f"{self._file} cannot be written: {error.strerror}") from None
