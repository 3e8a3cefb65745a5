"""The commands that prepare and feed Kafka: `topics create` and `publish`."""

from typing import Annotated

import typer

from chartline.app.settings import existing_store
from chartline.cli import options
from chartline.cli.console import tell
from chartline.cli.intake import Intake, reads_notes
from chartline.formats.items import ReadOptions
from chartline.records.errors import OutageError

app = typer.Typer(no_args_is_help=True, help="Prepare Kafka.")


@app.command()
def create(
    brokers: options.Brokers = None,
    topic_prefix: options.TopicPrefix = None,
    partitions: Annotated[
        int | None,
        typer.Option(envvar="CHARTLINE_PARTITIONS", min=1, show_default="6", help="The most workers a stage can use."),
    ] = None,
    retention_days: Annotated[
        int | None,
        typer.Option(
            envvar="CHARTLINE_RETENTION_DAYS", min=7, max=36500, show_default="14", help="How long messages are kept."
        ),
    ] = None,
    replicas: Annotated[
        int | None,
        typer.Option(
            envvar="CHARTLINE_REPLICAS",
            min=1,
            max=99,
            show_default="3, or 1 on a lone broker",
            help="Copies of a new topic.",
        ),
    ] = None,
) -> None:
    """Create the topics, or update their settings. Safe to repeat."""
    from chartline.streaming.settings import load_settings
    from chartline.streaming.topics import create_topics

    for topic in create_topics(load_settings(brokers, topic_prefix), partitions, retention_days, replicas):
        kept = "for ever" if topic.retention_days is None else f"{topic.retention_days:g} days"
        typer.echo(
            f"{'created' if topic.created else 'exists '} {topic.name}: {topic.partitions} partitions, kept {kept}"
        )


@reads_notes
def publish(
    paths: options.Paths,
    reading: ReadOptions,
    brokers: options.Brokers = None,
    topic_prefix: options.TopicPrefix = None,
    db: Annotated[
        str | None, typer.Option(metavar="URL", help="Also apply patient merges here at once, ahead of the workers.")
    ] = None,
    vocabulary: options.VocabularyFiles = None,
    allow_restricted: options.AllowRestricted = False,
) -> None:
    """Send notes to Kafka, and wait until the broker has them."""
    from chartline.streaming.publisher import NotePublisher
    from chartline.streaming.settings import load_settings

    settings, sent = load_settings(brokers, topic_prefix), 0
    intake = Intake(keeps_changes=True)
    with NotePublisher(settings) as publisher:
        try:
            for batch in intake.batches(paths, reading):
                refusals = publisher.publish_all(batch)
                for refusal in refusals:
                    intake.fail(refusal)
                sent += len(batch) - len(refusals)
            for refusal in publisher.publish_all(intake.changes) if intake.changes else ():
                intake.fail(refusal)
        except OutageError as error:
            raise OutageError(f"{error}; {sent} notes were sent, and sending them again is safe") from None
    if db and intake.changes:
        with existing_store(db, vocabulary, allow_restricted) as store:
            store.change_patients(intake.changes)
    tell(f"Published {sent} notes to {settings.names.notes}{intake.remarks()}.")
    raise typer.Exit(bool(intake.faults))
