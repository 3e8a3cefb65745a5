"""Reads TNM categories and stage groups, as typed or as a scanner garbles them."""

import re
from typing import NamedTuple

from chartline.records.folding import fold
from chartline.values.oncology.words import words

# A scanner reads 1 as l or I, and 0 as O.
_DIGITS = str.maketrans("li|o", "1110")
_PREFIX = r"(?:m(?=pt))?(?P<prefix>(?:y ?|r ?)?(?:[cpau] ?|us|mr|rm)?)(?:\(?m\)? ?(?=t))?"
_BETWEEN = r" ?[:=]? ?"
# A letter belongs to the category unless a word goes on from it. What may follow at once is another category.
_ENDS = r"(?=$|[^a-z]|(?:y?[cp]|y)?[nm] ?[0-3olix+]|[lvrgs][0-4ox]|p?n[0-9o]|sn|i[+-])"
# A letter after a space, as in "pT1 b N0", but not in "pT2 a tumour".
_APART = r" [a-d](?=$| ?[^a-z ]| y?[cp]?[nm] ?[0-3olix])"
_CATEGORY = re.compile(
    rf"{_PREFIX}(?:t{_BETWEEN}(?P<t>is|[ax]|[0-4oli|](?:mic?|[a-e][12]?|{_APART})?)"
    rf"|n{_BETWEEN}(?P<n>[x+]|[0-3oli|](?: ?\(?mic?\)?|[a-c]|{_APART})?)"
    rf"|m{_BETWEEN}(?P<m>[x+]|[01oli|](?:[a-d]|{_APART})?)){_ENDS}(?![0-9])"
)
# Perineural invasion and "not otherwise specified", which look like an N.
_NO_CATEGORY = re.compile(r"Pn ?[01OoXx]|NOS\b")
_ROMAN = {"0": "0", "1": "I", "2": "II", "3": "III", "4": "IV"}
_STAGE = re.compile(
    r"(?P<prefix>y?[cp]|r)? ?(?P<group>[0-4]|[il1|]v|[il1|]{1,3})(?:[ -]?(?P<sub>(?:[a-ces]|is)[1-3]?))?(?![a-z0-9/])"
)
_LETTER_STAGE = re.compile(r"[a-d][12]?$")


class Tnm(NamedTuple):
    # `c`, `p`, `yp` or `r`, or None where there is no prefix.
    basis: str | None = None
    t: str | None = None
    n: str | None = None
    m: str | None = None
    stage: str | None = None


def read_tnm(written: str) -> list[Tnm]:
    """The stagings in a text. A category without a prefix has that of the one before it: "pT2 N0" is one staging.

    A new prefix begins a new staging, so "pT2 cN0" is two. So does a category that is repeated.
    """
    text = " ".join(fold(_NO_CATEGORY.sub(" ", written)).split())
    stagings: list[Tnm] = []
    position = reached = 0
    while match := _CATEGORY.search(text, position):
        # Categories are run together, but the first is not the end of a word, or of a count such as "2N+".
        if match.start() != reached and text[match.start() - 1].isalnum():
            position = match.start() + 1
            continue
        position = reached = match.end()
        name = next(name for name in "tnm" if match[name])
        basis, last = _basis(match["prefix"]), stagings[-1] if stagings else None
        if last and last.basis == "yp" and basis == "p" and name != "t":
            basis = None
        if last is None or getattr(last, name) or basis not in (None, last.basis):
            stagings.append(Tnm(basis))
        stagings[-1] = stagings[-1]._replace(**{name: name.upper() + _value(match[name])})
    return stagings


def _basis(prefix: str) -> str | None:
    letters = prefix.replace(" ", "")
    if letters in ("us", "mr", "rm", "u"):
        return "c"
    if letters.startswith("r"):
        return "r"
    return {"yp": "yp", "y": "yp", "yc": "c", "c": "c", "p": "p", "a": "p"}.get(letters)


def _value(written: str) -> str:
    value = re.sub(r"[ ()]", "", written).replace("mic", "mi")
    if value in ("is", "a", "+"):
        return value
    return "X" if value == "x" else value[0].translate(_DIGITS) + value[1:]


def read_stage(written: str) -> Tnm | None:
    """A stage group in Roman numerals and capitals: "3a" is IIIA. Binet's, Dukes's and BCLC's letters are kept."""
    lists = words().pathology
    text = lists.kind_of_stage.sub("", lists.stage.sub("", " ".join(fold(written).split()))).strip(" :.(")
    match = _STAGE.match(text)
    # "LS" is limited stage, not a scanned IS.
    if match is None or match[0] == "ls":
        return Tnm(stage=text.upper()) if _LETTER_STAGE.match(text) else None
    group = _ROMAN.get(match["group"]) or re.sub(r"[l1|]", "i", match["group"]).upper()
    sub = match["sub"] or ""
    return Tnm(_basis(match["prefix"] or ""), stage=group + (sub if group == "0" else sub.upper()))
