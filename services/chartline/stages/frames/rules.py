"""Rules that back the network up where it leaves a field unknown, or takes a recalled size for a current one."""

import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from chartline.records.folding import fold
from chartline.stages.frames.decoding import Clique, Labelled, has_defaults
from chartline.stages.frames.positions import Placed
from chartline.stages.frames.schema import Schema

_BEFORE_A_HEADING = re.compile(r"(?:^|\n)[^\w\n]*(?:\w+ ){0,2}\Z")
_AFTER_A_HEADING = re.compile(r"(?: \w+)? ?(?::|\r?\n)")
_NEARBY = 40


def apply_rules(
    cliques: Sequence[Clique], mentions: Sequence[Labelled], placed: Placed, text: str, schema: Schema
) -> list[Clique]:
    siblings = Counter(clique.members[0] for clique in cliques)
    done = [_with_cues(c, mentions, text, schema) if siblings[c.members[0]] > 1 else c for c in cliques]
    for name, frame_type in schema.frames.items():
        if frame_type.inherit and schema.headings_end:
            own = {index: clique for index, clique in enumerate(done) if clique.type == name}
            for index, member in _sources(own, done, mentions, placed, text, schema).items():
                stated = {**done[index].stated, **schema.stated[mentions[member].label]}
                if schema.is_legal(name, stated):
                    trigger, *others = done[index].members
                    done[index] = replace(done[index], members=(trigger, *sorted([*others, member])), stated=stated)
    return done


def _with_cues(clique: Clique, mentions: Sequence[Labelled], text: str, schema: Schema) -> Clique:
    """In "12 mm, up from 8 mm", the frame of the second size is earlier."""
    for mention in (mentions[member] for member in clique.members):
        for label, cue in schema.kind(mention.label).implies.items():
            is_cued = cue.search(fold(text[max(0, mention.begin - _NEARBY) : mention.begin]))
            if is_cued and schema.fits(label, clique.type):
                return replace(clique, stated={**clique.stated, **schema.stated[label]})
    return clique


def _sources(
    own: dict[int, Clique],
    cliques: Sequence[Clique],
    mentions: Sequence[Labelled],
    placed: Placed,
    text: str,
    schema: Schema,
) -> dict[int, int]:
    """For frames of one type that lack a side: the only spare side in their sentence, or else their heading's."""
    rule = next((schema.frames[clique.type].inherit for clique in own.values()), None)
    if rule is None or schema.headings_end is None:
        return {}
    sides = [index for index, mention in enumerate(mentions) if rule.field in schema.stated[mention.label]]
    headings = [index for index in sides if is_heading(mentions[index], text)]
    used, sentences = {member for clique in cliques for member in clique.members}, placed.sentences[placed.firsts]
    by_sentence = defaultdict(list)
    for side in sides:
        by_sentence[sentences[side]].append(side)
    ends = _section_ends([mentions[heading] for heading in headings], text, schema.headings_end)
    under = {
        index: headings[above - 1]
        for index, clique in own.items()
        if (above := bisect(headings, clique.members[0])) and mentions[clique.members[0]].begin < ends[above - 1]
    }
    # A lone score after the last heading is that of the whole examination.
    if rule.several and set(under.values()) == set(headings[-1:]):
        under = {}
    sources = {}
    for index, clique in own.items():
        if clique.stated.get(rule.field) or not has_defaults(clique.stated, schema):
            continue
        near = by_sentence[sentences[clique.members[0]]]
        if len(near) == 1 and near[0] not in used:
            sources[index] = near[0]
        elif index in under:
            sources[index] = under[index]
    return sources


def _section_ends(headings: Sequence[Labelled], text: str, closing: re.Pattern[str]) -> list[int]:
    ends = [*(heading.begin for heading in headings[1:]), len(text)]
    return [
        heading.end + closed.start() if (closed := closing.search(fold(text[heading.end : end]))) else end
        for heading, end in zip(headings, ends, strict=False)
    ]


def is_heading(mention: Labelled, text: str) -> bool:
    before = text[max(0, mention.begin - _NEARBY) : mention.begin]
    return bool(_BEFORE_A_HEADING.search(before) and _AFTER_A_HEADING.match(text, mention.end))
