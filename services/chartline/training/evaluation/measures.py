"""The measures of one note. Each scorer yields its counts, and the misses behind them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from chartline.records.document import Document
from chartline.records.mentions import EVENT_ATTRIBUTES, RELATION_TYPES, Event
from chartline.stages.ner.attributes import ASSERTION_ATTRIBUTES
from chartline.training.evaluation.closure import Pair, unsupported
from chartline.training.evaluation.coreference import coreference_tallies
from chartline.training.evaluation.matching import Comparison, M, Miss, matched, overlap, same_span
from chartline.training.evaluation.tally import Tally, calibration_tally, f1, f1_tally, share_tally

Findings = Iterator[Tally | Miss]
Scorer = Callable[[Comparison], Findings]

_FROM_TEXT = ("stated", "end")


def span_findings(measure: str, gold: Sequence[M], predicted: Sequence[M], pairs: Sequence[tuple[M, M]]) -> Findings:
    yield f1_tally(measure, len(pairs), len(gold), len(predicted))
    found, right = {g.id for g, _ in pairs}, {p.id for _, p in pairs}
    for kind, mentions, paired in (("missed", gold, found), ("spurious", predicted, right)):
        for mention in mentions:
            if mention.id not in paired:
                label = getattr(mention, "category", getattr(mention, "time_class", ""))
                yield Miss(f"{measure}: {kind}", label, [mention])


def events(note: Comparison) -> Findings:
    gold, predicted = note.gold.events, note.predicted.events
    yield from span_findings("events", gold, predicted, note.events)
    yield f1_tally("events.exact", len(matched(gold, predicted, same_span)), len(gold), len(predicted))


def categories(note: Comparison) -> Findings:
    gold, predicted = note.gold.events, note.predicted.events
    alike = matched(gold, predicted, lambda g, p: g.category == p.category)
    yield f1_tally("events.category", len(alike), len(gold), len(predicted))
    for g, p in note.events:
        if g.category != p.category:
            yield Miss("events: wrong category", f"{g.category}, not {p.category}", [g])


def heads(note: Comparison) -> Findings:
    gold, predicted = note.gold.events, note.predicted.events
    holding = matched(gold, predicted, lambda g, p: p.begin <= g.head.begin and g.head.end <= p.end)
    yield f1_tally("events.head-inside", len(holding), len(gold), len(predicted))
    same = matched(gold, predicted, lambda g, p: g.head == p.head)
    yield f1_tally("events.head-exact", len(same), len(gold), len(predicted))


def times(note: Comparison) -> Findings:
    gold, predicted = note.gold.times, note.predicted.times
    yield from span_findings("times", gold, predicted, note.times)
    yield f1_tally("times.exact", len(matched(gold, predicted, same_span)), len(gold), len(predicted))
    yield share_tally("times.class", [g.time_class == p.time_class for g, p in note.times])


def time_values(note: Comparison) -> Findings:
    valued = [(g, p) for g, p in note.times if g.value is not None]
    yield share_tally("times.value", [g.value == p.value for g, p in valued])
    for g, p in valued:
        if g.value != p.value:
            yield Miss("times: wrong value", f"{g.value}, not {p.value} (note of {note.gold.note.day})", [g])


def people(note: Comparison) -> Findings:
    yield from span_findings("people", note.gold.people, note.predicted.people, note.people)


def _labels(note: Comparison, measure: str, label: Callable[[Event], object], default: object = None) -> Findings:
    """F1 of the labels other than the default. An event that is missed or spurious counts against it."""
    right = sum(label(g) == label(p) != default for g, p in note.events)
    gold, predicted = (sum(label(event) != default for event in side.events) for side in (note.gold, note.predicted))
    yield f1_tally(measure, right, gold, predicted)
    for g, p in note.events:
        if label(g) != label(p):
            yield Miss(f"{measure}: wrong", f"{label(g)}, not {label(p)}", [g])


def attribute(name: str) -> Scorer:
    measure = "negation" if name == "polarity" else name
    return lambda note: _labels(note, measure, lambda event: getattr(event, name), EVENT_ATTRIBUTES[name][0])


def results(note: Comparison) -> Findings:
    return _labels(note, "results", lambda event: " ".join(filter(None, (event.value, event.unit))) or None)


def details(note: Comparison) -> Findings:
    """A detail is right if it has the kind and the event of a labelled one, and overlaps it."""
    gold = note.gold.details
    right = sum(
        any(
            (g.kind, g.event) == (p.kind, note.names.get(p.event)) and g.begin < p.end and p.begin < g.end
            for p in note.predicted.details
        )
        for g in gold
    )
    yield f1_tally("details", right, len(gold), len(note.predicted.details))


def doc_time_rel(note: Comparison) -> Findings:
    return _labels(note, "doc-time-rel", lambda event: event.doc_time_rel)


def _links(document: Document, kind: str, names: Mapping[str, str]) -> set[Pair]:
    pairs = (
        (names.get(r.source, r.source), names.get(r.target, r.target)) for r in document.relations if r.type == kind
    )
    return {(min(pair), max(pair)) if kind == "overlap" else pair for pair in pairs}


def _link_misses(note: Comparison, measure: str, kind: str, missed: set[Pair], spurious: set[Pair]) -> Iterator[Miss]:
    found = set(note.names.values())
    known = found & {mention.id for mention in note.gold.mentions}
    for fault, pairs in (("missed", missed), ("spurious", spurious)):
        for pair in sorted(pairs):
            source, target = (note.mentions[name] for name in pair)
            cause = "" if known.issuperset(pair) else f", with a {fault} mention"
            yield Miss(f"{measure}: {fault}{cause}", f"{source.text} {kind.upper()} {target.text}", [source, target])


def containment(note: Comparison) -> Findings:
    gold, predicted = _links(note.gold, "contains", {}), _links(note.found, "contains", note.names)
    missed, spurious = unsupported(gold, predicted)
    counts = (len(gold) - len(missed), len(gold), len(predicted) - len(spurious), len(predicted))
    yield Tally("containment", f1, counts, len(gold))
    yield from _link_misses(note, "containment", "contains", missed, spurious)


def other_links(note: Comparison) -> Findings:
    counts = []
    for kind in RELATION_TYPES[1:]:
        gold, predicted = _links(note.gold, kind, {}), _links(note.found, kind, note.names)
        counts.append((len(gold & predicted), len(gold), len(predicted)))
        yield from _link_misses(note, "links", kind, gold - predicted, predicted - gold)
    yield f1_tally("links", *(sum(column) for column in zip(*counts, strict=True)))
    yield from (f1_tally(f"links.{kind}", *own) for kind, own in zip(RELATION_TYPES[1:], counts, strict=True))


def _chains(document: Document, names: Mapping[str, str], of_events: bool, singletons: bool = False) -> list[list[str]]:
    """A chain that holds an event is a chain of events, its pronouns included."""
    event_ids = {event.id for event in document.events}
    chains = [chain for chain in document.chains if len(chain) > 1 and event_ids.isdisjoint(chain) != of_events]
    if singletons:
        chains += [(alone,) for alone in sorted(event_ids.difference(*chains))]
    return [[names.get(member, member) for member in chain] for chain in chains]


def _chain_findings(note: Comparison, measure: str, of_events: bool) -> Findings:
    key, response = _chains(note.gold, {}, of_events), _chains(note.found, note.names, of_events)
    tallies = coreference_tallies(key, response)
    yield replace(tallies.pop("conll"), measure=measure)
    yield from (replace(tally, measure=f"{measure}.{name}") for name, tally in tallies.items())
    for fault, chains, others in (("missed", key, response), ("spurious", response, key)):
        together = {member: chain for chain in others for member in chain}
        for chain in chains:
            for at, member in enumerate(chain[1:], 1):
                if set(chain[:at]).isdisjoint(together.get(member, ())):
                    pair = [note.mentions[chain[at - 1]], note.mentions[member]]
                    yield Miss(f"{measure}: {fault} link", f"{pair[0].text} = {pair[1].text}", pair)


def event_coreference(note: Comparison) -> Findings:
    yield from _chain_findings(note, "event-coreference", True)
    key, response = _chains(note.gold, {}, True, True), _chains(note.found, note.names, True, True)
    yield replace(coreference_tallies(key, response)["conll"], measure="event-coreference.with-singletons")


def person_coreference(note: Comparison) -> Findings:
    return _chain_findings(note, "person-coreference", False)


def dates(note: Comparison) -> Findings:
    stated = {event.id: event.date for event in note.gold.events if event.date_basis in _FROM_TEXT}
    chain_of = {member: chain for chain in note.gold.chains for member in chain}
    outcomes = []
    for g, p in note.events:
        if p.date_basis in _FROM_TEXT:
            borrowed = () if g.id in stated else (stated.get(member) for member in chain_of.get(g.id, ()))
            outcomes.append(p.date in (g.date, *borrowed))
            if not outcomes[-1]:
                source = [time for time in note.found.times if time.id == p.date_source]
                yield Miss("dates: wrong", f"{g.text}: {g.date}, not {p.date}", [g, *source])
    yield share_tally("dates.right", outcomes)
    dated = {g.id for g, p in note.events if p.date_basis in _FROM_TEXT}
    yield share_tally("dates.given", [name in dated for name in stated])
    yield from (
        Miss("dates: not given", str(stated[name]), [note.mentions[name]]) for name in stated if name not in dated
    )


def event_outcomes(gold: Iterable[Event], predicted: Iterable[Event]) -> list[tuple[float, bool]]:
    """Each predicted event's confidence, and whether it overlaps a gold event that says the same."""
    decisive, candidates = ("category", *ASSERTION_ATTRIBUTES), list(gold)
    return [
        (p.confidence, any(overlap(g, p) and all(getattr(g, n) == getattr(p, n) for n in decisive) for g in candidates))
        for p in predicted
    ]


def calibration(note: Comparison) -> Findings:
    yield calibration_tally("calibration", event_outcomes(note.gold.events, note.predicted.events))


def clinical_events(note: Comparison) -> Findings:
    """Problems, tests and treatments. An unmatched prediction within `Example.unsure` may be excused."""
    gold = [event for event in note.gold.events if event.category != "occurrence"]
    predicted = [event for event in note.found.events if event.category != "occurrence"]
    alike = matched(gold, predicted, lambda g, p: g.category == p.category)
    excused = {
        p.id
        for p in predicted
        if any(overlap(p, span) for span in note.example.unsure) and not any(overlap(p, g) for g in gold)
    }
    yield from span_findings("events", gold, predicted, pairs := matched(gold, predicted))
    yield f1_tally("events.category", len(alike), len(gold), len(predicted))
    yield f1_tally("events.history-excused", len(pairs), len(gold), len(predicted) - len(excused))
    yield f1_tally("events.category.history-excused", len(alike), len(gold), len(predicted) - len(excused))


def marked_negation(note: Comparison) -> Findings:
    """For sentences with one marked concept: it is negated if the event that best matches it is."""
    partners = {g.id: p for g, p in note.events}
    for concept in note.gold.events:
        partner = partners.get(concept.id)
        negated, said = concept.polarity == "neg", partner is not None and partner.polarity == "neg"
        yield f1_tally("negation", negated and said, negated, said)
        if negated != said:
            missed = "missed" if partner else "missed, with a missed mention"
            fault = "spurious" if said else missed
            yield Miss(f"negation: {fault}", partner.text if partner else "", [concept])
