"""Counts the phrases that have no concept."""

import csv
import io
from collections import Counter, defaultdict
from collections.abc import Iterable

from chartline.formats.timelines.text import spreadsheet_cell
from chartline.records.entry import Timeline
from chartline.vocabulary import normalise


def unmapped_phrases(timelines: Iterable[Timeline], limit: int) -> tuple[bytes, int]:
    """A vocabulary file of the commonest, with the column `concept` left to fill in, and its number of rows."""
    spellings: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    patients: Counter[tuple[str, str]] = Counter()
    for timeline in timelines:
        seen = set()
        for entry in timeline.entries:
            if entry.concept is None and entry.category != "occurrence" and entry.review != "rejected":
                for mention in entry.mentions:
                    # A purged note's mention may have no words left.
                    if phrase := " ".join(mention.text.replace("|", " ").split()):
                        seen.add(key := (entry.category, normalise(phrase)))
                        spellings[key][phrase] += 1
        patients.update(seen)
    commonest = sorted(spellings, key=lambda key: (-spellings[key].total(), -patients[key], key))[:limit]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(("concept", "name", "category", "parents", "mentions", "patients"))
    for key in commonest:
        phrase = spreadsheet_cell(spellings[key].most_common(1)[0][0])
        writer.writerow(("", phrase, key[0], "", spellings[key].total(), patients[key]))
    return text.getvalue().encode("utf-8-sig"), len(commonest)
