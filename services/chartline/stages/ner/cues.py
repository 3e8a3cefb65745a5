"""Rules that back up the network on an event's attributes. Each gives log-odds that are added to the network's own."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from chartline.records.document import Document
from chartline.records.folding import fold
from chartline.records.mentions import Event
from chartline.stages.ner.cue_words import Cues, cues_of
from chartline.stages.note_context import sentence_index

# The log-odds for or against one value of one attribute.
Evidence = tuple[str, str, float]

_CERTAIN, _STRONG, _FAIR = 10.0, 5.0, 2.5
_REACH, _LONGEST_WORD = 300, 14
# Stands for another event in the text before this one.
_EVENT = "§"
_SEPARATORS = re.compile(r"[\s,/()'§:-]+|\b(?:and|et)\b")
_NEGATIVE_SIGN = re.compile(r"[øØ∅☐]|\(-\)|\[ \]|-ve\b|(?:^|[,:;] ?)-\w|\w ?-(?:[,.;]|$)")
# "Non-small cell carcinoma", "diabète non insulinodépendant".
_NAME_WITH_NON = re.compile(r"\bnon-?\w+[ -]\w|\w non (?:a |\w+ant\b)")
# A form whose boxes come before their items, up to the box of this one.
_BOX_FIRST = re.compile(r"(?=[^§]*[\[☐□☒☑]).*(?:(?P<empty>[☐□]|\[ ?\])|[☒☑]|\[x\])")
# After another event, as in "Fever: ø Cough: yes", the sign answers that one.
_EMPTY_SET = re.compile(r"(?:^|[,;] ?|^[^§]*[ :])[ø∅](?: de| d')?$")
# A list whose signs come before their items, up to the minus of this one.
_MINUS_FIRST = re.compile(r"(?=[^§]*\([+-]\)).*\(-\)")
# A bare dash is a minus only inside a list in which another item has a plus.
_DASH_IN_LIST, _PLUS_FIRST = re.compile(r"[,;] ?-$"), re.compile(r"(?:^|[ ,;:])\+[a-z]")
_BULLET = re.compile(r"[-–•*·▪●] ?[^\W\d]")
_LISTING = re.compile(r"(?m)^(?P<heading>[^\n:]*):[ \r]*\n(?:[ \t]*[-–•*·▪●][^\n]*\n)*[ \t]*\Z")
_SITE_END = re.compile(r"[,;:(]|\b(?:and|et|with|avec|without|sans)\b|(?<=^.{50})")


@dataclass(frozen=True, slots=True)
class _Place:
    event: Event
    # The folded words of the event, and of its sentence before and after it.
    own: str
    before: str
    after: str
    sentence: str
    # The text just before the sentence, where a heading or a subject may stand.
    lead: str
    # The answers of `has`, which the events of one sentence share.
    found: dict[tuple[int, str], bool]

    def has(self, cue: re.Pattern[str], text: str) -> bool:
        # Hashing a pattern would read all its code.
        key = (id(cue), text)
        if key not in self.found:
            self.found[key] = cue.search(text) is not None
        return self.found[key]


def attribute_evidence(document: Document) -> Iterator[list[Evidence]]:
    """The evidence on each event, in order."""
    cues = cues_of(document.language or "en")
    for place in _places(document):
        yield [
            ("polarity", "neg", _negation(place, cues)),
            *_modality(place, cues),
            ("experiencer", "other", _other_experiencer(place, cues)),
            *_side(place, cues),
        ]


def _places(document: Document) -> Iterator[_Place]:
    text = fold(document.note.text)
    for index, events in groupby(document.events, lambda event: sentence_index(document, event.begin)):
        sentence = document.sentences[index]
        lead, before, position = text[max(0, sentence.begin - _REACH) : sentence.begin], "", sentence.begin
        found: dict[tuple[int, str], bool] = {}
        for event in events:
            before = (before + text[position : event.begin])[-_REACH:]
            stop = min(sentence.end, event.end + _REACH)
            around = text[max(sentence.begin, event.begin - _REACH) : stop]
            parts = (text[event.begin : event.end], before, text[event.end : stop], around)
            own, left, right, whole = (" ".join(part.split()) for part in parts)
            yield _Place(event, own, left, right, whole, lead, found)
            before, position = before + _EVENT, event.end


def _after_last(cue: re.Pattern[str], text: str) -> str | None:
    matches = list(cue.finditer(text))
    return text[matches[-1].end() :] if matches else None


def _only_filler(between: str, cues: Cues) -> bool:
    return not _SEPARATORS.sub("", cues.alternative.sub("", cues.filler.sub("", between)))


def _governs(cue: re.Pattern[str], before: str, cues: Cues) -> bool:
    """Whether the cue stands right before the event that follows `before`."""
    between = _after_last(cue, before)
    return between is not None and _EVENT not in between and "," not in between and _only_filler(between, cues)


def _negation(place: _Place, cues: Cues) -> float:
    problem = place.event.category == "problem"
    if problem and cues.self_denying.match(place.own):
        return _STRONG
    if problem and _is_refuted(place, cues):
        # The network takes these verbs for ones that report a finding, and is very sure of it.
        return _CERTAIN + _STRONG
    if box := _BOX_FIRST.fullmatch(place.before):
        return _CERTAIN if box["empty"] else -_STRONG
    if problem and (_is_signed_as_absent(place) or _is_listed_as_denied(place, cues)):
        return _CERTAIN
    sentence = place.sentence.replace(place.own, _EVENT) if _NAME_WITH_NON.search(place.own) else place.sentence
    if not place.has(cues.negative_word, sentence):
        # A heading such as "Denies:" can negate the lines under it.
        heading = place.lead.rpartition(":")[0].rpartition("\n")[2]
        return 0.0 if cues.negative_word.search(heading) or place.has(_NEGATIVE_SIGN, place.sentence) else -_STRONG
    if cues.hedge_after.match(place.after) or cues.affirmation_after.match(place.after):
        return -_STRONG
    if _governs(cues.false_negation, place.before, cues):
        return -_CERTAIN
    if cues.negation_after.match(place.after.lstrip(": ")) and _after_last(cues.negation, place.before) is None:
        return _FAIR
    if cues.denial_after.match(place.after):
        return _CERTAIN if problem else 0.0
    return _negation_before(place, cues) if place.event.category != "occurrence" else 0.0


def _is_refuted(place: _Place, cues: Cues) -> bool:
    """Such as "argues against an abscess", but not "nothing argues against" one."""
    if not place.has(cues.refutation, place.sentence):
        return False
    # The verb may itself be an event, which `place.before` hides.
    before = place.sentence.removesuffix(place.after).rstrip().removesuffix(place.own)
    return _governs(cues.refutation, before, cues) and not cues.negative_word.search(cues.refutation.sub("", before))


def _is_signed_as_absent(place: _Place) -> bool:
    """Such as "ø edema", "(-) fever" and "+cough, -chills"."""
    # The tagger may take the sign into the event's span.
    before = place.before + place.own[0] if place.own.startswith(("ø ", "∅")) else place.before
    if _EMPTY_SET.search(before) or _MINUS_FIRST.fullmatch(before):
        return True
    return bool(_DASH_IN_LIST.search(before)) and place.has(_PLUS_FIRST, place.sentence)


def _is_listed_as_denied(place: _Place, cues: Cues) -> bool:
    """An item of a list whose heading ends on a denial: "Denies the following:", "Absence de :"."""
    if not _BULLET.match(place.sentence) or not (listing := _LISTING.search(place.lead)):
        return False
    heading = _after_last(cues.negation, cues.false_negation.sub(";", listing["heading"]))
    rest = cues.turn.search(place.before) or cues.affirmation_after.match(place.after)
    return heading is not None and _only_filler(heading, cues) and not rest


def _negation_before(place: _Place, cues: Cues) -> float:
    before = cues.false_negation.sub(";", place.before)
    between = _after_last(cues.negation, before)
    if between is None:
        return 0.0
    if cues.turn.search(cues.filler.sub("", between)):
        return -_FAIR / 2
    # In a form, "Fever: no Cough: yes", the word answers the field before it.
    if not _only_filler(between, cues) or (place.after.startswith(":") and _EVENT in before):
        return 0.0
    if _EVENT not in between:
        return 0.0 if "," in between else _CERTAIN if place.event.category == "problem" else _FAIR
    clause = cues.turn.split(place.after, maxsplit=1)[0]
    if place.event.category != "problem":
        return 0.0
    return _STRONG if cues.list_negation.search(before) else _FAIR if cues.alternative.search(between + clause) else 0.0


def _modality(place: _Place, cues: Cues) -> Iterator[Evidence]:
    problem = place.event.category == "problem"
    denied = _after_last(cues.negation, cues.false_negation.sub(";", place.before)) is not None
    if problem and not denied and (_governs(cues.hedge, place.before, cues) or cues.hedge_after.match(place.after)):
        yield "modality", "hedged", _STRONG
    conditional = _after_last(cues.condition, place.before)
    if problem and conditional is not None and not cues.turn.search(conditional):
        yield "modality", "hypothetical", _STRONG if _governs(cues.condition, place.before, cues) else _FAIR
    if _governs(cues.possibility, place.before, cues):
        yield "modality", "hypothetical", _FAIR


def _other_experiencer(place: _Place, cues: Cues) -> float:
    since_relative = _after_last(cues.relative, place.before)
    if since_relative is not None and not cues.relative.search(cues.false_relative.sub("", place.sentence)):
        return 0.0 if place.event.section == "family-history" else -_FAIR
    subject = cues.affected.match((since_relative or "").lstrip())
    owner = cues.in_relative.match(place.after)
    if subject and _only_filler(subject.string[subject.end() :], cues) and place.event.category == "problem":
        return _STRONG
    if owner and cues.relative.search(place.after[: owner.end() + _LONGEST_WORD]):
        return _STRONG
    if since_relative is None and cues.patient.search(place.before) and not place.has(cues.relative, place.sentence):
        return -_STRONG
    if place.event.section == "family-history":
        return _STRONG if place.event.category == "problem" and not place.has(cues.patient, place.sentence) else _FAIR
    if since_relative is not None:
        return 0.0 if cues.back_to_patient.search(since_relative) else _FAIR / 2
    return 0.0 if place.has(cues.relative, place.sentence) or place.has(cues.relative, place.lead) else -_STRONG


def _side(place: _Place, cues: Cues) -> Iterator[Evidence]:
    sides = {
        "left": (cues.left, cues.maybe_left),
        "right": (cues.right, cues.maybe_right),
        "bilateral": (cues.bilateral, cues.maybe_bilateral),
    }
    if named := [side for side, (cue, _) in sides.items() if cue.search(place.own)]:
        yield "laterality", named[0] if len(named) == 1 else "bilateral", _CERTAIN
        return
    for side, (cue, maybe) in sides.items():
        if not (place.has(cue, place.sentence) or place.has(maybe, place.sentence)):
            # A wrong side is worse than none. One that is named just before, as in a heading, may still hold.
            yield "laterality", side, 0.0 if place.has(cue, place.lead) else -_CERTAIN
        elif place.event.category != "occurrence" and cue.search(_SITE_END.split(place.after, maxsplit=1)[0]):
            yield "laterality", side, _FAIR
