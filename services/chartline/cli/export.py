"""`chartline export`."""

from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from chartline.app.settings import existing_store, period
from chartline.app.writers import WRITERS
from chartline.cli import options
from chartline.cli.console import counted, tell, tracked
from chartline.files.decoding import decode
from chartline.records.entry import Filters
from chartline.records.errors import InputError
from chartline.records.tables import TABLES

Export = StrEnum("Export", {name: name for name, each in WRITERS.items() if each.many or each.folder})  # type: ignore[misc]
TableName = StrEnum("TableName", {name: name for name in TABLES})  # type: ignore[misc]


def _option(name: str, metavar: str, help: str) -> object:
    # The variables of other commands, such as CHARTLINE_PATIENT, must not narrow an export unnoticed.
    variable = f"CHARTLINE_EXPORT_{name.upper().replace('-', '_')}"
    return typer.Option(f"--{name}", envvar=variable, metavar=metavar, help=help, show_default=False)


def export(
    db: options.Db = options.DEFAULT_DB,
    format: Annotated[
        Export | None,
        typer.Option(
            envvar="CHARTLINE_EXPORT_FORMAT",
            show_default="as the file's name says, else csv",
            help="A row for each entry; FHIR's bulk NDJSON; OMOP's NOTE_NLP alone, or the tables of its CDM 5.4.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            envvar="CHARTLINE_OUTPUT",
            metavar="PATH",
            show_default="standard output",
            help="A file; for fhir and omop-cdm, a folder.",
        ),
    ] = None,
    table: Annotated[
        TableName | None,
        typer.Option(envvar="CHARTLINE_EXPORT_TABLE", help="Write this table's rows in place of the entries."),
    ] = None,
    all: Annotated[
        bool,
        typer.Option("--all", envvar="CHARTLINE_ALL", help="Add negated and other such events, as OMOP always does."),
    ] = False,
    patient: Annotated[list[str] | None, _option("patient", "ID", "Only this patient; may be repeated.")] = None,
    patients: Annotated[Path | None, _option("patients", "FILE", "Only these patients: an id on each line.")] = None,
    concept: Annotated[str | None, _option("concept", "NAME", "Only this concept and its kinds.")] = None,
    since: Annotated[str | None, _option("since", "DATE", "Only events from this year, month or day.")] = None,
    until: Annotated[str | None, _option("until", "DATE", "Only events up to this year, month or day.")] = None,
    changed_since: Annotated[
        str | None, _option("changed-since", "TIME", "Only the patients whose notes or timelines have changed since.")
    ] = None,
    warehouse_ids: Annotated[
        bool, _option("warehouse-ids", "", "For omop-cdm: the patients' and notes' ids are the warehouse's own.")
    ] = False,
    deidentify: Annotated[
        bool,
        typer.Option(
            "--deidentify",
            envvar="CHARTLINE_DEIDENTIFY",
            help="Pseudonyms, shifted dates and no words of a note. The key is CHARTLINE_PSEUDONYM_KEY.",
        ),
    ] = False,
    vocabulary: options.VocabularyFiles = None,
    allow_restricted: options.AllowRestricted = False,
) -> None:
    """Write patients' timelines to a file, or as FHIR or OMOP to a folder."""
    from chartline.app.export import Selection, export_timelines, format_for
    from chartline.store import Exporter

    output = None if str(output) == "-" else output
    name = format.value if format else format_for(output)
    first, last = period(since, until)
    selection = Selection(
        patients=[*(patient or ()), *_listed(patients)] if patient or patients else None,
        changed_since=_moment(changed_since),
        filters=Filters(all=all, concept=concept, since=first, until=last),
    )
    with existing_store(db, vocabulary, allow_restricted) as store:
        began = Exporter(store).settled_moment() if changed_since or WRITERS[name].folder else None
        written = export_timelines(
            store,
            name,
            output,
            selection,
            track=tracked,
            table=table.value if table else None,
            keeps_ids=warehouse_ids,
            deidentify=deidentify,
        )
    tell(f"Wrote {counted(written, 'resource' if name == 'fhir' else 'row')} to {output or 'standard output'}.")
    if deidentify:
        tell("It is pseudonymised, not anonymous: a rare history can still single a patient out.")
    if began:
        tell(f"For what changes after this export, give --changed-since {began:%Y-%m-%dT%H:%M:%S.%fZ}")


def _listed(path: Path | None) -> list[str]:
    try:
        lines = decode(path.read_bytes()).splitlines() if path else []
    except OSError as error:
        raise InputError(f"{path} cannot be read: {(error.strerror or 'unknown cause').lower()}") from None
    return [line.strip() for line in lines if line.strip()]


def _moment(value: str | None) -> datetime | None:
    try:
        return None if value is None else datetime.fromisoformat(value).astimezone()
    except (ValueError, OverflowError):
        raise InputError("--changed-since must be a day or a time, such as 2024-06-15T02:00:00Z") from None
