"""That `make bench` still runs and counts what it says. No speed is asserted."""

import subprocess
import sys
from xml.etree import ElementTree

from benchmarks.speed.measuring import run
from tests.cli.running import BIOPSY, PNEUMONIA, json_lines, record
from tests.support import REPOSITORY


def test_the_cost_of_a_command_includes_its_children():
    busy = "import time\nwhile time.process_time() < 0.3: pass"
    cost, _ = run(
        [sys.executable, "-c", f"import subprocess, sys; subprocess.run([sys.executable, '-c', {busy!r}])"], 1
    )
    assert cost.cpu >= 0.3


def test_it_prints_the_rows_asked_for_and_draws_the_profile(tmp_path):
    (tmp_path / "mtsamples").mkdir()
    (tmp_path / "mtsamples/notes.jsonl").write_bytes(json_lines(record("a", BIOPSY), record("b", PNEUMONIA)))
    options = ["--corpora", tmp_path, "--rounds", "1", "--threads", "1", "--picture", tmp_path / "profile.svg"]
    command = [sys.executable, "-m", "benchmarks.speed", *options, "--rows", "encoder", "profile", "accuracy"]
    result = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "| Against its own bare encoder, on 2 notes |" in result.stdout
    assert "| 2 of 2 notes have identical annotations |" in result.stdout
    assert "Kafka" not in result.stdout
    assert {"encoder", "timeline"} <= {element.text for element in ElementTree.parse(tmp_path / "profile.svg").iter()}
