"""The viewer and one patient in a single HTML file, which loads nothing and changes nothing."""

import json
import re
from base64 import b64encode
from collections import defaultdict
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from pydantic_core import to_json

from chartline.records.entry import Citation, Filters, Timeline
from chartline.store import Browser, Store, note_key
from chartline.web.evidence import evidence_for, note_to_json
from chartline.web.overview import Summary, overview_of

STATIC = Path(__file__).with_name("static")

_STYLE_LINK = re.compile(r'<link rel="stylesheet" href="static/([\w-]+\.css)">\s*')
_MAIN_SCRIPT = '<script type="module" src="static/main.js"></script>'
_RELATIVE_IMPORT = re.compile(r'(from |import )"\./')


def to_html(store: Store, timeline: Timeline, filters: Filters) -> str:
    """Blocks. `timeline` was read with these filters. If they narrow it, only the notes that it cites are copied."""
    browser = Browser(store)
    cited: dict[tuple[str, str, str], list[tuple[Citation, str]]] = defaultdict(list)
    for entry in timeline.entries:
        for mention in entry.mentions:
            cited[note_key(mention)].append((mention, entry.id))
    filtered = filters != Filters(all=filters.all)
    notes = browser.notes(timeline.patient_id)
    overview = overview_of(timeline, notes, store.vocabulary)
    if filtered:
        # A summary of some entries would pass for one of the patient.
        kept = [note for note in notes if note_key(note) in cited]
        overview = replace(overview, summary=Summary([], [], []), lesions=(), risk_scores=(), notes=kept)
    documents = browser.documents(timeline.patient_id, set(map(note_key, overview.notes)))
    copy = {
        "filtered": filtered,
        "all": filters.all,
        "overview": overview,
        "evidence": {entry.id: evidence_for(entry.mentions, documents) for entry in timeline.entries},
        "decisions": {e.id: browser.decisions_on(timeline.patient_id, e) for e in timeline.entries if e.review},
        "notes": [note_to_json(documents[key], cited[key]) for key in sorted(documents)],
    }
    # With no `<` left, nothing in a note can end the element that holds it.
    return _page(to_json(copy).decode().replace("<", "\\u003c"))


def _page(data: str) -> str:
    page = _read("index.html")
    style = "".join(map(_read, _STYLE_LINK.findall(page)))
    modules = {f"chartline/{path.name}": _module_url(path.name) for path in sorted(STATIC.glob("*.js"))}
    import_map, start = json.dumps({"imports": modules}), 'import "chartline/main.js";'
    policy = (
        f"default-src 'none'; script-src data: {_hash(import_map)} {_hash(start)}; style-src {_hash(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    inlined = (
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n<style>{style}</style>\n'
        f'<script type="importmap">{import_map}</script>\n<script type="module">{start}</script>\n'
        f'<script type="application/json" id="copy">{data}</script>'
    )
    return _STYLE_LINK.sub("", page).replace(_MAIN_SCRIPT, inlined)


def _module_url(name: str) -> str:
    """A module that is itself a data URL has no folder, so it finds the others by name in the import map."""
    source = _RELATIVE_IMPORT.sub(r'\1"chartline/', _read(name))
    return f"data:text/javascript;base64,{b64encode(source.encode()).decode()}"


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


def _read(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")
