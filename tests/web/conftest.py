import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from chartline.store import open_store
from chartline.vocabulary import load_vocabulary
from tests.web.support import record, serving

_PATIENCE_MS = 120_000


@pytest.fixture(scope="session")
def recorded(tmp_path_factory):
    """A SQLite file that holds the record. Tests work on copies."""
    file = tmp_path_factory.mktemp("web") / "record.db"
    with open_store(f"sqlite:///{file}", load_vocabulary()) as store:
        store.save(record())
    return file


@pytest.fixture
def url(request, recorded, tmp_path):
    if getattr(request, "param", "sqlite") == "sqlite":
        return f"sqlite:///{shutil.copy(recorded, tmp_path)}"
    url = request.getfixturevalue("postgres_url")
    with open_store(url, load_vocabulary()) as store:
        store.save(record())
    return url


@pytest.fixture
def store(url):
    with open_store(url, load_vocabulary()) as opened:
        yield opened


@pytest.fixture
def client(store, request):
    with serving(store, lambda: request.getfixturevalue("resources")) as opened:
        yield opened


# Playwright keeps an event loop running in this thread, so it must not outlive the module that uses it.
@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if program is None:
        (pytest.fail if os.environ.get("CI", "").lower() in ("true", "1") else pytest.skip)("Chromium is not installed")
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as launched:
        yield launched


@pytest.fixture
def page(browser):
    """Its test fails on a script's error, a dialog, a breach of the content policy or a request to another host."""
    faults = []
    # West of Greenwich, a day that is read as a moment becomes the day before.
    with browser.new_context(locale="en-US", timezone_id="America/Los_Angeles") as context:
        context.set_default_timeout(_PATIENCE_MS)
        opened = context.new_page()
        own = ("http://127.0.0.1:", "blob:", "data:", "file:")
        opened.on("pageerror", lambda error: faults.append(error.stack))
        opened.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        opened.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        opened.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        yield opened
    assert faults == []
