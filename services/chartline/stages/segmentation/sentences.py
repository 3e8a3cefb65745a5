"""Splits text into sentences. A list item or a form field is a sentence; a hard-wrapped line is not."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from chartline.records.mentions import Span
from chartline.stages.segmentation.patterns import ABBREVIATIONS, CONNECTORS, SENTENCE_OPENERS, TITLES

_NARROWEST_WRAP, _WIDEST_WRAP = 38, 135

_LINE = re.compile(r"([^\r\n\f\v\x85\u2028\u2029]*)(?:\r\n|.|\Z)", re.DOTALL)
_ITEM = re.compile(
    r"[-–—•*·▪●○◦>#+=→]|\(?(?:[0-9]{1,2}|[A-Za-z])[.)](?:\s|(?<=[0-9].)[A-Z])|[0-9]{1,2}/\s"
    r"|[^\W\d_][^\s:.,;]{0,25}(?: [^\s:.,;]{1,20}){0,3}\s?:(?![0-9]{2})"
)
_ENDS_SENTENCE = re.compile(r"[.!?][)\]\"'»”]*(?:\s|$)")
# A stop, then space, or the comma that some exports put for a line break, or nothing.
_STOP = re.compile(
    r"(?<![.!?…])(?P<stop>[.!?…]++)[)\]\"'»”]{0,3}+(?P<gap>(?: {0,2},)?[ \t\u00a0]*+)(?=(?P<next>\S{1,20}))"
)
_LAST_WORD = re.compile(r"[^\s(\[,;:/-]*$")
# In "d'E. coli" the word before the stop is an initial.
_ELISION = re.compile(r"^(?i:[dl]|qu)['’]")
_DOTTED = re.compile(r"(?:[^\W\d_]{1,2}\.)+[^\W\d_]{1,2}|q\.?[0-9]+h?")
_ITEM_NUMBER = re.compile(r"(?:^|[\r\n,:]|\.\s)[ \t]*#?[0-9]{1,2}$")
_COMMA_BEFORE_ITEM = re.compile(r",(?=[0-9]{1,2}\. {1,2}[A-Z]|[A-Z][A-Z /]{2,40}:)")


def find_sentences(text: str, forced_starts: Sequence[int] = ()) -> tuple[Span, ...]:
    cuts = {0, len(text), *forced_starts, *_line_cuts(text), *_stop_cuts(text)}
    cuts.update(match.end() for match in _COMMA_BEFORE_ITEM.finditer(text))
    sentences = []
    for begin, end in pairwise(sorted(cuts)):
        piece = text[begin:end]
        if stripped := piece.strip():
            start = begin + len(piece) - len(piece.lstrip())
            sentences.append(Span(start, start + len(stripped)))
    return tuple(sentences)


def _line_cuts(text: str) -> Iterator[int]:
    lines = list(_LINE.finditer(text))
    widths = [len(line.group(1).rstrip()) for line in lines]
    for index, (line, following) in enumerate(pairwise(lines)):
        width = max(widths[max(0, index - 3) : index + 4])
        if not _goes_on(line.group(1).rstrip(), following.group(1).strip(), width):
            yield following.start()


def _goes_on(line: str, following: str, width: int) -> bool:
    """Whether the break between two lines is a hard wrap. `width` is that of the longest line nearby."""
    if not line or not following or line[-1] == ":":
        return False
    last, first = line.rsplit(None, 1)[-1], following.split(None, 1)[0]
    if last[-1] in ".!?":
        word = _last_word(line, len(line) - 1)
        wrapped = word.lower() in TITLES or (len(line) >= _NARROWEST_WRAP and not _ITEM.match(following))
        return last[-1] == "." and wrapped and not _is_stop(word, first)
    dangling = last in CONNECTORS or (line.isupper() and len(last) > 1 and last.lower() in CONNECTORS)
    if _ITEM.match(following) and not (dangling and first[0].isalnum()):
        return False
    if dangling or last[-1] in ",(":
        return True
    reaches_stop = bool(_ENDS_SENTENCE.search(following))
    full = _NARROWEST_WRAP <= len(line) <= _WIDEST_WRAP and len(line) + len(first) >= 0.85 * min(width, 90)
    if first[0].islower():
        prose = line.lstrip()[0].isupper() and len(line.split()) > 3
        return (full and (prose or reaches_stop or len(following) >= _NARROWEST_WRAP)) or (prose and reaches_stop)
    if first.istitle() and first.lower() in SENTENCE_OPENERS:
        return False
    return full and len(line) >= 58 and reaches_stop and not (first.istitle() and _ITEM.match(line.lstrip()))


def _stop_cuts(text: str) -> Iterator[int]:
    for match in _STOP.finditer(text):
        word, following, gap = _last_word(text, match.start()), match.group("next"), match.group("gap")
        if not gap:
            ends = len(word) > 3 and word.isalpha() and following[0].isupper() and following[1:2].islower()
        elif following[0] in ",;:)" or ("," in gap and following[0].islower()):
            ends = False
        elif match.group("stop") != ".":
            ends = bool(word or match.group("stop") != "?" or following.istitle()) and not following[0].islower()
        else:
            ends = not _ITEM_NUMBER.search(text[max(0, match.start() - 12) : match.start()])
        if ends and (match.group("stop") != "." or _is_stop(word, following)):
            yield match.end()


def _last_word(text: str, end: int) -> str:
    match = _LAST_WORD.search(text[max(0, end - 20) : end])
    return _ELISION.sub("", match.group()) if match else ""


def _is_stop(word: str, following: str) -> bool:
    """Whether a full stop between these two words ends a sentence, and does not just mark an abbreviation."""
    lower = word.lower()
    opener = following.lower().rstrip(",") in SENTENCE_OPENERS and following[0].isupper()
    if lower in TITLES:
        return opener and word.isupper()
    if len(word) == 1 and word.isalpha():
        return opener or (word.islower() and following[0].isupper())
    if _DOTTED.fullmatch(lower):
        return opener or (following.istitle() and not word.isupper())
    return following[0].isupper() if lower in ABBREVIATIONS else True
