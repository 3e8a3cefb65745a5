"""What every command that takes notes shares: the reading options, and the handling of all that is not a note."""

import functools
import inspect
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from chartline.cli import options
from chartline.cli.console import progress_bar, tell
from chartline.formats.items import Alias, Fault, PassedOver, ReadOptions
from chartline.records.errors import InputError
from chartline.records.note import LONGEST_ID, Note
from chartline.stages.batches import batches

if TYPE_CHECKING:
    from chartline.store import Store

# Past this many, what is passed over is only counted.
_MOST_NAMED = 25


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
) -> ReadOptions:
    from chartline.formats.columns import parse_columns
    from chartline.formats.decoding import codec_named
    from chartline.formats.spelled_dates import iso_moment

    if encoding and not codec_named(encoding):
        raise InputError("--encoding names no known encoding: give one such as utf-8 or windows-1252")
    if patient is not None and not 0 < len(patient.strip()) <= LONGEST_ID:
        raise InputError(f"--patient must have 1 to {LONGEST_ID} characters")
    return ReadOptions(
        patient_id=patient,
        created_at=iso_moment(date, "--date", date_order.day_first) if date else None,
        source=source,
        columns=parse_columns([columns] if columns else []),
        day_first=date_order.day_first,
        encoding=codec_named(encoding),
        patient_id_type=patient_id_type,
    )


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


class Intake:
    """Gives a command its notes, and accounts on standard error for everything else."""

    def __init__(self, merge: Callable[[Alias], None] | None = None) -> None:
        """`merge` keeps a patient merge, or raises InputError. Without it, merges are reported as passed over."""
        self._merge = merge
        self._passed: Counter[str] = Counter()
        self._unnamed: Counter[str] = Counter()
        self.faults = self.merges = 0

    def batches(self, paths: Sequence[Path], reading: ReadOptions) -> Iterator[list[Note]]:
        with progress_bar() as progress:
            task = progress.add_task("Notes", total=None)
            for batch in batches(self._notes(paths, reading)):
                yield batch
                progress.advance(task, len(batch))
        for reason, count in self._unnamed.items():
            tell(f"passed over: {count:,} more: {reason}")

    def fail(self, cause: object) -> None:
        self.faults += 1
        tell(f"error: {cause}")

    def remarks(self) -> str:
        """The end of a command's last line."""
        counts = {"patient merges": self.merges, "passed over": self._passed.total(), "failed": self.faults}
        return "".join(f"; {count} {what}" for what, count in counts.items() if count)

    def _notes(self, paths: Sequence[Path], reading: ReadOptions) -> Iterator[Note]:
        from chartline.formats.reading import read_notes

        for item in read_notes(paths, reading):
            if isinstance(item, Note):
                yield item
            elif isinstance(item, Fault):
                self.fail(item)
            elif isinstance(item, PassedOver):
                self._pass_over(item)
            else:
                self._alias(item)

    def _alias(self, alias: Alias) -> None:
        if self._merge is None:
            self._pass_over(PassedOver(alias.place, "a patient merge is not a note; `chartline ingest` stores it"))
            return
        try:
            self._merge(alias)
            self.merges += 1
        except InputError as error:
            self.fail(Fault(alias.place, str(error)))

    def _pass_over(self, item: PassedOver) -> None:
        self._passed[item.reason] += 1
        if self._passed.total() <= _MOST_NAMED or self._passed[item.reason] == 1:
            tell(f"passed over: {item}")
        else:
            self._unnamed[item.reason] += 1


def store_merge(store: "Store", alias: Alias) -> None:
    """Blocks. A resend changes nothing, and does not bring back a merge that a user has undone."""
    from chartline.store import UnknownPatientError

    try:
        decisions = store.decisions(alias.former_id)
    except UnknownPatientError:
        decisions = []
    if not any((d.patient_id, d.same_as) == (alias.former_id, alias.patient_id) for d in decisions):
        store.alias(alias.former_id, alias.patient_id, f"HL7 feed {alias.source}".strip(), "patient merge")


MergeDb = Annotated[
    str | None,
    typer.Option("--db", envvar="CHARTLINE_DB", metavar="URL", help="The workers' database, for HL7 patient merges."),
]


def merge_beside_kafka(
    db: str | None, vocabulary: Sequence[Path] | None, allow_restricted: bool
) -> Callable[[Alias], None]:
    """Kafka carries only notes. A merge is a decision, whose order among notes does not matter, so it goes to SQL."""

    def merge(alias: Alias) -> None:
        from chartline.cli.database import existing_store

        if db is None:
            raise InputError("a patient merge goes to the database, not to Kafka: give --db and send it again")
        with existing_store(db, vocabulary, allow_restricted) as store:
            store_merge(store, alias)

    return merge
