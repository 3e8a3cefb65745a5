"""`chartline demo`."""

import shlex
from typing import Annotated

import typer

from chartline.cli import options
from chartline.cli.console import tell
from chartline.cli.timeline import print_table
from chartline.demo import DEMO_NOTES, DEMO_PATIENTS

# It has its own file and variable, so that fictional patients never land in a real database by default.
DemoDb = Annotated[str, typer.Option("--db", envvar="CHARTLINE_DEMO_DB", metavar="URL", help="Where to store them.")]


def demo(db: DemoDb = "sqlite:///chartline-demo.db", model: options.ModelFolder = None) -> None:
    """Build the timelines of two fictional patients, one English and one French, and print the first."""
    from chartline.app.intake import annotate_or_raise
    from chartline.formats.reading import ReadOptions, read_notes
    from chartline.records.note import Note
    from chartline.store import open_store

    resources = options.load_resources(model)
    notes = [item for item in read_notes([DEMO_NOTES], ReadOptions()) if isinstance(item, Note)]
    with open_store(db, resources.vocabulary) as store:
        store.save(annotate_or_raise(store.unseen(notes, resources.model.hash), resources))
        print_table(store.timeline(DEMO_PATIENTS[0]))
    where = f"--db {shlex.quote(db)}" if db.startswith("sqlite") else "--db URL"
    tell(f"The French patient:  chartline timeline {DEMO_PATIENTS[1]} {where}")
    tell(f"Both, in the viewer: chartline serve {where}")
