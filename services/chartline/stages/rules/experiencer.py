"""Rules on whether an event is someone else's."""

from chartline.stages.rules.place import Place
from chartline.stages.rules.rule import FAIR, STRONG, WEAK, Group, Rule, standing_in

_LONGEST_RELATIVE = 14


def _relative_is_the_patient(place: Place) -> bool:
    """Such as "a mother of two with colitis"."""
    if place.since_relative is None:
        return False
    return not place.has(place.cues.relative, place.cues.false_relative.sub("", place.sentence))


def _describes_the_patient(place: Place) -> bool:
    return place.event.section != "family-history" and _relative_is_the_patient(place)


def _a_relative_has_it(place: Place) -> bool:
    """Such as "her sister has lupus"."""
    if not place.is_problem or place.since_relative is None or _relative_is_the_patient(place):
        return False
    between = place.since_relative.lstrip()
    verb = place.cues.affected.match(between)
    return verb is not None and place.is_filler(between[verb.end() :])


def _is_in_a_relative(place: Place) -> bool:
    """Such as "lymphoma in her uncle"."""
    owner = place.cues.in_relative.match(place.after)
    if owner is None or _relative_is_the_patient(place):
        return False
    return place.has(place.cues.relative, place.after[: owner.end() + _LONGEST_RELATIVE])


def _names_only_the_patient(place: Place) -> bool:
    if not place.has(place.cues.patient, place.before):
        return False
    return not place.has(place.cues.relative, place.sentence) and place.since_relative is None


def _is_in_family_history(place: Place) -> bool:
    return place.event.section == "family-history" and not _relative_is_the_patient(place)


def _is_a_problem_in_family_history(place: Place) -> bool:
    return place.is_problem and _is_in_family_history(place) and not place.has(place.cues.patient, place.sentence)


def _follows_a_relative(place: Place) -> bool:
    """But not one who only tells of it, as in "her husband reports snoring"."""
    if place.since_relative is None or _relative_is_the_patient(place):
        return False
    return not place.has(place.cues.back_to_patient, place.since_relative)


def _no_relative_is_near(place: Place) -> bool:
    relative = place.cues.relative
    near = (place.sentence, place.lead, place.lead_in)
    return place.since_relative is None and not any(place.has(relative, words) for words in near)


GROUPS: tuple[Group[Place], ...] = (
    (
        *standing_in(
            Rule("experiencer.describes-patient", "experiencer", "other", -FAIR, _describes_the_patient),
            Rule("experiencer.relative-has", "experiencer", "other", STRONG, _a_relative_has_it),
            Rule("experiencer.in-relative", "experiencer", "other", STRONG, _is_in_a_relative),
        ),
        Rule("experiencer.patient-named", "experiencer", "other", -STRONG, _names_only_the_patient),
        *standing_in(
            Rule("experiencer.family-history-problem", "experiencer", "other", STRONG, _is_a_problem_in_family_history),
            Rule("experiencer.family-history", "experiencer", "other", FAIR, _is_in_family_history),
            Rule("experiencer.after-relative", "experiencer", "other", WEAK, _follows_a_relative),
            Rule("experiencer.no-relative", "experiencer", "other", -STRONG, _no_relative_is_near),
        ),
    ),
)
