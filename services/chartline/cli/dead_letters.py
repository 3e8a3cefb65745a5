"""The `dead-letters` commands."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from chartline.cli import options
from chartline.cli.console import tell
from chartline.records.errors import InputError

if TYPE_CHECKING:
    from chartline.streaming.dead_letters import DeadLetter, DeadLetters

app = typer.Typer(no_args_is_help=True, help="See and mend the messages that a stage gave up on.")

Stage = Annotated[str | None, typer.Option(envvar="CHARTLINE_DEAD_LETTERS_STAGE", help="Only this stage's letters.")]
_LISTED = ("id", "state", "stage", "cause", "patient_id", "source", "note_id", "topic", "partition", "offset")


@app.command("list")
def list_letters(
    brokers: options.Brokers = None,
    topic_prefix: options.TopicPrefix = None,
    stage: Stage = None,
    closed: Annotated[
        bool, typer.Option("--all", envvar="CHARTLINE_DEAD_LETTERS_ALL", help="Also those replayed or dismissed.")
    ] = False,
) -> None:
    """Print each open dead letter as one line of JSON, without the note's text."""
    count = 0
    with _opened(brokers, topic_prefix) as box:
        for letter in _chosen(box, (), stage):
            if closed or letter.state == "open":
                failed_at = datetime.fromtimestamp(letter.failed_at / 1e6, UTC).isoformat(timespec="seconds")
                typer.echo(json.dumps({name: getattr(letter, name) for name in _LISTED} | {"failed_at": failed_at}))
                count += 1
    tell(f"Dead letters: {count}.")


@app.command()
def show(
    letter_id: Annotated[str, typer.Argument(metavar="ID")],
    brokers: options.Brokers = None,
    topic_prefix: options.TopicPrefix = None,
    db: options.Db = options.DEFAULT_DB,
    allow_restricted: options.AllowRestricted = False,
) -> None:
    """Write a dead letter's original bytes to standard output, unless it is restricted or its patient is erased."""
    from chartline.app.letters import readable_original
    from chartline.streaming.registry import registry_of
    from chartline.streaming.settings import load_settings

    with _opened(brokers, topic_prefix) as box:
        letter = next(_chosen(box, [letter_id], None))
        original = box.original(letter)
    registry = registry_of(load_settings(brokers, topic_prefix))
    sys.stdout.buffer.write(readable_original(letter, original, registry, db, allow_restricted))


@app.command()
def replay(
    ids: Annotated[list[str] | None, typer.Argument(help="By default, every open letter.", show_default=False)] = None,
    brokers: options.Brokers = None,
    topic_prefix: options.TopicPrefix = None,
    stage: Stage = None,
) -> None:
    """Give dead letters to their stages again. One that fails again becomes a new letter."""
    with _opened(brokers, topic_prefix) as box:
        letters = (letter for letter in _chosen(box, ids or (), stage) if ids or letter.state == "open")
        _apply(box.replay, letters, "Replayed")


@app.command()
def dismiss(ids: list[str], brokers: options.Brokers = None, topic_prefix: options.TopicPrefix = None) -> None:
    """Close dead letters that are not to be replayed, such as a note that the feed has sent again."""
    with _opened(brokers, topic_prefix) as box:
        _apply(box.dismiss, _chosen(box, ids, None), "Dismissed")


def _opened(brokers: str | None, topic_prefix: str | None) -> "DeadLetters":
    from chartline.streaming.dead_letters import DeadLetters
    from chartline.streaming.settings import load_settings

    return DeadLetters(load_settings(brokers, topic_prefix))


def _chosen(box: "DeadLetters", ids: Sequence[str], stage: str | None) -> Iterator["DeadLetter"]:
    from chartline.stages.pipeline import STAGE_NAMES

    if stage is not None and stage not in STAGE_NAMES:
        raise InputError(f"there is no stage '{stage}': choose from {', '.join(STAGE_NAMES)}")
    letters = (letter for letter in box.letters() if stage in (None, letter.stage))
    if not ids:
        return letters
    found = {letter.id: letter for letter in letters if letter.id in ids}
    if missing := [each for each in ids if each not in found]:
        raise InputError(f"there is no dead letter {missing[0]}: `chartline dead-letters list` gives the ids")
    return iter(found.values())


def _apply(action: Callable[["DeadLetter"], None], letters: Iterator["DeadLetter"], verb: str) -> None:
    done = failed = 0
    for letter in letters:
        try:
            action(letter)
            done += 1
        except InputError as error:
            tell(f"error: {error}")
            failed += 1
    tell(f"{verb} {done} of {done + failed} dead letters.")
    raise typer.Exit(bool(failed))
