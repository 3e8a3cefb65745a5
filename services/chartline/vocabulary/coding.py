"""The standard codes of the shipped concepts. `docs/codes.md` explains the notation of `codes/*.txt`."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from chartline.languages import LANGUAGES
from chartline.vocabulary.concept import Concept
from chartline.vocabulary.wording import split, wording

Code = Mapping[str, str]

EXACT, BROADER = "exact", "broader"
# By the name of its file, in the order in which a concept lists them.
SYSTEMS = {
    "icd-10-cm": "http://hl7.org/fhir/sid/icd-10-cm",
    "rxnorm": "http://www.nlm.nih.gov/research/umls/rxnorm",
    "cvx": "http://hl7.org/fhir/sid/cvx",
    "loinc": "http://loinc.org",
    "mesh": "https://www.nlm.nih.gov/mesh",
    "maxo": "http://purl.obolibrary.org/obo/maxo.owl",
}
_NONE = "-"
# The first that fits. "G/L" is a count, of 10^9 cells a litre.
_KINDS_OF_UNIT = {
    "fraction": re.compile(r"^%"),
    "moles": re.compile(r"(?i)mol|eq\b"),
    "count": re.compile(r"^[GT] ?/ ?[lL]|(?i:giga|10 ?[*^e]|10[³⁹]|mm[3³]|/ ?[uµμ]l)"),
    "mass": re.compile(r"(?i)^(micro|mc|[kmnpuµμ])?gr? ?[/%]"),
}


class Line(NamedTuple):
    system: str
    # None where the unit must decide, or where the system has no true code.
    code: str | None
    broader: bool
    # Holds for the bare name, but not with one more word, nor for the concepts below.
    alone: bool
    # By side, or by kind of unit.
    variants: Mapping[str, str]


class Phrase(NamedTuple):
    """The words of a note, with the concept that they name and its names."""

    text: str
    concept: Concept
    names: Sequence[str]

    def has(self, words: str) -> bool:
        return any(lists.bag(split(words)) <= lists.bag(split(self.text)) for lists in map(wording, LANGUAGES))

    def says_more(self, qualifier: str, *, in_kind: bool = False) -> bool:
        """Whether it has words, other than its side and this qualifier, that none of the names has.

        With `in_kind`, a word of degree such as "mild" does not count.
        """
        if self.text in self.names:
            return False
        for lists in map(wording, LANGUAGES):
            known = {lists.term(word) for name in (*self.names, qualifier) for word in split(name)}
            known |= lists.carriers[self.concept.category]
            if in_kind:
                known |= lists.incidental
            if self.concept.category != "problem":
                # "Oral" or "repeat" leaves a drug or a test what it is, but an acute bronchitis has a code of its own.
                known |= lists.modifiers
            words = [word for word in split(self.text) if word not in lists.side_words and not word.isdigit()]
            if lists.bag(words) <= known:
                return False
        return True


@cache
def code_files() -> dict[str, str]:
    return {name: (files(__package__) / "codes" / f"{name}.txt").read_text(encoding="utf-8") for name in SYSTEMS}


@cache
def shipped_lines() -> Mapping[str, Sequence[Line]]:
    """By concept, or by concept and qualifiers: `sinusitis:acute,aigue`."""
    lines = defaultdict(list)
    for system, content in code_files().items():
        for key, code, *settings in map(str.split, content.splitlines()):
            variants = dict(setting.split("=") for setting in settings if "=" in setting)
            own = None if code == _NONE else code
            # One more word may be another specimen or method, which has another LOINC code.
            alone = "alone" in settings or system == "loinc"
            lines[key].append(Line(system, own, BROADER in settings, alone, variants))
    return dict(lines)


@cache
def _qualifiers() -> Mapping[str, Sequence[tuple[str, str]]]:
    """Each concept's qualifiers, the longest first, with the key of their lines."""
    found: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for key in shipped_lines():
        concept, _, qualifiers = key.partition(":")
        found[concept] += [(qualifier, key) for qualifier in qualifiers.split(",") if qualifier]
    return {concept: sorted(own, key=lambda pair: -pair[0].count("-")) for concept, own in found.items() if own}


def shipped_codes(lineage: Sequence[str], side: str | None, unit: str | None, phrase: Phrase) -> list[Code]:
    """The codes of the first concept of a lineage."""
    qualifier, key = next((pair for pair in _qualifiers().get(lineage[0], ()) if phrase.has(pair[0])), ("", ""))
    says_more = phrase.says_more(qualifier)
    codes: list[Code] = []
    for line, inherited in _lines([key] if key else lineage):
        if not (line.alone and says_more and phrase.says_more(qualifier, in_kind=True)):
            match = BROADER if line.broader or inherited or says_more else EXACT
            codes += [{"system": SYSTEMS[line.system], "code": c, "match": match} for c in _chosen(line, side, unit)]
    return codes


def _lines(lineage: Sequence[str]) -> list[tuple[Line, bool]]:
    """A concept's lines, each with whether it is inherited."""
    own = shipped_lines().get(lineage[0], ())
    above = [line for key in lineage[1:] for line in shipped_lines().get(key, ()) if not line.alone]
    lines = [(line, False) for line in own]
    if all(line.system != "icd-10-cm" for line in own):
        lines[:0] = [(line, True) for line in above if line.system == "icd-10-cm"][:1]
    if not any(line.code and not line.alone for line, _ in lines):
        general = [line for line in above if line.system != "icd-10-cm"]
        lines += [(line, True) for line in general[:1] if all(line.system != mine.system for mine in own)]
    return lines


def _chosen(line: Line, side: str | None, unit: str | None) -> list[str]:
    if line.system == "loinc":
        kind = next((kind for kind, written in _KINDS_OF_UNIT.items() if written.search(unit or "")), None)
        code = line.variants.get(kind) if kind and line.variants else line.code
    elif side == "bilateral" and side not in line.variants and line.variants:
        return [line.variants["left"], line.variants["right"]]
    else:
        code = line.variants.get(side or "", line.code)
    return [code] if code else []
