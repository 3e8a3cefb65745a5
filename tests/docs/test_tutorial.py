"""Follows docs/tutorial.md from its first command to its last."""

import shutil
from pathlib import Path

from tests.cli.running import timeline
from tests.docs.examples import blocks, run_commands
from tests.support import REPOSITORY

PAGE = (REPOSITORY / "docs/tutorial.md").read_text(encoding="utf-8")
_, LOOK, INGEST, READ, QUERY, CHECK, HAND_OVER, _ = PAGE.split("\n## ")


def shown_output(section):
    """The lines of the section's one block that names no language."""
    (output,) = [block for block in section.split("```")[1::2] if block.startswith("\n")]
    return output.strip().splitlines()


def test_the_tutorial(own_folder, capsys):
    def cohort():
        exec(*blocks(QUERY, "python"), {})
        return capsys.readouterr().out.splitlines()

    shutil.copy(REPOSITORY / "docs/tutorial.csv", own_folder)
    assert Path("tutorial.csv").read_text(encoding="utf-8").startswith(*blocks(LOOK, "csv"))
    assert run_commands(INGEST)[0].err.startswith("Stored 7 notes")

    own, relatives = (" ".join(result.out.split()) for result in run_commands(READ))
    assert [line for line in shown_output(READ) if " ".join(line.split()) not in own] == []
    assert "hot flashes" not in own
    assert "someone else's" in relatives and "tamoxifen" not in relatives

    Path("cohort.sql").write_text(*blocks(QUERY, "sql"))
    assert cohort() == shown_output(QUERY)

    (entry,) = timeline("1005", "--concept", "tamoxifen")["entries"]
    assert entry["id"] in run_commands(CHECK, skipping=["serve"], ID=entry["id"])[0].out
    assert cohort() == shown_output(QUERY)[:2]

    run_commands(HAND_OVER)
    assert "lumpectomy" in Path("timelines.csv").read_text(encoding="utf-8")
