"""The `worker` command."""

import logging
import signal
from enum import StrEnum
from functools import partial
from typing import Annotated

import typer

from chartline.cli import options
from chartline.records.errors import InputError


class Runner(StrEnum):
    KAFKA = "kafka"
    FAUST = "faust"


def worker(
    stage: Annotated[str, typer.Argument(envvar="CHARTLINE_STAGE", help="The stage, from segmentation to timeline.")],
    brokers: options.Brokers = None,
    topic_prefix: options.TopicPrefix = None,
    triton: options.Triton = None,
    db: options.Db = options.DEFAULT_DB,
    model: options.ModelFolder = None,
    vocabulary: options.VocabularyFiles = None,
    date_order: options.DateOrderOption = options.DateOrder.AUTO,
    allow_restricted: options.AllowRestricted = False,
    threads: options.Threads = None,
    runner: Annotated[Runner, typer.Option(envvar="CHARTLINE_RUNNER", help="What consumes the topic.")] = Runner.KAFKA,
    batch_size: Annotated[
        int, typer.Option(envvar="CHARTLINE_BATCH_SIZE", min=1, max=1000, help="The most messages taken at once.")
    ] = 32,
    session_seconds: Annotated[
        int,
        typer.Option(envvar="CHARTLINE_SESSION_SECONDS", min=1, max=300, help="How long a dead worker is waited for."),
    ] = 15,
    skip_expired: Annotated[
        bool,
        typer.Option("--skip-expired", envvar="CHARTLINE_SKIP_EXPIRED", help="Go on past messages deleted unread."),
    ] = False,
    metrics_host: Annotated[
        str, typer.Option(envvar="CHARTLINE_METRICS_HOST", help="Where /healthz, /readyz and /metrics listen.")
    ] = "127.0.0.1",
    metrics_port: Annotated[
        int, typer.Option(envvar="CHARTLINE_METRICS_PORT", min=0, max=65535, help="Their port; 0 takes a free one.")
    ] = 0,
) -> None:
    """Run one stage as a Kafka consumer, until SIGTERM or Ctrl-C. TLS and SASL are set by CHARTLINE_KAFKA_*."""
    from chartline.stages.pipeline import STAGE_NAMES, TIMELINE
    from chartline.streaming.runner import WorkerOptions
    from chartline.streaming.settings import load_settings
    from chartline.streaming.steps import AnnotationStep, Step, TimelineStep
    from chartline.streaming.survey import client_id
    from chartline.streaming.worker import Worker

    if stage not in STAGE_NAMES:
        raise InputError(f"there is no stage '{stage}': choose from {', '.join(STAGE_NAMES)}")
    settings = load_settings(brokers, topic_prefix, date_order.value)
    step: Step
    bundle = ""
    if stage == TIMELINE:
        from chartline.store import open_store
        from chartline.vocabulary import load_vocabulary

        concepts = load_vocabulary(tuple(vocabulary or ()))
        step = TimelineStep(partial(open_store, db, concepts, allow_restricted=allow_restricted))
    else:
        resources = options.load_resources(model, vocabulary, date_order, threads, triton)
        step = AnnotationStep(stage, resources, getattr(resources.model.backend, "check", None))
        bundle = resources.model.hash
    how = WorkerOptions(
        client_id=client_id(bundle),
        runner=runner.value,
        batch_size=batch_size,
        session_seconds=session_seconds,
        skip_expired=skip_expired,
        metrics_host=metrics_host,
        metrics_port=metrics_port,
    )
    consumer = Worker(step, settings, how)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: consumer.stop())
    _log_to_standard_error(stage)
    consumer.run()


def _log_to_standard_error(stage: str) -> None:
    """Only our own log: libraries' logs can quote what they were given."""
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter(f"%(asctime)s %(levelname)s {stage}: %(message)s", "%Y-%m-%dT%H:%M:%S%z"))
    logging.getLogger("chartline").addHandler(handler)
    logging.getLogger("chartline").setLevel(logging.INFO)
    logging.getLogger().addHandler(logging.NullHandler())
