"""Finds the parts of a note that say nothing of the patient's health: its header, addresses and signatures."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from chartline.languages.parts.segmentation import SegmentationWords
from chartline.records.folding import fold
from chartline.records.mentions import Section, Span
from chartline.stages.segmentation.lines import Line

_TITLE_LINES, _SIGNATURE_LINES = 4, 6
# In a note without sections, the header lies within this many characters.
_LONGEST_HEADER = 600
_LONGEST_LINE, _MOST_WORDS_IN_NAME, _LONGEST_PARTICLE = 100, 9, 3

# A field opens a line, or follows a wide gap. Its value runs to the next such gap, or to a full stop after a word.
_FIELD = re.compile(
    r"(?:^|(?<=\t)|(?<=  )|(?<=\| ))(?P<name>[^\W\d_][^:\t|]{0,30}?)\s?(?::|\.{3,})\s*+"
    r"(?P<value>(?:(?!  |\t|\||(?<=[a-z]{4})\. )[^:]|(?<=[0-9]):){0,100}+)(?!:)"
)
# Eight digits may be a date of birth.
_IDENTIFIER = re.compile(r"(?![0-9]{8}\Z)[A-Z-]{0,6}[0-9]{5,}")
_NAME_WORD = re.compile(r"[^\W\d_]+")
_SIGNER = re.compile(r"(?:(?!(?<=[a-z]{4})\. |(?<=[0-9])\. |;).){0,100}")


@dataclass(frozen=True, slots=True)
class Paperwork:
    begin: int
    end: int
    kind: Literal["header", "address", "signature"]
    # The part of it that can hold no name, date or title, and so has nothing for the network to find.
    settled: Span | None = None


def find_paperwork(
    text: str, lines: Sequence[Line], sections: Sequence[Section], words: SegmentationWords
) -> tuple[Paperwork, ...]:
    """In reading order. Parts may overlap, as an address does with its field."""
    top = sections[0].begin if sections else _LONGEST_HEADER
    found = [
        *(Paperwork(*match.span(), "address", Span(*match.span())) for match in words.address.finditer(text)),
        *_header(lines, top, words),
        *_signatures(lines, words),
    ]
    return tuple(sorted(found, key=lambda part: (part.begin, part.end)))


def _header(lines: Sequence[Line], top: int, words: SegmentationWords) -> Iterator[Paperwork]:
    for index, line in enumerate(lines):
        if index < _TITLE_LINES and line.begin < top and words.letterhead.fullmatch(fold(line.text).rstrip(" .")):
            yield Paperwork(line.begin, line.end, "header")
            continue
        for field in _FIELD.finditer(line.text) if ":" in line.text or "..." in line.text else ():
            name = fold(field["name"]).strip()
            # Further down, "Patient:" may open a reply and "Name:" may be a drug's.
            known = words.header_fields.fullmatch(name) or (line.begin < top and words.top_fields.fullmatch(name))
            if known:
                end = field.end() if _is_name(field["value"]) else field.end("name")
                is_number = _IDENTIFIER.fullmatch(field["value"].rstrip())
                number = Span(line.begin + field.start("value"), line.begin + end) if is_number else None
                yield Paperwork(line.begin + field.start(), line.begin + end, "header", number)


def _is_name(written: str) -> bool:
    """Whether these words could all be names and numbers: few, and capitalised but for the likes of "de" and "on"."""
    found = _NAME_WORD.findall(written)
    return len(found) <= _MOST_WORDS_IN_NAME and all(w[0].isupper() or len(w) <= _LONGEST_PARTICLE for w in found)


def _signatures(lines: Sequence[Line], words: SegmentationWords) -> Iterator[Paperwork]:
    # How many more lines may belong to the signature, and whether the next is the name under a letter's closing.
    left, name_is_next = 0, False
    for line in lines:
        folded = fold(line.text)
        if signed := words.signed.search(folded):
            signer = _SIGNER.match(line.text, signed.end())
            end = signer.end() if signer and _is_name(signer.group()) else signed.end()
            yield Paperwork(line.begin + signed.start(), line.begin + end, "signature")
            left, name_is_next = _SIGNATURE_LINES, False
            continue
        if len(line.text) > _LONGEST_LINE:
            left, name_is_next = 0, False
            continue
        closes = bool(words.closing.fullmatch(folded.rstrip(" ,.")))
        named = bool(name_is_next or words.clinician.search(folded)) and ":" not in folded and _is_name(line.text)
        named = named and (name_is_next or not line.text[1:].islower())
        if closes or (named and not line.bullet) or (left and words.post.fullmatch(folded.rstrip(" ,."))):
            yield Paperwork(line.begin, line.end, "signature", None if named else Span(line.begin, line.end))
            left = left - 1 if left else _SIGNATURE_LINES
        else:
            left = 0
        name_is_next = closes
