"""Hands the web layer its store, stages and writers."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from chartline.app.intake import annotate_or_raise
from chartline.app.writers import TIMELINE_WRITERS, WRITERS, Context
from chartline.formats.timelines.text import to_spreadsheet
from chartline.records.entry import Filters, Timeline
from chartline.records.note import Note
from chartline.stages.resources import Resources
from chartline.store import Store
from chartline.web.context import Backend, Download


def web_backend(
    store: Store, resources: Callable[[], Resources], publish: Callable[[Note], None] | None = None
) -> Backend:
    """`resources` is called only when a note comes, so a server that is only read never loads the model."""

    def write(format: str, timeline: Timeline, seen: Store, filters: Filters) -> str:
        return TIMELINE_WRITERS[format](timeline, Context(seen, filters))

    return Backend(
        store=store,
        annotate=lambda notes: annotate_or_raise(notes, resources()),
        explain=lambda notes: annotate_or_raise(notes, replace(resources(), explain=True)),
        publish=publish,
        spreadsheet=to_spreadsheet,
        downloads={
            name: Download(WRITERS[name].media_type, WRITERS[name].extension, partial(write, name))
            for name in TIMELINE_WRITERS
        },
    )
