"""`chartline purge`."""

import math
import re
import sys
from contextlib import suppress
from datetime import date, timedelta
from typing import Annotated

import typer

from chartline.app.auditing import Audit
from chartline.app.settings import existing_store
from chartline.cli import options
from chartline.cli.console import counted, tell, tracked
from chartline.records.errors import InputError

_DAYS = {"d": 1, "m": 30.44, "y": 365.25}


def purge(
    patient: Annotated[str | None, typer.Argument(help="One patient; by default, all.", show_default=False)] = None,
    superseded: Annotated[
        bool,
        typer.Option(
            "--superseded", envvar="CHARTLINE_PURGE_SUPERSEDED", help="Revisions that lost or were retracted."
        ),
    ] = False,
    older_than: Annotated[
        str | None,
        typer.Option(envvar="CHARTLINE_PURGE_OLDER_THAN", metavar="AGE", help="Notes older than 90d, 18m or 10y."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", envvar="CHARTLINE_DRY_RUN", help="Only count them.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", envvar="CHARTLINE_YES", help="Do not ask on a terminal.")] = False,
    db: options.Db = options.DEFAULT_DB,
    vocabulary: options.VocabularyFiles = None,
) -> None:
    """Remove the text of losing revisions or of old notes. Their facts stay in the timelines."""
    from chartline.store import Retention, UnknownPatientError

    if not superseded and older_than is None:
        raise InputError("say what to purge: --superseded, --older-than AGE, or both")
    retention = Retention(superseded, None if older_than is None else _cut_off(older_than))
    purged = kept = 0
    with existing_store(db, vocabulary, False) as store:
        patient_ids, audit = store.patient_ids() if patient is None else [store.person_id(patient)], Audit(store)
        if sys.stdin.isatty() and not yes and not dry_run:
            typer.confirm("The text cannot be brought back, nor annotated again. Purge?", abort=True, err=True)
        for patient_id in tracked(patient_ids, len(patient_ids), "Patients"):
            # A patient may be erased meanwhile.
            with suppress(UnknownPatientError):
                counts = store.purge(patient_id, retention, dry_run=dry_run)
                purged, kept = purged + counts.purged, kept + counts.kept
                audit.record("purge", [patient_id] if counts.purged and not dry_run else [])
        store.database.flush_log()
    limit = f" (notes before {retention.before})" if retention.before else ""
    tell(f"{'Would purge' if dry_run else 'Purged'} the text of {counted(purged, 'note revision')}{limit}.")
    if kept:
        tell(f"Kept {kept:,}, whose text decides which revision stands or waits for `chartline reprocess`.")
    if purged:
        tell("Their facts stay, but they can no longer be read, searched as text or annotated by a newer model.")


def _cut_off(age: str) -> date:
    given = re.fullmatch(r"([0-9]{1,5}) ?(d(?:ays?)?|m(?:onths?)?|y(?:ears?)?)", age.strip().lower())
    if given is None:
        raise InputError("--older-than is a number of days, months or years, such as 90d, 18m or 10y")
    # Rounded up, so that no note is purged early.
    days = math.ceil(int(given[1]) * _DAYS[given[2][0]])
    return date.today() - timedelta(min(days, date.today().toordinal() - 1))
