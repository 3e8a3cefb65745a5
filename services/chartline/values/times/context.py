"""What a note as a whole says about its times."""

import re
from dataclasses import dataclass, field
from datetime import date, datetime

from chartline.languages import Language, get_language
from chartline.languages.parts.times import TimeCues
from chartline.values.times.tokens import fold

_NUMERIC_DATE = re.compile(
    r"(?<![0-9])(?<![0-9][/.-])([0-3]?[0-9])([/.-])([0-3]?[0-9])\2((?:19|20)?[0-9]{2})(?![0-9]|[/.][0-9])"
)
_SENTENCE_REACH = 160


@dataclass(frozen=True, slots=True)
class TimeContext:
    text: str = field(repr=False)
    language: Language
    note_day: date
    birth_date: date | None = field(repr=False)
    day_first: bool

    def sentence_before(self, offset: int) -> str:
        """The folded words of the sentence up to `offset`, without those that are far away."""
        begin = max(0, offset - _SENTENCE_REACH)
        for match in self.language.times.sentence_end.finditer(self.text, begin, offset + 1):
            begin = match.end() - 1
        return fold(self.text[begin:offset])

    def sentence_after(self, offset: int) -> str:
        match = self.language.times.sentence_end.search(self.text, offset, offset + _SENTENCE_REACH)
        return fold(self.text[offset : match.start() if match else offset + _SENTENCE_REACH])

    @property
    def cues(self) -> TimeCues:
        return self.language.times.cues


def time_context(
    text: str,
    language: str,
    note_day: date,
    birth_date: str | None = None,
    day_first: bool | None = None,
    source_day_first: bool = False,
) -> TimeContext:
    """Without `day_first`, the note's unambiguous dates settle the order, or else its source or language."""
    if day_first is None:
        votes = sum(_vote(match, note_day) for match in _NUMERIC_DATE.finditer(text))
        usual = source_day_first or get_language(language).times.day_first
        day_first = votes > 0 if votes else usual
    try:
        born = datetime.fromisoformat(birth_date).date() if birth_date else None
    except ValueError:
        born = None
    return TimeContext(text, get_language(language), note_day, born, day_first)


def _vote(match: re.Match[str], note_day: date) -> int:
    """How much one date says for day first. It is negative for month first."""
    first, second = int(match[1]), int(match[3])
    # The note's own date, as in a letterhead, can be read in only one way.
    if first != second and {first, second} == {note_day.day, note_day.month} and str(note_day.year).endswith(match[4]):
        return 1 if first == note_day.day else -1
    if not (1 <= min(first, second) <= 12 < max(first, second) <= 31):
        return 0
    # A run such as 10-20-30 or 14/10/12 may be doses or sizes, so a full year counts for more.
    if len(match[4]) == 4:
        weight = 3
    elif match[2] == "/" or len(match[0]) == len("14.10.12"):
        weight = 1
    else:
        weight = 0
    return weight if first > 12 else -weight
