"""`chartline access-log`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from chartline.app.settings import existing_store
from chartline.cli import options
from chartline.cli.console import counted, tell
from chartline.records.errors import InputError

_MOST_FAULTS = 20


def access_log(
    patient: Annotated[str | None, typer.Argument(help="One patient; by default, all.", show_default=False)] = None,
    user: Annotated[str | None, typer.Option(envvar="CHARTLINE_USER", help="Only this user.")] = None,
    limit: Annotated[
        int, typer.Option(envvar="CHARTLINE_LIMIT", metavar="N", min=1, max=10**9, help="The most records.")
    ] = 100,
    verify: Annotated[
        bool, typer.Option("--verify", envvar="CHARTLINE_VERIFY", help="Look for a changed or removed record.")
    ] = False,
    head: Annotated[
        str | None, typer.Option(envvar="CHARTLINE_LOG_HEAD", help="What an earlier --verify printed, to check it too.")
    ] = None,
    db: options.Db = options.DEFAULT_DB,
) -> None:
    """Print who read or changed which patient, and who was refused, newest first, as JSON Lines."""
    from chartline.store import AccessLog

    if head is not None and not verify:
        raise InputError("--head goes with --verify")
    with existing_store(db, None, False) as store:
        if not verify:
            for record in AccessLog(store).latest(limit, patient, user):
                typer.echo(json.dumps(asdict(record)))
            return
        found = AccessLog(store).verify(head and head.strip())
    for fault in found.faults[:_MOST_FAULTS]:
        tell(f"error: {fault}")
    if found.faults:
        tell(f"The access log is not intact: {counted(len(found.faults), 'fault')}.")
        raise typer.Exit(1)
    typer.echo(found.head)
    tell(f"The access log is intact: {counted(found.records, 'record')}. Keep that line elsewhere, for --head.")
