"""Splits text into sentences. A list item or a form field is a sentence; a hard-wrapped line is not."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from chartline.languages import Language
from chartline.languages.parts.segmentation import SegmentationWords
from chartline.records.mentions import Span
from chartline.stages.segmentation.lines import LINE, with_plain_spaces

_NARROWEST_WRAP, _WIDEST_WRAP = 38, 135
_NARROWEST_WRAP_BEFORE_CAPITAL = 58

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
_APOSTROPHE = re.compile("['’]")
_DOTTED = re.compile(r"(?:[^\W\d_]{1,2}\.)+[^\W\d_]{1,2}|q\.?[0-9]+h?")
_ITEM_NUMBER = re.compile(r"(?:^|[\r\n:]|(?<![0-9]),|\.\s)[ \t]*#?[0-9]{1,2}$")
_COMMA_BEFORE_ITEM = re.compile(r"(?<![0-9]),(?=[0-9]{1,2}\. {1,2}[A-Z])|,(?=[A-Z][A-Z /]{2,40}:)")
# "de-" over "nies", but not "tabac-" over "alcool-", which are two denials.
_BROKEN_WORD = re.compile(r"[^\W\d_]{2}[-\u00ad\u2010]\n[^\W\d_]{2,}+(?! ?[-+](?:\s|$))")


def find_sentences(text: str, language: Language, forced_starts: Sequence[int] = ()) -> tuple[Span, ...]:
    words, plain = language.segmentation, with_plain_spaces(text)
    cuts = {0, len(text), *forced_starts, *_line_cuts(plain, words), *_stop_cuts(plain, words)}
    cuts.update(match.end() for match in _COMMA_BEFORE_ITEM.finditer(text))
    sentences = []
    for begin, end in pairwise(sorted(cuts)):
        piece = text[begin:end]
        if stripped := piece.strip():
            start = begin + len(piece) - len(piece.lstrip())
            sentences.append(Span(start, start + len(stripped)))
    return tuple(sentences)


def _line_cuts(text: str, words: SegmentationWords) -> Iterator[int]:
    lines = list(LINE.finditer(text))
    widths = [len(line.group(1).rstrip()) for line in lines]
    for index, (line, following) in enumerate(pairwise(lines)):
        width = max(widths[max(0, index - 3) : index + 4])
        if not _goes_on(line.group(1).rstrip(), following.group(1).strip(), width, words):
            yield following.start()


def _goes_on(line: str, following: str, width: int, words: SegmentationWords) -> bool:
    """Whether the break between two lines is a hard wrap. `width` is that of the longest line nearby."""
    if not line or not following or line[-1] == ":":
        return False
    last, first = line.rsplit(None, 1)[-1], following.split(None, 1)[0]
    if first[0].islower() and " " in line and _BROKEN_WORD.match(f"{line[-3:]}\n{following}"):
        return True
    if last[-1] in "!?":
        return False
    if last[-1] == ".":
        word = _last_word(line, len(line) - 1, words)
        wrapped = word.lower() in words.titles or (len(line) >= _NARROWEST_WRAP and not _ITEM.match(following))
        return wrapped and not _is_stop(word, first, words)
    dangling = last in words.connectors or (line.isupper() and len(last) > 1 and last.lower() in words.connectors)
    if _ITEM.match(following) and not (dangling and first[0].isalnum()):
        return False
    if dangling or last[-1] in ",(":
        return True
    return _reads_as_wrapped(line, following, width, words)


def _reads_as_wrapped(line: str, following: str, width: int, words: SegmentationWords) -> bool:
    """Whether a line that ends on an ordinary word is a full line of prose, which the next one continues."""
    first = following.split(None, 1)[0]
    reaches_stop = bool(_ENDS_SENTENCE.search(following))
    full = _NARROWEST_WRAP <= len(line) <= _WIDEST_WRAP and len(line) + len(first) >= 0.85 * min(width, 90)
    if first[0].islower():
        prose = line.lstrip()[0].isupper() and len(line.split()) > 3
        if full:
            return prose or reaches_stop or len(following) >= _NARROWEST_WRAP
        return prose and reaches_stop
    if first.istitle() and first.lower() in words.sentence_openers:
        return False
    if first.istitle() and _ITEM.match(line.lstrip()):
        return False
    return full and len(line) >= _NARROWEST_WRAP_BEFORE_CAPITAL and reaches_stop


def _stop_cuts(text: str, words: SegmentationWords) -> Iterator[int]:
    for match in _STOP.finditer(text):
        word, following, gap = _last_word(text, match.start(), words), match.group("next"), match.group("gap")
        if not gap:
            ends = len(word) > 3 and word.isalpha() and following[0].isupper() and following[1:2].islower()
        elif following[0] in ",;:)" or ("," in gap and following[0].islower()):
            ends = False
        elif match.group("stop") != ".":
            ends = bool(word or match.group("stop") != "?" or following.istitle()) and not following[0].islower()
        else:
            ends = not _ITEM_NUMBER.search(text[max(0, match.start() - 12) : match.start()])
        if ends and (match.group("stop") != "." or _is_stop(word, following, words)):
            yield match.end()


def _last_word(text: str, end: int, words: SegmentationWords) -> str:
    match = _LAST_WORD.search(text[max(0, end - 20) : end])
    word = match.group() if match else ""
    elided, *rest = _APOSTROPHE.split(word, maxsplit=1)
    return rest[0] if rest and elided.lower() in words.elisions else word


def _is_stop(word: str, following: str, words: SegmentationWords) -> bool:
    """Whether a full stop between these two words ends a sentence, and does not just mark an abbreviation."""
    lower = word.lower()
    opener = following.lower().rstrip(",") in words.sentence_openers and following[0].isupper()
    if lower in words.titles:
        return opener and word.isupper()
    if len(word) == 1 and word.isalpha():
        return opener or (word.islower() and following[0].isupper())
    if _DOTTED.fullmatch(lower):
        return opener or (following.istitle() and not word.isupper())
    return following[0].isupper() if lower in words.abbreviations else True
