from contextlib import closing

import pytest

from chartline.cli.options import load_resources
from tests.streaming.support import Stream


@pytest.fixture
def stream(kafka_server):
    kafka_server.start()
    with closing(Stream(kafka_server.address)) as opened:
        yield opened


@pytest.fixture(params=["kafka", pytest.param("faust", marks=pytest.mark.faust)])
def runner(request):
    return request.param


@pytest.fixture(scope="session")
def resources(served_bundle):
    return load_resources(served_bundle.folder, threads=1)
