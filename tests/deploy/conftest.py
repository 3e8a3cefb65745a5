import shutil
from contextlib import closing

import pytest

from tests.deploy.images import build
from tests.deploy.support import another_bundle
from tests.streaming.support import Stream


@pytest.fixture(scope="package")
def root(tmp_path_factory):
    """Stands for the images' file system."""
    yield (folder := tmp_path_factory.mktemp("root"))
    shutil.rmtree(folder)


@pytest.fixture(scope="package")
def images(root):
    return build(root)


@pytest.fixture(scope="package")
def next_bundle(served_bundle, tmp_path_factory):
    return another_bundle(served_bundle, tmp_path_factory.mktemp("bundles") / "next")


@pytest.fixture
def stream(kafka_server):
    kafka_server.start()
    with closing(Stream(kafka_server.address, partitions=3)) as opened:
        yield opened
