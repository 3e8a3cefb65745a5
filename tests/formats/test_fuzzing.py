import json
import subprocess
import sys

from tests.support import REPOSITORY


def test_damaged_input_ends_only_in_notes_or_clear_errors():
    command = [sys.executable, "-m", "tests.formats.fuzzing", "3000"]
    result = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True, timeout=600)
    assert (result.returncode, result.stderr) == (0, "")
    outcomes = json.loads(result.stdout)
    assert min(outcomes["Note"], outcomes["Fault"]) > 500
