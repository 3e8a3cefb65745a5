"""The commands that score: `evaluate` and `score`."""

import json
from dataclasses import replace
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from chartline.cli import options
from chartline.cli.console import progress_bar, tell


class Part(StrEnum):
    DEV = "dev"
    TEST = "test"


class ScoreFormat(StrEnum):
    TABLE = "table"
    JSON = "json"


def evaluate(
    corpus: Annotated[Path, typer.Option(envvar="CHARTLINE_CORPUS", help="The labelled corpus.")] = Path("corpus"),
    public: Annotated[Path | None, typer.Option(envvar="CHARTLINE_PUBLIC", help="The public corpora.")] = None,
    part: Annotated[Part, typer.Option(envvar="CHARTLINE_PART")] = Part.DEV,
    only: Annotated[str, typer.Option(metavar="SETS", help="Some of ours,mtsamples,maccrobat,negex,e3c.")] = "",
    limit: Annotated[int | None, typer.Option(min=1, help="At most so many notes of each source and language.")] = None,
    rules: Annotated[bool, typer.Option(help="--no-rules scores the network alone.")] = True,
    output: Annotated[ScoreFormat, typer.Option("--format")] = ScoreFormat.TABLE,
    errors: Annotated[Path | None, typer.Option(metavar="FILE", help="Write each miss, in context, here.")] = None,
    model: options.ModelFolder = None,
    threads: options.Threads = None,
) -> None:
    """Score a model bundle on labelled notes, from raw text and on gold mentions, beside simple baselines."""
    from chartline.training.corpora.splits import Corpora
    from chartline.training.evaluation.report import CONVENTIONS, error_report, tables
    from chartline.training.evaluation.scoring import Evaluation
    from chartline.training.evaluation.sets import project_sets, sample

    sets = list(
        project_sets(Corpora(corpus, public), "test" if part is Part.TEST else "dev", only.replace(",", " ").split())
    )
    resources = replace(options.load_resources(model, threads=threads), rules=rules)
    evaluation = Evaluation()
    with progress_bar() as progress:
        for labelled in sets:
            if limit:
                labelled = replace(
                    labelled, examples=sample(labelled.examples, limit, lambda e: (e.corpus, e.document.language))
                )
            task = progress.add_task(labelled.name, total=len(labelled.examples))
            evaluation.add(labelled, resources, partial(progress.advance, task))
    if output is ScoreFormat.JSON:
        about = {"bundle": resources.model.hash, "part": part, "limit": limit, "conventions": CONVENTIONS}
        typer.echo(json.dumps(about | {"scores": evaluation.rows()}, indent=1))
    else:
        typer.echo("\n".join(tables(evaluation.rows())))
    if errors:
        errors.write_text("\n".join(error_report(evaluation.misses)) + "\n", encoding="utf-8")
        tell(f"Wrote {len(evaluation.misses)} errors to {errors}.")
