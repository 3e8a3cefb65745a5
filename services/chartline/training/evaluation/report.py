"""Scores as plain tables, and the error report."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from chartline.records.document import Document
from chartline.records.entry import Citation
from chartline.records.mentions import Mention
from chartline.training.evaluation.matching import Miss
from chartline.training.evaluation.scoring import FROM_TEXT, ON_GOLD

Row = Mapping[str, Any]

# Each is stated if the name of any measure holds its key.
_CONVENTIONS = (
    ("", "Intervals are 95% bootstrap intervals over notes. Mentions match by overlap, one to one."),
    ("", "Baselines work on the same mentions as the model, except the vocabulary look-up, which finds its own."),
    ("coreference", "Coreference is CoNLL F1 without singletons, unless the measure says otherwise."),
    ("history", "MACCROBAT: a prediction in a History span is an error, except in the history-excused measures."),
)
_CONTEXT = 70


def conventions(rows: Sequence[Row]) -> list[str]:
    return [line for key, line in _CONVENTIONS if any(key in row["measure"] for row in rows)]


def tables(rows: Sequence[Row]) -> Iterator[str]:
    for (name, language), group in groupby(rows, lambda row: (row["set"], row["language"])):
        own = list(group)
        cells: dict[str, dict[str, list[Row]]] = defaultdict(lambda: {FROM_TEXT: [], ON_GOLD: []})
        for row in own:
            cells[row["measure"]][row["mentions"]].append(row)
        lines = [["measure", "n", "from text", "P", "R", "baselines", "on gold mentions", "baselines"]]
        for measure, scores in cells.items():
            text, gold = scores[FROM_TEXT], scores[ON_GOLD]
            parts = [f"{text[0][part]:.2f}" if text and part in text[0] else "" for part in ("precision", "recall")]
            support = str((text or gold)[0]["support"])
            lines.append([measure, support, _score(text), *parts, _rivals(text), _score(gold), _rivals(gold)])
        yield f"{name}, {language}: {own[0]['notes']} notes, {own[0]['system']}"
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        yield from ("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
        yield ""
    yield from conventions(rows)


def _score(rows: Sequence[Row]) -> str:
    return "{value:.3f} ({low:.2f}-{high:.2f})".format(**rows[0]) if rows else ""


def _rivals(rows: Sequence[Row]) -> str:
    return ", ".join("{system} {value:.2f}".format(**row) for row in rows[1:])


def error_report(misses: Sequence[tuple[str, Document, Miss]]) -> Iterator[str]:
    """The lines of the report: a count of each kind of miss, then each miss in context. It quotes the notes."""
    groups = defaultdict(list)
    for name, document, miss in misses:
        note = document.note
        ids = "/".join(dict.fromkeys((note.patient_id, note.note_id)))
        line = one_line(f"{ids} | {miss.detail} | {in_context(note.text, miss.mentions)}")
        groups[f"{name}, {document.language}, {miss.kind}"].append(line)
    return grouped('Errors from raw text. "X, not Y" reads: the label is X, and the model said Y.', groups)


def grouped(heading: str, groups: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """The size of each group of errors, then the lines of each."""
    yield f"{heading}\n"
    yield from (f"{len(groups[title]):6}  {title}" for title in sorted(groups))
    for title in sorted(groups):
        yield f"\n## {title} ({len(groups[title])})\n"
        yield from groups[title]


def in_context(text: str, mentions: Sequence[Mention | Citation]) -> str:
    ordered = sorted(mentions, key=lambda mention: mention.begin)
    shown, position = "", max(0, ordered[0].begin - _CONTEXT)
    for mention in ordered:
        between = text[position : mention.begin]
        if len(between) > 3 * _CONTEXT:
            between = f"{between[:_CONTEXT]} ... {between[-_CONTEXT:]}"
        shown, position = f"{shown}{between}[[{mention.text}]]", max(position, mention.end)
    return shown + text[position : position + _CONTEXT]


def one_line(text: str) -> str:
    return "".join(c if c.isprintable() else " " for c in text.replace("\n", "¶"))
