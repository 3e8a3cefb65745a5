"""Time expressions and their TIMEX3 values.

    context = time_context(text, language, note_day, birth_date, day_first)
    times = find_times(text, context, tagged)
    times[0] = resolve(times[0], context, direction="future")

The words and patterns of each language are in `languages/`. Nothing here raises on any text.
"""

from chartline.stages.ner.times.arithmetic import shift
from chartline.stages.ner.times.context import TimeContext, time_context
from chartline.stages.ner.times.narrative import anchor_kind, find_times, resolve

__all__ = ["TimeContext", "anchor_kind", "find_times", "resolve", "shift", "time_context"]
