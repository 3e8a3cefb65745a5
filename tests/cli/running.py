"""Runs a command in this process, as the `chartline` script does."""

import io
import json
import os
import sys
from dataclasses import dataclass
from unittest.mock import patch

import pytest

from chartline.cli.main import main

BIOPSY = "She had a core biopsy of the left breast on March 12, 2024. She denies fever."
PNEUMONIA = "He was admitted on May 3, 2023 for pneumonia."


@dataclass(frozen=True)
class Result:
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def errors(self):
        return [line for line in self.err.splitlines() if line.startswith("error: ")]


def run(*arguments, stdin=b"", status=0, traceback="1"):
    """An exception that the command lets out, which a user would see as a traceback, fails the test."""
    streams = {name: io.TextIOWrapper(io.BytesIO(stdin if name == "stdin" else b""), "utf-8") for name in _STREAMS}
    with (
        patch.multiple(sys, argv=["chartline", *map(str, arguments)], **streams),
        patch.dict(os.environ, CHARTLINE_TRACEBACK=traceback),
        pytest.raises(SystemExit) as end,
    ):
        main()
    streams["stdout"].seek(0)
    streams["stderr"].seek(0)
    result = Result(end.value.code or 0, streams["stdout"].read(), streams["stderr"].read())
    assert result.status == status, result.err
    return result


_STREAMS = ("stdin", "stdout", "stderr")


def record(note_id="n1", text=BIOPSY, **fields):
    return {"patient_id": "p1", "note_id": note_id, "created_at": "2024-06-15", "text": text} | fields


def json_lines(*records):
    return "".join(f"{item if isinstance(item, str) else json.dumps(item)}\n" for item in records).encode()


def timeline(patient, *arguments):
    return json.loads(run("timeline", patient, "--format", "json", *arguments).out)


def dates_of(word, found):
    """The dates of the entries that a mention with this word supports."""
    return [e["date"] for e in found["entries"] if any(word in mention["text"] for mention in e["mentions"])]
