"""The commands that score: `evaluate` and `score`."""

import json
from dataclasses import replace
from enum import StrEnum
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chartline.cli import options
from chartline.cli.console import progress_bar, tell
from chartline.cli.convert import READ_FORMATS, LabelMapFile
from chartline.records.errors import ChartlineError, InputError

if TYPE_CHECKING:
    from chartline.training.evaluation.sets import EvaluationSet


class Part(StrEnum):
    DEV = "dev"
    TEST = "test"


class ScoreFormat(StrEnum):
    TABLE = "table"
    JSON = "json"


Output = Annotated[ScoreFormat, typer.Option("--format", envvar="CHARTLINE_SCORE_FORMAT", help="How to print scores.")]


def evaluate(
    corpus: Annotated[
        Path, typer.Option(envvar="CHARTLINE_CORPUS", help="The project's corpus, or your own with --from.")
    ] = Path("corpus"),
    public: Annotated[
        Path | None, typer.Option(envvar="CHARTLINE_PUBLIC", metavar="DIR", help="The folder of the public corpora.")
    ] = None,
    part: Annotated[Part, typer.Option(envvar="CHARTLINE_PART", help="Which held-out notes to score.")] = Part.DEV,
    only: Annotated[
        str, typer.Option(envvar="CHARTLINE_ONLY", metavar="SETS", help="Some of ours,mtsamples,maccrobat,negex,e3c.")
    ] = "",
    reading: Annotated[
        str | None, typer.Option("--from", envvar="CHARTLINE_FROM", metavar="FORMAT", help=READ_FORMATS)
    ] = None,
    labels: LabelMapFile = None,
    train: Annotated[
        Path | None, typer.Option(envvar="CHARTLINE_TRAIN", help="With --from: the notes that baselines learn from.")
    ] = None,
    limit: Annotated[
        int | None, typer.Option(envvar="CHARTLINE_NOTE_LIMIT", min=1, help="Most notes of each source and language.")
    ] = None,
    rules: Annotated[bool, typer.Option(envvar="CHARTLINE_RULES", help="--no-rules scores the network alone.")] = True,
    ablate: Annotated[
        bool, typer.Option("--ablate", envvar="CHARTLINE_ABLATE", help="Score the notes without each rule in turn.")
    ] = False,
    svm: Annotated[bool, typer.Option("--svm", envvar="CHARTLINE_SVM", help="Train the SVM baselines too.")] = False,
    output: Output = ScoreFormat.TABLE,
    errors: Annotated[
        Path | None, typer.Option(envvar="CHARTLINE_ERRORS", metavar="FILE", help="Write each miss, in context, here.")
    ] = None,
    model: options.ModelFolder = None,
    vocabulary: options.VocabularyFiles = None,
    date_order: options.DateOrderOption = options.DateOrder.AUTO,
    threads: options.Threads = None,
) -> None:
    """Score a model bundle on labelled notes, from raw text and on gold mentions, beside simple baselines."""
    _require_extra()
    from chartline.training.corpora.splits import Corpora
    from chartline.training.evaluation.ablation import Ablation, ablation_table
    from chartline.training.evaluation.report import conventions, error_report, tables
    from chartline.training.evaluation.scoring import Evaluation
    from chartline.training.evaluation.sets import project_sets

    if ablate and (svm or errors or not rules or part is Part.TEST):
        raise InputError("--ablate does not go with --svm, --errors, --no-rules or --part test")
    if reading is None and (labels or train):
        raise InputError("--labels and --train are for your own corpus: name its format with --from")
    if reading is None and corpus.exists() and not (corpus / "splits.toml").exists():
        raise InputError(f"{corpus} has no splits.toml: if it is your own corpus, name its format with --from")
    if reading and (only or (svm and train is None)):
        raise InputError("--only does not go with --from" if only else "--svm needs notes to learn from: give --train")
    if reading:
        sets = [_users_set(corpus, reading, labels, train)]
    else:
        names = only.replace(",", " ").split()
        sets = list(project_sets(Corpora(corpus, public), "test" if part is Part.TEST else "dev", names))
    if not any(labelled.examples and labelled.tasks for labelled in sets):
        raise InputError(f"{corpus} has no labelled note to score")
    resources = replace(options.load_resources(model, vocabulary, date_order, threads), rules=rules)
    evaluation = Ablation() if ablate else Evaluation(svm)
    with progress_bar() as progress:
        for labelled in (labelled.limited(limit) for labelled in sets):
            task = progress.add_task(labelled.name, total=len(labelled.examples))
            evaluation.add(labelled, resources, partial(progress.advance, task))
    rows = evaluation.rows()
    about = {"bundle": resources.model.hash, "part": None if reading else part, "limit": limit}
    if isinstance(evaluation, Ablation):
        as_json = output is ScoreFormat.JSON
        typer.echo(json.dumps(about | {"rules": rows}, indent=1) if as_json else "\n".join(ablation_table(rows)))
        return
    if output is ScoreFormat.JSON:
        typer.echo(json.dumps(about | {"conventions": conventions(rows), "scores": rows}, indent=1))
    else:
        typer.echo("\n".join(tables(rows)))
    if errors:
        try:
            errors.write_text("\n".join(error_report(evaluation.misses)) + "\n", encoding="utf-8")
        except OSError as error:
            raise InputError(f"{errors} cannot be written: {error.strerror}") from None
        tell(f"Wrote {len(evaluation.misses)} errors to {errors}.")


def score(
    key: Annotated[Path, typer.Argument(help="The right chains, in CoNLL-2012 format.", show_default=False)],
    response: Annotated[Path, typer.Argument(help="The predicted chains.", show_default=False)],
    output: Output = ScoreFormat.TABLE,
) -> None:
    """Score coreference between two CoNLL-2012 files: MUC, B³, CEAF-m, CEAF-e and BLANC."""
    _require_extra()
    from chartline.training.evaluation.conll_scoring import score_files

    scores = score_files(key, response, lambda line: tell(f"warning: {line}"))
    if output is ScoreFormat.JSON:
        typer.echo(json.dumps(scores))
        return
    typer.echo(f"{'':6}{'recall':>10}{'precision':>10}{'F1':>10}")
    for name, figures in scores.items():
        typer.echo(f"{name:6}" + "".join(f"{figure:10.4f}" for figure in figures.values()))
    typer.echo(f"{'conll':26}{sum(scores[name]['f1'] for name in ('muc', 'bcub', 'ceafe')) / 3:10.4f}")


def _require_extra() -> None:
    if not (find_spec("scipy") and find_spec("sklearn")):
        raise ChartlineError("scoring needs scikit-learn: install it, or Chartline's extra 'train'")


def _users_set(corpus: Path, format_name: str, labels: Path | None, train: Path | None) -> "EvaluationSet":
    from chartline.training.corpora.exchange.examples import read_corpus
    from chartline.training.evaluation.sets import EvaluationSet, tasks_for

    read = partial(read_corpus, format_name=format_name, label_map=labels, warn=lambda line: tell(f"warning: {line}"))
    examples = read(corpus)
    return EvaluationSet(corpus.resolve().name, examples, tasks_for(examples), read(train) if train else ())
