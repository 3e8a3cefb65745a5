"""Gathers what `status` shows. A server that fails is a finding here, and the others are still asked."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version

from chartline.app.accounting import MISSING, Account, account_for
from chartline.inference.bundle import Bundle
from chartline.records.errors import ChartlineError
from chartline.stages.pipeline import STAGE_NAMES
from chartline.store import Census, Holdings
from chartline.streaming.dead_letters import DeadLetters
from chartline.streaming.settings import StreamSettings
from chartline.streaming.survey import Survey


@dataclass(frozen=True, slots=True)
class StageHealth:
    name: str
    workers: int
    lag: int
    notes_per_second: float
    versions: list[str]
    bundles: list[str]


@dataclass(slots=True)
class Health:
    version: str
    bundle: str
    # A line about each server that is set, or None if it failed.
    servers: dict[str, str | None] = field(default_factory=dict)
    stages: list[StageHealth] = field(default_factory=list)
    database: Holdings | None = None
    received: Account | None = None
    open_dead_letters: int | None = None
    problems: list[str] = field(default_factory=list)

    @property
    def working_bundles(self) -> list[str]:
        """The workers' bundles, or else this program's own."""
        return sorted({bundle for stage in self.stages for bundle in stage.bundles}) or [self.bundle]

    @contextmanager
    def checking(self, server: str) -> Iterator[None]:
        self.servers.setdefault(server, None)
        try:
            yield
        except ChartlineError as error:
            self.problems.append(str(error))


def check_health(
    db: str, stream: StreamSettings | None, triton: str | None, bundle: Bundle, seconds: float, most_notes: int
) -> Health:
    """Blocks for `seconds`, to measure the rates, and for as long as the servers take."""
    health = Health(version("chartline"), bundle.hash)
    with ExitStack() as stack:
        survey = census = None
        if stream:
            with health.checking("kafka"):
                survey = _check_kafka(health, stack.enter_context(Survey(stream)), seconds)
        if triton:
            with health.checking("triton"):
                _check_triton(health, triton, bundle)
        with health.checking("database"):
            census = stack.enter_context(closing(Census(db)))
            bundles = health.working_bundles
            health.database = census.holdings(bundle.hash if bundle.hash in bundles else bundles[0])
            health.servers["database"] = f"{census.name}, schema {census.schema}"
        if survey and census and most_notes:
            with health.checking("kafka"):
                health.received = account_for(survey, census, most_notes)
    if health.received and (lost := health.received.counts[MISSING]):
        health.problems.append(f"{lost} received note(s) are neither stored, on their way nor dead letters")
    return health


def _check_kafka(health: Health, survey: Survey, seconds: float) -> Survey:
    health.servers["kafka"] = f"{survey.settings.brokers}, {survey.brokers()} broker(s)"
    before = {stage: (survey.progress(stage).position, time.monotonic()) for stage in STAGE_NAMES}
    time.sleep(seconds)
    for stage, (position, then) in before.items():
        progress = survey.progress(stage)
        rate, members = max(0, progress.position - position) / (time.monotonic() - then), survey.members(stage)
        versions, bundles = ({getattr(each, name) for each in members} - {""} for name in ("version", "bundle"))
        health.stages.append(
            StageHealth(stage, len(members), progress.lag, round(rate, 2), sorted(versions), sorted(bundles))
        )
        if progress.expired:
            health.problems.append(f"{progress.expired} message(s) expired before {stage} read them: send them again")
    if idle := [stage.name for stage in health.stages if not stage.workers]:
        health.problems.append(f"no worker has joined {', '.join(idle)}: if one runs, its /readyz says why")
    if len(versions := {each for stage in health.stages for each in stage.versions} | {health.version}) > 1:
        health.problems.append(f"the workers and this command run different versions: {', '.join(sorted(versions))}")
    if len(health.working_bundles) > 1:
        health.problems.append(f"the workers run different bundles: {', '.join(health.working_bundles)}")
    with DeadLetters(survey.settings) as box:
        health.open_dead_letters = sum(letter.state == "open" for letter in box.letters())
    if health.open_dead_letters:
        health.problems.append(f"{health.open_dead_letters} dead letter(s) are open: see `chartline dead-letters list`")
    return survey


def _check_triton(health: Health, url: str, bundle: Bundle) -> None:
    from chartline.inference.triton import TritonBackend

    backend = TritonBackend(bundle, url)
    release, served = backend.describe()
    health.servers["triton"] = f"{url}, version {release}, serving {', '.join(sorted(served)) or 'no bundle'}"
    for lacking in (each for each in health.working_bundles if each not in served):
        health.problems.append(f"Triton lacks the bundle {lacking}: add it with `chartline triton export`")
    if bundle.hash in served:
        backend.check(bundle.graphs)
