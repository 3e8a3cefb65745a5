import pytest


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A folder with a tiny corpus, and the bundle and checkpoint that were trained on it."""
    from tests.training.support import train, write_corpus

    folder = tmp_path_factory.mktemp("tiny")
    write_corpus(folder)
    train(folder, folder / "bundle", "--checkpoint", folder / "checkpoint")
    return folder
