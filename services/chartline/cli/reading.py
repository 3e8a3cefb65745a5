"""What every command that takes notes shares: the reading options, and the handling of all that is not a note."""

import functools
import inspect
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from chartline.app.intake import Ledger, store_merge
from chartline.app.settings import read_options
from chartline.cli import options
from chartline.cli.console import counted, percentage_bar, tell
from chartline.formats.items import Alias, ReadOptions
from chartline.records.errors import InputError
from chartline.records.note import Note
from chartline.stages.batches import batches


def _option(name: str, metavar: str, help: str) -> Any:
    variable = f"CHARTLINE_{name.upper().replace('-', '_')}"
    return typer.Option(f"--{name}", envvar=variable, metavar=metavar, help=help, rich_help_panel="Reading notes")


def _read_options(
    patient: Annotated[str | None, _option("patient", "ID", "The patient of notes that name none.")] = None,
    date: Annotated[str | None, _option("date", "DATE", "The creation date of notes that have none.")] = None,
    source: Annotated[str | None, _option("source", "NAME", "The sending system of notes that name none.")] = None,
    columns: Annotated[str | None, _option("columns", "FIELD=COLUMN,...", "Such as patient_id=MRN,text=Body.")] = None,
    date_order: options.DateOrderOption = options.DateOrder.AUTO,
    encoding: Annotated[str | None, _option("encoding", "NAME", "The files' encoding; by default, detected.")] = None,
    patient_id_type: Annotated[
        str | None, _option("patient-id-type", "CODE", "The assigning authority or type of HL7's patient identifier.")
    ] = None,
    path_pattern: Annotated[
        str | None, _option("path-pattern", "PATTERN", "Fields in documents' paths: {patient_id}/{created_at}_*.")
    ] = None,
) -> ReadOptions:
    from chartline.formats.columns import parse_columns

    mapping = parse_columns([columns] if columns else [])
    return read_options(patient, date, source, mapping, date_order, encoding, patient_id_type, path_pattern)


def reads_notes(command: Callable[..., None]) -> Callable[..., None]:
    """Turns a command's parameter `reading: ReadOptions` into the options above. It may also take one by its name."""
    shared = inspect.signature(_read_options).parameters
    own = inspect.signature(command).parameters

    @functools.wraps(command)
    def wrapper(**given: Any) -> None:
        reading = _read_options(**{name: given[name] for name in shared})
        command(reading=reading, **{name: value for name, value in given.items() if name in own})

    parameters = [p.replace(kind=p.KEYWORD_ONLY) for name, p in {**own, **shared}.items() if name != "reading"]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper


class Intake(Ledger):
    """Gives a command its notes, and accounts on standard error for everything else."""

    def __init__(self, merge: Callable[[Alias], None] | None = None) -> None:
        super().__init__(lambda cause: tell(f"error: {cause}"), lambda what: tell(f"passed over: {what}"), merge)

    def batches(self, paths: Sequence[Path], reading: ReadOptions, *, bar: bool = True) -> Iterator[list[Note]]:
        from chartline.formats.reading import read_notes, total_bytes

        read = done = 0

        def on_read(size: int) -> None:
            nonlocal read
            read += size

        with percentage_bar(shown=bar) as progress:
            task = progress.add_task("Notes", total=None if progress.disable else total_bytes(paths))
            for batch in batches(self.notes(read_notes(paths, reading, on_read))):
                yield batch
                done += len(batch)
                progress.update(task, completed=read, description=counted(done, "note"))

    def remarks(self) -> str:
        """The end of a command's last line."""
        merges = f"; {counted(self.merges, 'patient merge')}" if self.merges else ""
        counts = {"passed over": self.passed_over, "failed": self.faults}
        return merges + "".join(f"; {count:,} {what}" for what, count in counts.items() if count)


MergeDb = Annotated[
    str | None,
    typer.Option("--db", envvar="CHARTLINE_DB", metavar="URL", help="The workers' database, for HL7 patient merges."),
]


def merge_beside_kafka(
    db: str | None, vocabulary: Sequence[Path] | None, allow_restricted: bool
) -> Callable[[Alias], None]:
    """Kafka carries only notes. A merge is a decision, whose order among notes does not matter, so it goes to SQL."""

    def merge(alias: Alias) -> None:
        from chartline.app.settings import existing_store

        if db is None:
            raise InputError("a patient merge goes to the database, not to Kafka: give --db and send it again")
        with existing_store(db, vocabulary, allow_restricted) as store:
            store_merge(store, alias)

    return merge
