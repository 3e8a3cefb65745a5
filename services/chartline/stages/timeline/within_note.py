"""Lets the mentions of one note inform one another, before they meet those of other notes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from chartline.records.document import Document
from chartline.stages.timeline.claim import FINDING, Claim
from chartline.stages.timeline.concept_matching import ConceptMatcher
from chartline.stages.timeline.words import has_cue, is_list


def reconciled(by_event: Mapping[str, Claim], document: Document, matcher: ConceptMatcher) -> list[Claim]:
    """`by_event` is in reading order, and so is the result."""
    claims = dict(by_event)
    for chain in document.chains:
        claims |= _chained({name: claims[name] for name in chain if name in claims}, matcher)
    listed = _denied_lists(list(claims.values()), document.note.text)
    return _with_tumour_sides(_outvoted(listed), matcher)


def _chained(chain: Mapping[str, Claim], matcher: ConceptMatcher) -> dict[str, Claim]:
    """ "The procedure" takes the key, side and date of the operation that it refers to."""
    if len(chain) < 2:
        return {}
    lead = max(chain.values(), key=lambda claim: (matcher.detail(claim.signature), len(claim.text)))
    members = {name: claim for name, claim in chain.items() if claim is lead or _refers_to(claim, lead, matcher)}
    signature = lead.signature
    for claim in members.values():
        own = claim.signature._replace(concept=signature.concept)
        if not matcher.fit(signature, own):
            return {}
        signature = matcher.combined(signature, own)
    stated = [claim for claim in members.values() if claim.basis == "stated" and not claim.planned]
    dated = stated[0] if lead.category != "problem" and len({claim.date for claim in stated}) == 1 else None
    for name, claim in members.items():
        members[name] = claim = claim._replace(
            key=lead.key,
            signature=signature,
            referring=(claim.key, claim.signature.concept) != (lead.key, signature.concept),
        )
        if claim.referring and claim.role == FINDING and matcher.traits(signature.concept).cancer:
            # A scan that showed "a malignancy" did not diagnose the carcinoma that it proved to be.
            members[name] = claim = claim._replace(date=None, basis=None, role=None, relative=False, slack=0)
        done = claim.tense == "before" or (claim.tense == "overlap" and matcher.traits(signature.concept).rare)
        if dated and done and claim.basis in (None, "note"):
            members[name] = claim._replace(
                date=dated.date, basis="stated", role=dated.role, relative=dated.relative, slack=dated.slack
            )
    return members


def _refers_to(claim: Claim, lead: Claim, matcher: ConceptMatcher) -> bool:
    """Chains are the model's weakest output, so one is followed only where the words allow it."""
    if (claim.polarity, claim.experiencer) != (lead.polarity, lead.experiencer):
        return False
    own, leading = claim.signature.concept, lead.signature.concept
    if claim.key == lead.key:
        return matcher.fit(claim.signature, lead.signature)
    if own is None:
        return claim.category == lead.category and len(claim.text.split()) <= 2
    # A drug is not its class.
    a_drug = lead.category == "treatment" and not matcher.traits(leading).rare
    return leading is not None and own in matcher.vocabulary.ancestors(leading) and not a_drug


def _denied_lists(claims: list[Claim], text: str) -> list[Claim]:
    """In "no fever, chills or cough", one item that was read as present is denied like its neighbours."""
    for index in range(1, len(claims)):
        before, claim = claims[index - 1], claims[index]
        if not (claim.category == before.category == "problem" and (before.polarity, claim.polarity) == ("neg", "pos")):
            continue
        between = text[before.end : claim.begin]
        after = claims[index + 1] if index + 1 < len(claims) else None
        enclosed = after is not None and after.polarity == "neg" and _plain_list(text[claim.end : after.begin], after)
        if is_list(between) and (enclosed or has_cue("denying_list", between)):
            claims[index] = claim._replace(polarity="neg")
    return claims


def _plain_list(between: str, item: Claim) -> bool:
    # "Afebrile, jaundiced, non-tender": an item that denies itself says nothing of its neighbour.
    return is_list(between) and not has_cue("denies_itself", item.text)


def _outvoted(claims: list[Claim]) -> list[Claim]:
    """A lone mention of a problem is denied, if the note more surely denies the very same thing for the same time."""
    alike: dict[tuple[object, ...], list[int]] = defaultdict(list)
    for index, claim in enumerate(claims):
        if claim.category == "problem" and claim.modality in ("actual", "hedged"):
            alike[claim.key, claim.signature, claim.experiencer, claim.tense, claim.date].append(index)
    for indexes in alike.values():
        affirmed = [index for index in indexes if claims[index].polarity == "pos"]
        denials = [claims[index] for index in indexes if claims[index].polarity == "neg"]
        if len(affirmed) == 1 and _outvote(denials, claims[affirmed[0]]):
            claims[affirmed[0]] = claims[affirmed[0]]._replace(polarity="neg")
    return claims


def _outvote(denials: Sequence[Claim], stray: Claim) -> bool:
    # "A firm mass" is not cancelled by "no masses" said of the neck and of the abdomen.
    same_words = [denial for denial in denials if len(denial.text.split()) >= len(stray.text.split())]
    return len(same_words) > 1 or any(denial.confidence > stray.confidence + 0.2 for denial in same_words)


def _with_tumour_sides(claims: list[Claim], matcher: ConceptMatcher) -> list[Claim]:
    """A receptor result is about the tumour that was last named, rather than its nodes."""
    side = None
    for index, claim in enumerate(claims):
        concept = claim.signature.concept
        if claim.signature.side and (matcher.traits(concept).cancer or matcher.traits(concept).rare):
            of_nodes = side is not None and (
                matcher.is_a(concept or "", "metastasis") or "node" in claim.signature.sites
            )
            side = claim.signature.side if claim.experiencer == "patient" and not (claim.planned or of_nodes) else side
        elif side and claim.signature.side is None and matcher.traits(concept).biomarker:
            claims[index] = claim._replace(signature=claim.signature._replace(side=side))
    return claims
