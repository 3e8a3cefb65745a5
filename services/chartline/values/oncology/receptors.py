"""Reads the status of the oestrogen and progesterone receptors and of HER2."""

import re

from chartline.records.folding import fold
from chartline.values.oncology.words import first_found, words

RECEPTORS = ("er", "pr", "her2")
_PERCENT = re.compile(r"(<|>|≥)? ?=? ?([0-9]{1,3})(?:[.,][0-9])?(?: ?- ?[0-9]{1,3})? ?%")
_SCORE = re.compile(r"(?<![0-9.,/])(?:([0-3]) ?\+|([0-3])(?![0-9.,/]| ?%)|(\+{2,3}))")
_ALLRED = re.compile(r"(?<![0-9])([0-8]) ?/ ?8(?![0-9])")
_LOWEST_POSITIVE_ALLRED = 3
_BY_HER2_SCORE = ("negative", "negative", "equivocal", "positive")
# Guidelines differ on a stain of 1% to 9% of cells, so such a number alone gives no status.
_SURELY_POSITIVE_PERCENT = 10


def read_status(receptor: str, written: str) -> str | None:
    """`positive`, `negative` or `equivocal`, from a result's words, or else its score, percentage or sign."""
    text = " ".join(fold(written).replace("–", "-").replace("−", "-").split())
    if worded := first_found(words().receptors.findings, text):
        return worded
    percent = _PERCENT.search(text)
    if receptor == "her2":
        if score := _SCORE.search(_PERCENT.sub("", text)):
            return _BY_HER2_SCORE[len(score[3]) if score[3] else int(score[1] or score[2])]
    elif percent:
        if int(percent[2]) == 0 or (percent[1] == "<" and int(percent[2]) == 1):
            return "negative"
        return "positive" if percent[1] != "<" and int(percent[2]) >= _SURELY_POSITIVE_PERCENT else None
    elif allred := _ALLRED.search(text):
        return "positive" if int(allred[1]) >= _LOWEST_POSITIVE_ALLRED else "negative"
    elif text.strip("(): ") == "0":
        return "negative"
    sign = re.match(r"[ :(]*(?:[1-3] ?)?(\+|-(?! ?\w))", text)
    return {"+": "positive", "-": "negative"}[sign[1]] if sign else None


def read_receptors(phrase: str) -> dict[str, str]:
    """What a phrase such as "ER/PR positive, HER2-" or "triple negative" says of each receptor.

    "Hormone receptor positive" does not say which of the two is, and so gives neither.
    """
    text, lists = fold(phrase), words().receptors
    if lists.triple_negative.search(text):
        return dict.fromkeys(RECEPTORS, "negative")
    named = sorted((match.span(), name) for name, pattern in lists.names.items() for match in pattern.finditer(text))
    statuses, waiting = dict[str, str](), list[str]()
    for index, ((begin, end), name) in enumerate(named):
        waiting.append(name)
        following = named[index + 1][0][0] if index + 1 < len(named) else len(text)
        # "HER2-low" is a finding, and has the name in it.
        worded = first_found(lists.findings, text[begin:following])
        if status := worded or read_status(name, text[end:following]):
            statuses |= dict.fromkeys(waiting, status)
            waiting = []
        elif re.search(r"[0-9]", text[end:following]):
            waiting = []
    if statuses.pop("hr", None) == "negative":
        return {"er": "negative", "pr": "negative"} | statuses
    return statuses
