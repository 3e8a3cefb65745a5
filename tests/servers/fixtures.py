"""Real servers for the tests, each started when it is first needed and shared by the session."""

import os
import uuid
from collections.abc import Iterator
from pathlib import Path

import pytest

from chartline.inference.bundle import Bundle, load_bundle
from deploy.local.kafka import Kafka
from deploy.local.postgres import Postgres
from deploy.local.process import Server, ServerError
from deploy.local.triton import Triton
from tests.servers import containers


def unavailable(error: ServerError) -> None:
    """A server or tool that cannot be had skips its tests, except in CI, where it fails them."""
    (pytest.fail if os.environ.get("CI", "").lower() in ("true", "1") else pytest.skip)(str(error))


def started(server: Server) -> Iterator[Server]:
    with server:
        try:
            server.start()
        except ServerError as error:
            unavailable(error)
        yield server


@pytest.fixture(scope="session")
def postgres_server() -> Iterator[Server]:
    """A test that calls its `stop()` calls `start()` again before it ends."""
    yield from started(containers.PostgresContainer() if containers.engine_answers() else Postgres())


@pytest.fixture
def postgres_url(postgres_server: Postgres) -> Iterator[str]:
    """The SQLAlchemy URL of an empty database."""
    database = f"test_{uuid.uuid4().hex}"
    postgres_server.start()
    yield postgres_server.create_database(database)
    if postgres_server.running:
        postgres_server.drop_database(database)


@pytest.fixture(scope="session")
def kafka_server() -> Iterator[Server]:
    yield from started(containers.KafkaContainer() if containers.engine_answers() else Kafka())


@pytest.fixture(scope="session")
def served_bundle() -> Bundle:
    """The shipped bundle, or the one that CHARTLINE_MODEL names."""
    folder = os.environ.get("CHARTLINE_MODEL")
    return load_bundle(Path(folder) if folder else None)


@pytest.fixture(scope="session")
def triton_server(served_bundle: Bundle) -> Iterator[Server]:
    yield from started((containers.TritonContainer if containers.engine_answers() else Triton)(served_bundle))
