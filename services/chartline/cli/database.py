"""The commands that look after the database: `db upgrade` and `erase`."""

import math
import sys
from typing import Annotated

import typer

from chartline.app.auditing import Audit
from chartline.app.settings import existing_store
from chartline.cli import options
from chartline.cli.console import tell
from chartline.records.errors import ChartlineError, InputError

app = typer.Typer(no_args_is_help=True, help="Prepare the database.")


@app.command()
def upgrade(db: options.Db = options.DEFAULT_DB, vocabulary: options.VocabularyFiles = None) -> None:
    """Create the tables and views, or bring them up to date. Safe to repeat, and to run from two places at once."""
    from chartline.store import upgrade_database

    before, after = upgrade_database(db)
    # Opening it derives the timelines that a migration had to delete.
    existing_store(db, vocabulary, False).close()
    tell(f"The schema is at version {after}" + (" already." if before == after else " now."))


def erase(
    patient: Annotated[str, typer.Argument(help="The patient's id, or an alias of it.", show_default=False)],
    db: options.Db = options.DEFAULT_DB,
    undo: Annotated[
        bool, typer.Option("--undo", envvar="CHARTLINE_UNDO", help="Take this patient's notes again.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", envvar="CHARTLINE_YES", help="Do not ask on a terminal.")] = False,
    force: Annotated[
        bool, typer.Option("--force", envvar="CHARTLINE_ERASE_FORCE", help="Bar an id that has no stored note yet.")
    ] = False,
    brokers: options.Brokers = None,
    topic_prefix: options.TopicPrefix = None,
) -> None:
    """Remove a patient and their aliases from the database, and drop their notes from now on."""
    from chartline.store import ERASE, UnknownPatientError

    if not patient.strip():
        raise InputError("the patient's id is empty")
    with existing_store(db, None, False) as store:
        if undo:
            count = store.undo_erasure(patient)
            Audit(store).record("undo erase", [patient])
            tell(f"Notes are taken again for {count} patient id(s). What was erased is gone: send it again.")
            return
        if sys.stdin.isatty() and not yes:
            typer.confirm("Their notes and decisions cannot be brought back. Erase?", abort=True, err=True)
        try:
            erased = store.erase(patient, even_if_unknown=force)
        except UnknownPatientError as error:
            raise InputError(f"nothing was erased: {error}, or give --force to drop their notes to come") from None
        Audit(store).record(ERASE, erased.patient_ids)
    tell(f"Erased {erased.notes} note revision(s) of {len(erased.patient_ids)} patient id(s).")
    tell("Their notes, old or new, are dropped until `chartline erase --undo`.")
    tell(_kafka_retention(brokers, topic_prefix))


def _kafka_retention(brokers: str | None, topic_prefix: str | None) -> str:
    by_default = (
        "Kafka, if you use it, holds their text until its retention ends: by default 14 days, 90 in dead letters."
    )
    if not brokers:
        return f"{by_default} Give --brokers for your broker's own figure."
    from chartline.streaming.retention import days_held
    from chartline.streaming.settings import load_settings

    try:
        held = days_held(load_settings(brokers, topic_prefix))
    except ChartlineError as error:
        return f"{by_default} The broker's own figure is unknown: {error}"
    if not held:
        return "That broker has none of Chartline's topics."
    topic = max(held, key=lambda name: math.inf if held[name] is None else held[name] or 0)
    longest = "for ever" if held[topic] is None else f"for up to {math.ceil(held[topic] or 0)} more days"
    return f"Kafka holds their text {longest} (longest in {topic})."
