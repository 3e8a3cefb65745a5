"""A note's dates and events, by sentence: what the rules on links look at."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from chartline.languages import language_of
from chartline.records.document import Document
from chartline.records.mentions import Event, Time
from chartline.stages.note_context import sentence_index


class DatedNote:
    def __init__(self, document: Document) -> None:
        self.document, self.text = document, document.note.text
        self.phrases = language_of(document).phrases
        # Each by the index of its sentence. The likes of "now" and "in the past" are no calendar dates.
        self.calendar_dates: dict[int, list[Time]] = {}
        self.events: dict[int, list[Event]] = defaultdict(list)
        for time in document.times:
            if time.time_class in ("date", "time") and not (time.value or "").endswith("_REF"):
                self.calendar_dates.setdefault(sentence_index(document, time.begin), []).append(time)
        for event in document.events if self.calendar_dates else ():
            self.events[sentence_index(document, event.begin)].append(event)

    def lone_dates(self) -> Iterator[tuple[int, Time]]:
        """The index and the date of each sentence that has just one."""
        return ((index, dates[0]) for index, dates in self.calendar_dates.items() if len(dates) == 1)


# The ids of a date and of an event.
Pair = tuple[str, str]
PairFinder = Callable[[DatedNote], Iterator[Pair]]
