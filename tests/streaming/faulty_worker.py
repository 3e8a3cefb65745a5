"""The `chartline` command with a bug: while the file $BUG exists, it fails on notes whose id names a failure."""

import os
from pathlib import Path

from chartline.cli.main import main
from chartline.streaming import steps

run_stage = steps.run_stage


def run_stage_with_bug(name, documents, resources):
    for document in documents if Path(os.environ["BUG"]).exists() else ():
        if document.note.note_id == f"raises-in-{name}":
            raise ValueError(document.note.text)
        if document.note.note_id == f"kills-{name}":
            os._exit(137)
    return run_stage(name, documents, resources)


if __name__ == "__main__":
    steps.run_stage = run_stage_with_bug
    main()
