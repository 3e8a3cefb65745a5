"""Takes the text out of charts of public notes, so that their facts can be shared without it."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from chartline.records.errors import InputError
from chartline.training.corpora.charts import Chart, PublicNotes, read_charts, text_hash

# By a text: each corpus that has it, and its id there.
Homes = Mapping[str, list[tuple[str, str]]]


def chart_offsets(
    plain: Path, destination: Path, public: Annotated[Path, typer.Option(help="The folder of the public corpora.")]
) -> None:
    """Write charts with each note as its corpus, id and hash, and each fact's words as offsets."""
    try:
        homes = _homes(public)
        lines = [json.dumps(without_text(chart, homes), ensure_ascii=False) for chart in read_charts([plain], public)]
        destination.write_text("\n".join(lines) + "\n", encoding="utf-8")
    except (InputError, OSError) as error:
        typer.echo(error, err=True)
        raise typer.Exit(1) from None
    typer.echo(f"{len(lines)} charts")


def without_text(chart: Chart, homes: Homes) -> dict[str, Any]:
    notes = []
    for note in chart.notes:
        if note.text not in homes:
            raise InputError(f"no public corpus has the exact text of note {note.note_id}")
        # A corpus may have one text under several ids.
        corpus, note_id = max(homes[note.text], key=lambda home: home[1] == note.note_id)
        fields = {name: value for name in ("created_at", "language", "note_type") if (value := getattr(note, name))}
        notes.append({"corpus": corpus, "note_id": note_id, "sha256": text_hash(note.text), **fields})
    positions = {note.note_id: position for position, note in enumerate(chart.notes)}
    facts = []
    for fact in chart.facts:
        # One occurrence gives the words back, and reading finds the others.
        firsts = (chart.occurrences(words)[0] for words in fact.words)
        offsets = [[positions[first.note_id], first.begin, first.end] for first in firsts]
        facts.append({"offsets": offsets, **fact.model_dump(exclude={"words"}, exclude_defaults=True)})
    return {"patient_id": chart.patient_id, "notes": notes, "facts": facts}


def _homes(public: Path) -> Homes:
    sources, homes = PublicNotes(public), dict[str, list[tuple[str, str]]]()
    for path in sorted(public.glob("*/notes.jsonl")):
        for note_id, text in sources.texts(path.parent.name).items():
            homes.setdefault(text, []).append((path.parent.name, note_id))
    return homes
