"""Tools for those who label: `python -m chartline.training.corpora lint|offsets|chart-offsets|agreement`."""

from dataclasses import replace
from os.path import commonprefix
from pathlib import Path
from typing import Annotated

import typer

from chartline.records.errors import InputError
from chartline.stages.frames.domains.breast import BREAST_SCHEMA
from chartline.stages.frames.schema import read_schema
from chartline.training.corpora.chart_offsets import chart_offsets
from chartline.training.corpora.lint import faults
from chartline.training.corpora.markup import MarkedNote, parse_inline, split_notes, write_standoff
from chartline.training.corpora.own import PUBLIC_CORPORA, public_texts, read_file, read_files
from chartline.training.frames.corpus import SUFFIX, read_reports

_PUBLIC = "The folder of the public corpora"

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
app.command()(chart_offsets)


@app.command()
def lint(
    files: list[Path],
    public: Annotated[Path | None, typer.Option(help=_PUBLIC)] = None,
    schema: Annotated[Path, typer.Option(help="The schema of .frames files")] = BREAST_SCHEMA,
) -> None:
    """Check labelled files, and count their notes and words."""
    texts = public_texts(public) if public else {}
    notes = words = found = 0
    for path in files:
        if path.suffix == SUFFIX:
            for place, report in read_reports(path, read_schema(schema)):
                if isinstance(report, InputError):
                    typer.echo(f"{place}: {report}")
                    found += 1
                else:
                    notes, words = notes + 1, words + len(report.text.split())
            continue
        for place, example in read_file(path, texts):
            for fault in [str(example)] if isinstance(example, InputError) else faults(example):
                typer.echo(f"{place}: {fault}")
                found += 1
            if not isinstance(example, InputError):
                notes, words = notes + 1, words + len(example.document.note.text.split())
    typer.echo(f"{notes} notes, {words} words, {found} faults")
    raise typer.Exit(bool(found))


@app.command()
def offsets(inline: Path, destination: Path, public: Annotated[Path, typer.Option(help=_PUBLIC)]) -> None:
    """Turn inline labels on public notes into offsets. The copy may differ from the source in white space alone."""
    texts = public_texts(public)
    written = []
    for line, fields, body in split_notes(inline.read_text(encoding="utf-8")):
        try:
            written.append(write_standoff(_aligned(parse_inline(fields, body), texts[fields["note"]])))
        except InputError as error:
            typer.echo(f"{inline}, line {line}: {error}")
            raise typer.Exit(1) from None
    destination.write_text("".join(written), encoding="utf-8")


@app.command()
def agreement(
    corpus: Annotated[Path, typer.Argument()] = Path("corpus"),
    public: Annotated[Path | None, typer.Option(help=_PUBLIC)] = None,
) -> None:
    """Score the labels in second/ against the first labels: of public notes with --public, else of our own."""
    from chartline.training.evaluation import agreement, report

    try:
        texts, folders = (public_texts(public), PUBLIC_CORPORA) if public else ({}, ("notes",))
        pattern = "*.offsets" if public else "*.notes"
        first = list(read_files((path for name in folders for path in (corpus / name).glob(pattern)), texts))
        second = list(read_files((corpus / "second").glob(pattern), texts))
        typer.echo("\n".join(report.tables(agreement.agreement(first, second))))
    except InputError as error:
        typer.echo(error)
        raise typer.Exit(1) from None


def _aligned(copy: MarkedNote, source: str) -> MarkedNote:
    ours, theirs = "".join(copy.text.split()), "".join(source.split())
    if ours != theirs:
        same = len(commonprefix([ours, theirs]))  # noqa: RUF071
        near = slice(max(0, same - 25), same + 25)
        raise InputError(f"the copy has {ours[near]!r} where the source has {theirs[near]!r} (spaces left out)")
    visible = ([at for at, character in enumerate(text) if not character.isspace()] for text in (copy.text, source))
    moved = dict(zip(*visible, strict=True))
    if any(mark.begin not in moved or mark.end - 1 not in moved for mark in copy.marks):
        raise InputError("a span begins or ends with white space")
    marks = (
        replace(mark, begin=moved[mark.begin], end=moved[mark.end - 1] + 1, head=mark.head and moved[mark.head])
        for mark in copy.marks
    )
    return MarkedNote(copy.fields, source, tuple(marks))


if __name__ == "__main__":
    app()
