"""`chartline train`."""

import time
from collections import Counter
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from chartline.cli import options
from chartline.cli.console import progress_bar, tell
from chartline.records.errors import ChartlineError, InputError

_SECONDS_BETWEEN_LOSSES = 60


def train(
    output: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write the bundle.")],
    recipe: Annotated[Path, typer.Option(envvar="CHARTLINE_RECIPE", help="A TOML recipe.")] = Path(
        "corpus/recipe.toml"
    ),
    corpus: Annotated[Path, typer.Option(envvar="CHARTLINE_CORPUS", help="Labelled notes and splits.")] = Path(
        "corpus"
    ),
    public: Annotated[
        Path | None, typer.Option(envvar="CHARTLINE_PUBLIC", help="The folder that holds maccrobat/ and mtsamples/.")
    ] = None,
    start: Annotated[
        Path | None,
        typer.Option("--from", envvar="CHARTLINE_FROM", metavar="BUNDLE", help="Start from this bundle's weights."),
    ] = None,
    checkpoint: Annotated[
        Path | None, typer.Option(envvar="CHARTLINE_CHECKPOINT", help="Save progress in this file, and resume from it.")
    ] = None,
    threads: options.Threads = None,
) -> None:
    """Fine-tune the encoder and every head together, and export an int8 bundle."""
    if not all(map(find_spec, ("torch", "transformers", "onnx"))):
        raise ChartlineError("training needs the extra 'train': install it with pip install '.[train]'")
    from chartline.inference.bundle import load_bundle
    from chartline.inference.local import usable_cores
    from chartline.training.corpora.splits import Corpora
    from chartline.training.recipe import read_recipe

    plan, bundle = read_recipe(recipe), load_bundle(start) if start else None
    try:
        output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{output} cannot be made: {error.strerror}") from None
    import torch

    from chartline.training.run import train_bundle

    torch.set_num_threads(threads or usable_cores())
    curve = _LearningCurve()
    with progress_bar() as progress:
        task = progress.add_task("Word pieces", total=sum(phase.pieces for phase in plan.phases))

        def report(pieces: int, losses: Mapping[str, float]) -> None:
            progress.update(task, completed=pieces)
            curve.add(pieces, losses)

        trained = train_bundle(plan, Corpora(corpus, public), output, report, start=bundle, checkpoint=checkpoint)
    tell(f"Wrote the bundle {trained.hash} to {output}.")


class _LearningCurve:
    """Prints each task's mean loss now and then."""

    def __init__(self) -> None:
        self._sums: Counter[str] = Counter()
        self._steps, self._printed = 0, time.monotonic()

    def add(self, pieces: int, losses: Mapping[str, float]) -> None:
        self._sums.update(losses)
        self._steps += 1
        if time.monotonic() - self._printed >= _SECONDS_BETWEEN_LOSSES:
            tell(
                f"{pieces:,} pieces: "
                + ", ".join(f"{task} {loss / self._steps:.2f}" for task, loss in self._sums.items())
            )
            self._sums, self._steps, self._printed = Counter(), 0, time.monotonic()
