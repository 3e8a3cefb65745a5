"""Adds a toy language to a copy of the package, as docs/extending.md says, and uses it from another process."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import chartline
from tests.support import REPOSITORY

# In each file of a copy of the English folder: a pattern, and what takes its place.
TRANSLATION = {
    "identity.toml": {
        r'name = ".*"': 'name = "Toy"',
        r'tags = ".*"': 'tags = "xx toy"',
        r'borrows_from = ".*"': 'borrows_from = "en"',
        r'(?s)common_words = """.*?"""': 'common_words = "zo ka mibo wak"',
    },
    "segmentation.toml": {r"\ntitles = .*": '\ntitles = "dok"', r"\nplan = '''": "\nplan = '''wakaplan|"},
    "times.toml": {"day_first = false": "day_first = true", " ; march ; ": " ; marzuk ; "},
    "vocabulary.toml": {r"\[names\]": '[names]\nfracture = "krakko;krak"'},
    "body_sites.toml": {r'name = "wrist", words = .*\}': "name = \"pulsu\", words = 'pulsu' }"},
    "columns.toml": {r'\ntext = ".*"': '\ntext = "skrib"'},
    "field_dates.toml": {r'\n3 = ".*"': '\n3 = "marzuk"'},
}
TEXT = "Zo dok. Roe ka krak 3 marzuk 2021. Mibo 04/05/2022.\nWakaplan: zo wak."
MERGE = """
from tests.stages.timeline.support import entries, written
(entry,) = entries(written("2024-06-15", "Zo {krak|P b} ka.", "xx"), written("2024-06-16", "{Pulsu krak|P b}.", "xx"))
print(entry.concept, entry.label, len(entry.mentions))
"""


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    source, root = Path(chartline.__file__).parent, tmp_path_factory.mktemp("toy")
    package = shutil.copytree(source, root / "chartline", ignore=shutil.ignore_patterns("model"))
    (package / "model").symlink_to(source / "model")
    folder = shutil.copytree(package / "languages/en", package / "languages/xx")
    for name, changes in TRANSLATION.items():
        text = (folder / name).read_text("utf-8")
        for pattern, replacement in changes.items():
            text, count = re.subn(pattern, replacement, text, count=1)
            assert count == 1, pattern
        (folder / name).write_text(text, "utf-8")

    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(root), str(REPOSITORY)])}
        done = subprocess.run([sys.executable, *arguments], env=environment, cwd=root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_its_notes_are_recognised_and_annotated(python, tmp_path):
    path = tmp_path / "notes.csv"
    path.write_text(f'patient_id,note_id,created_at,skrib\np,n,20 marzuk 2024,"{TEXT}"\n')
    annotated = json.loads(python("-m", "chartline", "annotate", str(path)))
    assert (annotated["language"], annotated.get("skipped")) == ("xx", None)
    assert [section["name"] for section in annotated["sections"]] == ["plan"]
    assert TEXT[: annotated["sentences"][0]["end"]] == "Zo dok. Roe ka krak 3 marzuk 2021."
    assert {"2021-03-03", "2022-05-04"} <= {time["value"] for time in annotated["times"]}


def test_its_mentions_are_merged_and_labelled_in_its_own_words(python):
    assert python("-c", MERGE).strip() == "fracture krakko, pulsu 2"
