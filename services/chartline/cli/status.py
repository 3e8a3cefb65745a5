"""The `status` command."""

import json
from dataclasses import asdict
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from chartline.cli import options
from chartline.cli.console import printable

if TYPE_CHECKING:
    from chartline.app.accounting import Account
    from chartline.app.health import Health

_MOST_LISTED = 10
_ALWAYS_SHOWN = ("stored", "skipped", "on_their_way", "dead_letters", "missing")
_ROW = "{:<14}{:>7}{:>10}{:>10}  {}"


class StatusFormat(StrEnum):
    TABLE = "table"
    JSON = "json"


def status(
    db: options.Db = options.DEFAULT_DB,
    brokers: options.Brokers = None,
    topic_prefix: options.TopicPrefix = None,
    triton: options.Triton = None,
    model: options.ModelFolder = None,
    seconds: Annotated[
        int, typer.Option(envvar="CHARTLINE_STATUS_SECONDS", min=0, max=3600, help="How long to measure the rates.")
    ] = 5,
    notes: Annotated[
        int, typer.Option(envvar="CHARTLINE_STATUS_NOTES", min=0, help="How many of the newest notes to account for.")
    ] = 10_000,
    form: Annotated[StatusFormat, typer.Option("--format", envvar="CHARTLINE_STATUS_FORMAT")] = StatusFormat.TABLE,
) -> None:
    """Show the servers, each stage's lag and rate, and what became of the notes received. Exits with 1 on a problem."""
    from chartline.app.health import check_health
    from chartline.inference.bundle import load_bundle
    from chartline.streaming.settings import load_settings

    stream = load_settings(brokers, topic_prefix) if brokers else None
    health = check_health(db, stream, triton, load_bundle(model), seconds, notes)
    if form is StatusFormat.JSON:
        typer.echo(json.dumps(asdict(health) | {"received": health.received and _account_as_json(health.received)}))
    else:
        typer.echo("\n".join(map(printable, _lines(health))))
    raise typer.Exit(bool(health.problems))


def _account_as_json(account: "Account") -> dict[str, Any]:
    missing = [
        {"partition": each.partition, "offset": each.offset}
        | {name: getattr(each.key, name, None) for name in ("patient_id", "source", "note_id")}
        for each in account.missing
    ]
    return {
        "messages": sum(account.counts.values()),
        "whole": account.whole,
        **account.counts,
        "missing_notes": missing,
    }


def _lines(health: "Health") -> list[str]:
    lines = [f"{'chartline':<10}{health.version}, bundle {health.bundle}"]
    for name in ("kafka", "triton", "database"):
        lines.append(f"{name:<10}{health.servers.get(name, 'not set') or 'FAILS'}")
    if health.stages:
        lines += ["", _ROW.format("STAGE", "WORKERS", "LAG", "NOTES/S", "RUNS")]
    for stage in health.stages:
        runs = " ".join(stage.versions + stage.bundles)
        lines.append(_ROW.format(stage.name, stage.workers, f"{stage.lag:,}", f"{stage.notes_per_second:.1f}", runs))
    lines.append("")
    if health.received:
        lines += _account_lines(health.received)
    if held := health.database:
        apart = f"{held.skipped:,} skipped, {held.retracted:,} retracted"
        lines.append(f"The database has {held.notes:,} notes of {held.patients:,} patients ({apart}).")
        if held.outdated:
            lines.append(f"{held.outdated:,} were annotated by another bundle or version: run `chartline reprocess`.")
    return [*lines, *([f"problem: {problem}" for problem in health.problems] or ["No problem found."])]


def _account_lines(account: "Account") -> list[str]:
    shown = {fate: count for fate, count in account.counts.items() if count or fate in _ALWAYS_SHOWN}
    fates = ", ".join(f"{count:,} {fate.replace('_', ' ')}" for fate, count in shown.items())
    lines = [f"Of the {'' if account.whole else 'newest '}{sum(shown.values()):,} notes received: {fates}."]
    for each in account.missing[:_MOST_LISTED]:
        what = (
            f"note {each.key.note_id} of patient {each.key.patient_id}"
            if each.key
            else "not readable with these settings"
        )
        lines.append(f"  missing: partition {each.partition}, offset {each.offset}: {what}")
    if len(account.missing) > _MOST_LISTED:
        lines.append("  --format json lists them all.")
    return lines
