"""The HL7 cases give the same views through `listen`, Kafka and PostgreSQL as through `ingest` on SQLite."""

import json
import re
from base64 import b64encode
from contextlib import ExitStack, closing
from functools import partial

import pytest
from hl7.client import MLLPClient
from sqlalchemy import text

from chartline.app.accounting import account_for
from chartline.stages.pipeline import STAGE_NAMES, TIMELINE
from chartline.store import Census, open_store
from chartline.streaming.steps import AnnotationStep, TimelineStep
from chartline.streaming.survey import Survey
from chartline.vocabulary import load_vocabulary
from tests.cli.running import run
from tests.cli.test_listen import listening, verdict
from tests.feeds.cases import CASES, CONTINUED, TWO_AUTHORITIES
from tests.feeds.support import VIEWS
from tests.streaming.conftest import resources, stream  # noqa: F401
from tests.support import SHARED


def apart(messages, prefix):
    """With a sender and patients of their own, so that all cases can share a database."""

    def renamed(match):
        return match[1] + "~".join(prefix + repeat for repeat in match[2].split("~"))

    named = (re.sub(r"(\rPID\|[^|]*\|[^|]*\||\rMRG\|)([^|\r]+)", renamed, message) for message in messages)
    return [message.replace("|EHR|", f"|{prefix}EHR|", 1) for message in named]


def own_cases():
    return [*(messages for messages, _ in CASES.values()), CONTINUED, TWO_AUTHORITIES]


def acceptance_cases():
    path = SHARED / "acceptance/feeds.json"
    if not path.exists():
        pytest.skip(f"{path} is not here")
    encode = lambda match: b64encode(json.loads(f'"{match[1]}"').encode()).decode()  # noqa: E731
    cases = json.loads(re.sub("<base64>(.*?)</base64>", encode, path.read_text()))
    found = [[m for name, file in case["files"].items() if name.endswith(".hl7") for m in file] for case in cases]
    return [["\r".join(segments) + "\r" for segments in messages] for messages in found if messages]


def portable_views(url):
    """The two databases give dates, truth values and JSON in different types."""

    def plain(name, value):
        if name in ("metadata", "codes", "conflicts") and isinstance(value, str):
            value = json.loads(value)
        return str(int(value) if isinstance(value, bool) else value)

    with open_store(url, load_vocabulary()) as store, store.database.reading() as connection:
        found = {view: connection.execute(text(f"SELECT * FROM {view}")).mappings().all() for view in VIEWS}
    return {view: sorted([plain(*cell) for cell in row.items()] for row in rows) for view, rows in found.items()}


def send(messages, *arguments):
    with listening(*arguments) as (_, address), MLLPClient(*address) as client:
        for message in messages:
            assert verdict(client.send_message(message))[0] == "AA"


@pytest.fixture(params=[own_cases, acceptance_cases])
def feed(request, tmp_path):
    """The messages, and the views that `ingest` makes of them."""
    messages = [message for n, case in enumerate(request.param()) for message in apart(case, f"c{n}-")]
    (tmp_path / "feed.hl7").write_text("".join(messages))
    run("ingest", tmp_path / "feed.hl7", "--db", db := f"sqlite:///{tmp_path}/ingested.db", "--threads", 1)
    expected = portable_views(db)
    assert all(len(rows) > 20 for rows in expected.values())
    return messages, expected


@pytest.mark.postgres
def test_through_the_listener_into_postgres(feed, postgres_url):
    messages, expected = feed
    send(messages, "--db", postgres_url, "--threads", "1")
    assert portable_views(postgres_url) == expected


@pytest.mark.kafka
@pytest.mark.postgres
def test_through_the_listener_and_kafka_into_postgres(feed, stream, resources, postgres_url):  # noqa: F811
    messages, expected = feed
    send(messages, "--brokers", stream.settings.brokers, "--topic-prefix", stream.names.prefix)
    steps = [AnnotationStep(name, resources, None) for name in STAGE_NAMES if name != TIMELINE]
    with ExitStack() as workers:
        for step in (*steps, TimelineStep(partial(open_store, postgres_url, load_vocabulary()))):
            workers.enter_context(stream.worker(step, session_seconds=30))
        # A note that is corrected in part goes round a second time.
        stream.drain(*STAGE_NAMES, *STAGE_NAMES)
    assert stream.letters() == []
    assert portable_views(postgres_url) == expected
    with closing(Survey(stream.settings)) as survey, closing(Census(postgres_url)) as census:
        counts = account_for(survey, census, 10_000).counts
    assert (counts["missing"], counts["on_their_way"], counts["stored"] > 50) == (0, 0, True)
