"""Varies labelled reports: excerpts, swapped terms and numbers, case, accents and line wraps."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from random import Random

from chartline.stages.frames.decoding import Labelled
from chartline.stages.frames.lexicon import spellings
from chartline.stages.frames.schema import Schema
from chartline.training.frames.corpus import Report

_BREAK = re.compile(r"(?<=[.:])\s+(?=[A-ZÀÉ-])|\n\s*\n")
_LONGEST_EXCERPT = 4


def terms_of(schema: Schema) -> dict[str, dict[str, list[str]]]:
    """Every spelling of each label, by language."""
    return {
        language: {label: [text for term in terms for text in spellings(term)] for label, terms in labels.items()}
        for language, labels in schema.lexicon.items()
        if labels
    }


def excerpt(report: Report, random: Random) -> Report:
    """A few sentences, widened until no frame is cut."""
    frames = [[report.mentions[member] for member in frame.members] for frame in report.frames]
    groups = [*frames, *([mention] for mention in report.mentions)]
    extents = [(min(m.begin for m in group), max(m.end for m in group)) for group in groups]
    breaks = (match.end() for match in _BREAK.finditer(report.text))
    cuts = [0, *(at for at in breaks if not any(begin < at < end for begin, end in extents)), len(report.text)]
    first = random.randrange(len(cuts) - 1)
    begin, end = cuts[first], cuts[min(first + random.randint(1, _LONGEST_EXCERPT), len(cuts) - 1)]
    kept = {old: new for new, old in enumerate(i for i, m in enumerate(report.mentions) if begin <= m.begin < end)}
    mentions = (Labelled(m.begin - begin, m.end - begin, m.label) for m in map(report.mentions.__getitem__, kept))
    inside = (frame for frame in report.frames if frame.members[0] in kept)
    moved = (replace(frame, members=tuple(kept[member] for member in frame.members)) for frame in inside)
    return Report(report.header, report.text[begin:end], tuple(mentions), tuple(moved))


def swapped(report: Report, schema: Schema, terms: Mapping[str, Sequence[str]], random: Random) -> Report:
    """Exchanges interchangeable labels throughout (left for right), and draws other terms and digits."""
    renamed: dict[str, str] = {}
    for kind in schema.mentions.values():
        single = [
            name for name in kind.labels if name in terms and all(len(v) == 1 for v in schema.stated[name].values())
        ]
        if kind.swaps == "labels" and random.random() < 0.35:
            renamed |= zip(single, random.sample(single, len(single)), strict=True)
    values = {
        (key, stated): schema.stated[new][key]
        for old, new in renamed.items()
        for key, stated in schema.stated[old].items()
    }
    text, mentions, done = "", [], 0
    for mention in report.mentions:
        words, label = report.text[mention.begin : mention.end], renamed.get(mention.label, mention.label)
        if label != mention.label or (schema.kind(label).swaps and label in terms and random.random() < 0.15):
            words = _cased_like(words, _similar(words, terms[label], random))
        elif schema.kind(label).measures:
            words = re.sub("[2-9]", lambda _: random.choice("23456789"), words)
        text += report.text[done : mention.begin]
        mentions.append(Labelled(len(text), len(text) + len(words), label))
        text, done = text + words, mention.end
    frames = tuple(
        replace(frame, stated={key: values.get((key, stated), stated) for key, stated in frame.stated.items()})
        for frame in report.frames
    )
    if not all(schema.is_legal(frame.type, frame.stated) for frame in frames):
        return report
    return Report(report.header, text + report.text[done:], tuple(mentions), frames)


def _similar(words: str, terms: Sequence[str], random: Random) -> str:
    """Of a few terms, the nearest in length, so that an abbreviation tends to stay one."""
    return min(random.choices(terms, k=3), key=lambda term: abs(len(term) - len(words)))


def _cased_like(model: str, term: str) -> str:
    if model.isupper() and len(model) > 4:
        return term.upper()
    return term[0].upper() + term[1:] if model[0].isupper() and not model.isupper() else term


def restyled(report: Report, random: Random) -> Report:
    """Every change keeps the offsets."""
    text = report.text
    if random.random() < 0.08:
        text = "".join(unicodedata.normalize("NFD", character)[0] for character in text)
    if random.random() < 0.08:
        cased = random.choice([text.upper(), text.lower()])
        text = cased if len(cased) == len(text) else text
    if random.random() < 0.15:
        text = re.sub(r"(?<=[.:])\n(?!\n)", " ", text)
    elif random.random() < 0.15:
        text = re.sub(r"(?<=\.) (?=[A-Z])", "\n", text)
    if random.random() < 0.06:
        text = re.sub(r"([^\n]{60,}?) ", "\\1\n", text)
    return replace(report, text=text)
