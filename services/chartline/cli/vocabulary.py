"""`chartline vocabulary`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from chartline.app.outputs import opened
from chartline.app.settings import existing_store
from chartline.cli import options
from chartline.cli.console import counted, tell, tracked
from chartline.records.errors import InputError

app = typer.Typer(no_args_is_help=True, help="Import your terminologies, and list the phrases that lack a concept.")


class Category(StrEnum):
    problem = "problem"
    test = "test"
    treatment = "treatment"
    drug = "drug"


@app.command("import")
def import_terminology(
    source: Annotated[
        Path, typer.Argument(help="An Athena download, zipped or not, or a CSV, TSV or xlsx table of codes and names.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", envvar="CHARTLINE_OUTPUT", metavar="FILE", help="The file to write.")
    ],
    system: Annotated[
        str | None,
        typer.Option(envvar="CHARTLINE_CODE_SYSTEM", help="A table's system: cim-10, icd-10, atc, or a URI."),
    ] = None,
    category: Annotated[
        Category | None, typer.Option(envvar="CHARTLINE_CODE_CATEGORY", help="What a table's codes stand for.")
    ] = None,
    add_concepts: Annotated[
        bool,
        typer.Option("--add-concepts", envvar="CHARTLINE_ADD_CONCEPTS", help="Also add concepts that Chartline lacks."),
    ] = False,
) -> None:
    """Write a file for --vocabulary that gives concepts the codes of your terminology."""
    from chartline.vocabulary.importing import Draft, import_athena, import_table, is_athena

    if not source.exists():
        raise InputError(f"{source} does not exist")
    if output.exists() and output.samefile(source):
        raise InputError(f"--output would overwrite {source}")
    if output.suffix.lower() in (".csv", ".tsv", ".xlsx"):
        raise InputError(f"the file written is not a table: name it {output.stem}.vocabulary, for example")
    draft = Draft()
    if system and source.is_file() and source.suffix.lower() != ".zip":
        import_table(draft, source, system, category.value if category else None, add_concepts)
    elif not is_athena(source):
        raise InputError("say which system the table's codes are of, with --system: cim-10, icd-10, atc, or a URI")
    elif system or category:
        raise InputError("an Athena download names its own systems: leave out --system and --category")
    else:
        import_athena(draft, source, add_concepts)
    content, summary = draft.finish()
    if not summary.linked and not summary.added:
        raise InputError(f"nothing in {source} matches a concept: check --system, or give --add-concepts")
    _write(output, content)
    # It holds no patient's data, and workers run as another user.
    if output.is_file():
        output.chmod(0o644)
    tell(f"Gave codes to {counted(summary.linked, 'concept')}, and added {summary.added:,}.")
    if summary.ambiguous:
        tell(f"Gave none to {counted(summary.ambiguous, 'concept')} whose name has several codes.")
    tell(f"Use it with --vocabulary {output}. `chartline reprocess` applies it to stored timelines.")


@app.command()
def unmapped(
    db: options.Db = options.DEFAULT_DB,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", envvar="CHARTLINE_OUTPUT", metavar="FILE", show_default="standard output"),
    ] = None,
    limit: Annotated[int, typer.Option(envvar="CHARTLINE_LIMIT", min=1, help="The most phrases to list.")] = 500,
    vocabulary: options.VocabularyFiles = None,
    allow_restricted: options.AllowRestricted = False,
) -> None:
    """List the commonest phrases without a concept, as a CSV file to fill in and give to --vocabulary."""
    from chartline.app.export import each_timeline
    from chartline.app.unmapped import unmapped_phrases
    from chartline.records.entry import Filters

    output = None if str(output) == "-" else output
    if output and output.is_file() and output.stat().st_size:
        raise InputError(f"{output} exists, and may have been filled in: choose another name, or delete it")
    with existing_store(db, vocabulary, allow_restricted) as store:
        ids = store.patient_ids()
        timelines = each_timeline(store, tracked(ids, len(ids), "Patients"), Filters(all=True), "vocabulary unmapped")
        content, rows = unmapped_phrases(timelines, limit)
    _write(output, content)
    tell(f"Wrote {counted(rows, 'phrase')} to {output or 'standard output'}.")


def _write(output: Path | None, content: bytes) -> None:
    try:
        with opened(output) as file:
            file.write(content)
    except OSError as error:
        if output is None:
            raise
        raise InputError(f"{output} cannot be written: {(error.strerror or 'unknown cause').lower()}") from None
