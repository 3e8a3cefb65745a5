"""Rules on what a form's boxes, signs and answers settle."""

from chartline.stages.rules.place import Place
from chartline.stages.rules.rule import CERTAIN, STRONG, Group, Rule

# In these, "[ ]" marks what is still to be done.
_TO_DO_SECTIONS = ("plan", "assessment")


def _is_answered(place: Place, yes: bool | None, *kinds: str) -> bool:
    return place.answer is not None and place.answer.yes is yes and place.answer.kind in kinds


def _has_an_empty_box(place: Place) -> bool:
    """Such as "☐ fever", "fever ☐ yes ☒ no", and a cross under "No"."""
    is_to_do = place.event.section in _TO_DO_SECTIONS and place.sentence.lstrip("-* ").startswith("[")
    return _is_answered(place, False, "box") and not is_to_do


def _is_answered_no(place: Place) -> bool:
    """Such as "Any falls? No". After a test's name, the word is its result."""
    if place.event.category == "test":
        return _is_answered(place, False, "question")
    return _is_answered(place, False, "question", "field")


def _has_a_minus(place: Place) -> bool:
    return place.is_problem and _is_answered(place, False, "sign")


def _is_answered_yes(place: Place) -> bool:
    """But not "☒ no fever", nor a ticked item under "Denies:"."""
    if not _is_answered(place, True, "box", "sign", "question", "field"):
        return False
    cues = place.cues
    return not (
        cues.negation.search(place.asked) or cues.negation.search(place.lead_in) or cues.self_denying.match(place.own)
    )


def _is_a_settled_question(place: Place) -> bool:
    """A question's wording is that of something possible, but its answer is a fact."""
    return place.answer is not None and place.answer.yes is not None and place.asked.endswith("?")


# They come first among the rules on negation, of which only one speaks.
NEGATION: Group[Place] = (
    Rule("layout.empty-box", "polarity", "neg", 2 * CERTAIN, _has_an_empty_box),
    Rule("layout.answered-no", "polarity", "neg", CERTAIN + STRONG, _is_answered_no),
    Rule("layout.minus", "polarity", "neg", CERTAIN + STRONG, _has_a_minus),
    Rule("layout.answered-yes", "polarity", "neg", -2 * CERTAIN, _is_answered_yes),
)
GROUPS: tuple[Group[Place], ...] = (
    (
        Rule("layout.unanswered", "modality", "generic", 2 * CERTAIN, lambda place: _is_answered(place, None, "box")),
        Rule("layout.settled-question", "modality", "actual", STRONG, _is_a_settled_question),
    ),
)
