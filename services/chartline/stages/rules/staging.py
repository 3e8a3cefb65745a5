"""A rule on the tagger's details: TNM is a closed syntax, so what is plainly written in it is a staging."""

import re
from collections.abc import Callable, Iterator, Sequence

from chartline.records.document import Document
from chartline.records.folding import fold
from chartline.stages.rules.rule import LAST_WORD, Rule
from chartline.stages.rules.spans import Tagged
from chartline.stages.segmentation.structure import structure_of
from chartline.values.oncology.staging import read_stage, read_tnm
from chartline.values.oncology.words import words
from chartline.vocabulary import Vocabulary

_T, _N, _M = (
    r"T ?(?:is|[0-4lIXx](?:mic?|[a-dA-D][12]?)?|a)",
    r"N ?[0-3OolIXx+](?:mic?|[a-cA-C])?",
    r"M ?[01OolXx][a-dA-D]?",
)
_PREFIX, _IN_CAPITALS = r"(?:[yr]?[cp]|[yr]|us)", r"(?:Y?[CP])"
_NEXT = rf"(?: ?\([a-z0-9+/ -]{{1,7}}\))?[ ,.;/]{{0,3}}(?:{_PREFIX}|{_IN_CAPITALS})?"
# "T2" alone is also a vertebra, a sequence and a cassette, so it needs a prefix, an N or M after it, or a label.
_TNM = re.compile(
    rf"(?<![A-Za-z0-9])(?:(?:{_PREFIX}|{_IN_CAPITALS})?{_T}(?:, ?NOS)?"
    rf"(?:{_NEXT}{_N}(?:i[+-])?(?:{_NEXT}{_M})?|{_NEXT}{_M})"
    rf"|(?P<alone>y?[cp] ?{_T}|y?[cp]{_N}(?:{_NEXT}{_M})?|[cp]M[01X][a-d]?)|(?P<bare>P?{_T}|P?{_N}))"
    r"(?=[^A-Za-z0-9]|[LVRG][0-4OX]|$)"
)
# A form's label for a category: "Primary tumor (pT):", "Pathological N.".
_LABEL = re.compile(r"(?:\bp?[TN]|TNM)\)? ?[:.] ?$")
_GROUP = re.compile(r":? ?((?:IV|I{1,3}|[0-4])(?:[A-Ca-c][1-3]?)?)(?![A-Za-z0-9/-])")
# In characters: from a stage to its TNM or its cancer, and between the items of a template's legend.
_BESIDE, _LEGEND = 12, 400


def _with_stagings(document: Document, tagged: Sequence[Tagged], vocabulary: Vocabulary) -> list[Tagged]:
    """Each takes the place of what the tagger made of its words, unless that was a longer staging."""
    found = [*_tnms(document, tagged), *_grades_taken_for_stages(document, tagged)]
    found += _stage_groups(document, [span for span in (*found, *tagged) if span[2] == "tnm"], vocabulary)
    new = [one for one in found if not any(s[2] == one[2] and s[0] <= one[0] and one[1] <= s[1] for s in tagged)]
    return sorted([*new, *(span for span in tagged if not any(_overlap(span, one) for one in new))])


def _grades_taken_for_stages(document: Document, tagged: Sequence[Tagged]) -> Iterator[Tagged]:
    for begin, end, kind in tagged:
        before = fold(document.note.text[max(0, begin - _BESIDE) : begin]).split() if kind == "stage" else []
        if before and words().pathology.grade.fullmatch(before[-1]):
            yield begin, end, "grade"


def _overlap(one: Tagged, other: Tagged) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def _tnms(document: Document, tagged: Sequence[Tagged]) -> Iterator[Tagged]:
    matches = [match for match in _TNM.finditer(document.note.text) if not match["bare"] or _has_a_label(match)]
    unticked = [answer.subject for answer in structure_of(document).answers if not answer.yes] if matches else []
    for match in matches:
        span = (match.start(), match.end(), "tnm")
        is_tagged = any(other[2] == "tnm" and _overlap(span, other) for other in tagged)
        is_unticked = any(subject.begin <= match.start() < subject.end for subject in unticked)
        if is_tagged or not (is_unticked or _is_in_legend(match, matches)):
            yield span


def _has_a_label(match: re.Match[str]) -> bool:
    before = match.string[max(0, match.start() - _BESIDE) : match.start()]
    is_a_word = not any(map(str.isdigit, match[0]))
    return not is_a_word and bool(_LABEL.search(before) or words().pathology.stage.search(fold(before)))


def _is_in_legend(match: re.Match[str], matches: Sequence[re.Match[str]]) -> bool:
    """Whether it is one of the values that a template lists: "pT1: 2 cm or less. pT2: over 2 cm"."""

    def category(one: re.Match[str]) -> str:
        first = next(iter(read_tnm(one[0])), None)
        return f"{first.basis} {(first.t or first.n or first.m or '')[:2]}" if first else ""

    near = (other for other in matches if other["alone"] and abs(other.start() - match.start()) <= _LEGEND)
    own = category(match)
    return bool(match["alone"]) and any(other[:-1] == own[:-1] and other != own for other in map(category, near))


def _stage_groups(document: Document, tnms: Sequence[Tagged], vocabulary: Vocabulary) -> Iterator[Tagged]:
    """What follows the word "stage" right beside a TNM or a cancer."""
    beside = [(begin, end) for begin, end, _ in tnms]
    beside += [(e.begin, e.end) for e in document.events if "cancer" in vocabulary.ancestors(e.concept or "")]
    text = document.note.text
    for word in words().pathology.stage.finditer(fold(text)) if beside else ():
        group = _GROUP.match(text, word.end())
        if group is None or read_stage(group[1]) is None:
            continue
        # In "prostate cancer, CKD stage 3", the stage is the kidney's.
        is_anothers = any(
            0 <= word.start() - event.end <= 2
            or 0 <= event.begin - group.end() <= 1
            or event.begin <= word.start() < event.end
            for event in document.events
            if event.concept and "tumor" not in vocabulary.ancestors(event.concept)
        )
        if not is_anothers and any(
            begin - _BESIDE <= group.end() and word.start() <= end + _BESIDE for begin, end in beside
        ):
            yield group.start(1), group.end(1), "stage"


STAGINGS: Rule[Callable[[Document, Sequence[Tagged], Vocabulary], list[Tagged]]] = Rule(
    "staging.syntax", "value", None, LAST_WORD, _with_stagings
)
