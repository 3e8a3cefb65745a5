"""Rules on an event's side. A wrong side is worse than none."""

import re
from functools import partial

from chartline.stages.rules.place import Place
from chartline.stages.rules.rule import CERTAIN, FAIR, Group, Rule

SIDES = ("left", "right", "bilateral")

_END_OF_SITE = re.compile(r"[,;:(]")
_LONGEST_SITE = 50


def _cue(side: str, place: Place) -> re.Pattern[str]:
    cue: re.Pattern[str] = getattr(place.cues, side)
    return cue


def _is_in_sentence(side: str, place: Place) -> bool:
    """Whether the sentence names the side, or has an abbreviation that may."""
    return place.has(_cue(side, place), place.sentence) or place.has(
        getattr(place.cues, f"maybe_{side}"), place.sentence
    )


def _is_in_own_words(side: str, place: Place) -> bool:
    return place.own_side == side


def _is_named_nowhere(side: str, place: Place) -> bool:
    """A side that is named just before the sentence, as in a heading, may still hold."""
    if place.own_side or _is_in_sentence(side, place):
        return False
    return not place.has(_cue(side, place), place.lead)


def _is_in_site_after(side: str, place: Place) -> bool:
    """Such as "ulcer of the right heel"."""
    if place.own_side or place.event.category == "occurrence" or not _is_in_sentence(side, place):
        return False
    site = place.phrases.lists.end_of_site.split(place.after, maxsplit=1)[0]
    return place.has(_cue(side, place), _END_OF_SITE.split(site, maxsplit=1)[0][:_LONGEST_SITE])


GROUPS: tuple[Group[Place], ...] = tuple(
    (
        Rule("laterality.own-words", "laterality", side, CERTAIN, partial(_is_in_own_words, side)),
        Rule("laterality.not-named", "laterality", side, -CERTAIN, partial(_is_named_nowhere, side)),
        Rule("laterality.site-after", "laterality", side, FAIR, partial(_is_in_site_after, side)),
    )
    for side in SIDES
)
