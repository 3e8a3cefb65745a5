"""The commands that score: `evaluate` and `score`."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from enum import StrEnum
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from chartline.cli import options
from chartline.cli.console import counted, progress_bar, tell, tracked
from chartline.cli.convert import READ_FORMATS, LabelMapFile
from chartline.records.errors import ChartlineError, InputError

if TYPE_CHECKING:
    from chartline.stages.resources import Resources
    from chartline.training.corpora.charts import Chart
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
    charts: Annotated[
        list[Path] | None,
        typer.Option(
            envvar="CHARTLINE_CHARTS", metavar="FILE", help="Score timelines on these charts; may be repeated."
        ),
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
    """Score a model bundle on labelled notes, beside simple baselines; or, with --charts, on the rows of timelines."""
    _require_extra()
    from chartline.training.corpora.charts import read_charts
    from chartline.training.corpora.splits import Corpora
    from chartline.training.evaluation.ablation import Ablation
    from chartline.training.evaluation.report import conventions, error_report, tables
    from chartline.training.evaluation.scoring import Evaluation
    from chartline.training.evaluation.sets import project_sets

    if ablate and (svm or errors or not rules or part is Part.TEST):
        raise InputError("--ablate does not go with --svm, --errors, --no-rules or --part test")
    if charts:
        if reading or labels or train or only or limit or svm or part is Part.TEST:
            raise InputError("--charts does not go with --from, --labels, --train, --only, --limit, --svm or --part")
        patients = read_charts(charts, public)
        resources = replace(options.load_resources(model, vocabulary, date_order, threads), rules=rules)
        if ablate:
            _ablate_charts(patients, resources, output)
        else:
            _score_charts(patients, resources, output, errors)
        return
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
        _print_ablation(rows, about, output)
        return
    if output is ScoreFormat.JSON:
        typer.echo(json.dumps(about | {"conventions": conventions(rows), "scores": rows}, indent=1))
    else:
        typer.echo("\n".join(tables(rows)))
    if errors:
        _write_errors(errors, error_report(evaluation.misses), len(evaluation.misses))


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


def _score_charts(charts: Sequence["Chart"], resources: "Resources", output: ScoreFormat, errors: Path | None) -> None:
    from chartline.stages.timeline import ConceptMatcher
    from chartline.training.evaluation.charts import ChartEvaluation, chart_table
    from chartline.training.evaluation.report import grouped

    evaluation = ChartEvaluation(ConceptMatcher(resources.vocabulary))
    for chart in tracked(charts, len(charts), "charts"):
        for document in evaluation.add(chart, resources):
            if document.skipped:
                tell(f"warning: note {document.note.note_id} was not read, so its facts are missed: {document.skipped}")
    scores, faults = evaluation.scores(), evaluation.faults()
    if output is ScoreFormat.JSON:
        typer.echo(json.dumps({"bundle": resources.model.hash, "scores": scores, "faults": faults}, indent=1))
    else:
        typer.echo("\n".join(chart_table(scores, faults)))
    if errors:
        groups = evaluation.errors()
        report = grouped("Wrong rows, and major facts that are missed or undated.", groups)
        _write_errors(errors, report, sum(map(len, groups.values())))


def _ablate_charts(charts: Sequence["Chart"], resources: "Resources", output: ScoreFormat) -> None:
    from chartline.stages.timeline import ConceptMatcher
    from chartline.training.evaluation.ablation import Ablation

    ablation, matcher = Ablation(), ConceptMatcher(resources.vocabulary)
    for chart in tracked(charts, len(charts), "charts"):
        ablation.add_chart(chart, resources, matcher)
    _print_ablation(ablation.rows(), {"bundle": resources.model.hash}, output)


def _print_ablation(rows: Sequence[Mapping[str, Any]], about: Mapping[str, Any], output: ScoreFormat) -> None:
    from chartline.training.evaluation.ablation import ablation_table

    as_json = output is ScoreFormat.JSON
    typer.echo(json.dumps({**about, "rules": rows}, indent=1) if as_json else "\n".join(ablation_table(rows)))


def _write_errors(path: Path, lines: Iterable[str], count: int) -> None:
    try:
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}") from None
    tell(f"Wrote {counted(count, 'error')} to {path}.")


def _require_extra() -> None:
    if not (find_spec("scipy") and find_spec("sklearn")):
        raise ChartlineError("scoring needs scikit-learn: install it, or Chartline's extra 'train'")


def _users_set(corpus: Path, format_name: str, labels: Path | None, train: Path | None) -> "EvaluationSet":
    from chartline.training.corpora.exchange.examples import read_corpus
    from chartline.training.evaluation.sets import EvaluationSet, tasks_for

    read = partial(read_corpus, format_name=format_name, label_map=labels, warn=lambda line: tell(f"warning: {line}"))
    examples = read(corpus)
    return EvaluationSet(corpus.resolve().name, examples, tasks_for(examples), read(train) if train else ())
