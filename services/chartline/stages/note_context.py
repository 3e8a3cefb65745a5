"""What several stages look up about a mention's surroundings."""

from bisect import bisect_right
from operator import attrgetter

from chartline.languages import language_of
from chartline.records.document import Document
from chartline.records.mentions import Event, Span
from chartline.values.times import TimeContext, time_context

_BEGIN = attrgetter("begin")


def note_time_context(document: Document, day_first: bool | None) -> TimeContext:
    note = document.note
    source_day_first = note.metadata.get("date_order") == "day-first"
    return time_context(note.text, language_of(document).code, note.day, note.birth_date, day_first, source_day_first)


def sentence_index(document: Document, offset: int) -> int:
    return max(0, bisect_right(document.sentences, offset, key=_BEGIN) - 1)


def sentence_at(document: Document, offset: int) -> Span:
    return document.sentences[sentence_index(document, offset)]


def words_around(document: Document, event: Event, reach: int = 200) -> str:
    """The event's sentence, or so many characters of it on each side of the event."""
    sentence = sentence_at(document, event.begin)
    return document.note.text[max(sentence.begin, event.begin - reach) : min(sentence.end, event.end + reach)]


def section_at(document: Document, offset: int) -> str | None:
    index = bisect_right(document.sections, offset, key=_BEGIN) - 1
    return document.sections[index].name if index >= 0 and offset < document.sections[index].end else None
