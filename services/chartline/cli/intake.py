"""What every command that takes notes shares: the reading options, and the handling of all that is not a note."""

import functools
import inspect
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from chartline.app.intake import Ledger
from chartline.app.settings import read_options
from chartline.cli import options
from chartline.cli.console import counted, percentage_bar, tell
from chartline.formats.items import ReadOptions
from chartline.records.note import Note
from chartline.records.patient_change import MERGE, MOVE, UNLINK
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

    def __init__(self, *, keeps_changes: bool = False) -> None:
        on_fault, on_passing = (lambda cause: tell(f"error: {cause}")), (lambda what: tell(f"passed over: {what}"))
        super().__init__(on_fault, on_passing, keeps_changes=keeps_changes)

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
        changes = "".join(f"; {each}" for each in counted_changes(Counter(change.kind for change in self.changes)))
        counts = {"passed over": self.passed_over, "failed": self.faults}
        return changes + "".join(f"; {count:,} {what}" for what, count in counts.items() if count)


def counted_changes(kinds: Counter[str]) -> list[str]:
    """Such as "2 patient merges", for each kind that there is."""
    names = {MERGE: "patient merge", UNLINK: "patient unlink", MOVE: "account or visit move"}
    return [counted(count, names[kind]) for kind, count in kinds.items()]
