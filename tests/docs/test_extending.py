"""Checks recipes of docs/extending.md. tests/languages and tests/records check others."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import chartline
from chartline.languages import get_language
from chartline.store import open_store
from chartline.vocabulary import load_vocabulary
from tests.docs.examples import blocks
from tests.stages.timeline.support import written
from tests.support import REPOSITORY

PAGE = (REPOSITORY / "docs/extending.md").read_text(encoding="utf-8")


def test_the_recipe_for_a_language_names_each_of_its_files():
    assert [path.name for path in get_language("en").folder.iterdir() if f"`{path.name}`" not in PAGE] == []


def test_an_export_format_takes_one_file_of_code(own_folder):
    shutil.copytree(Path(chartline.__file__).parent, "copy/chartline", ignore=shutil.ignore_patterns("*.onnx"))
    (code,) = blocks(PAGE.split("## An export format")[1].split("\n## ")[0], "python")
    writers = Path("copy/chartline/app/writers.py")
    writers.write_text(writers.read_text().replace("TIMELINE_WRITERS =", f"{textwrap.dedent(code)}TIMELINE_WRITERS ="))
    with open_store("sqlite:///chartline.db", load_vocabulary()) as store:
        store.save([written("2024-06-15", "{Fever|P o}.", patient_id="p1")])

    command = [sys.executable, "-m", "chartline", "export", "-o", "timelines.jsonl"]
    subprocess.run(command, check=True, env=os.environ | {"PYTHONPATH": "copy"})

    (row,) = map(json.loads, Path("timelines.jsonl").read_text().splitlines())
    assert (row["patient_id"], row["concept"]) == ("p1", "fever")
