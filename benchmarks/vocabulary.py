"""How many labelled events get a concept, and a sample of them to judge: python -m benchmarks.vocabulary --part dev"""

import argparse
import random
from collections import defaultdict
from pathlib import Path

from chartline.records.mentions import Event
from chartline.stages.ner.gold import as_if_found
from chartline.training.corpora.own import PUBLIC_CORPORA
from chartline.training.corpora.splits import Corpora
from chartline.vocabulary import Vocabulary, load_vocabulary
from chartline.vocabulary.coding import Code


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=("train", "dev", "test"), default="dev")
    parser.add_argument("--public", type=Path, help="the folder of public corpora, to add notes that people wrote")
    parser.add_argument("--sample", type=int, default=200)
    arguments = parser.parse_args()
    vocabulary, events, notes = load_vocabulary(), defaultdict(list), defaultdict(int)
    for example in Corpora(Path("corpus"), arguments.public).examples(arguments.part):
        if example.corpus == "notes" or example.corpus in PUBLIC_CORPORA:
            found = [e for e in as_if_found(example.document, vocabulary).events if e.category != "occurrence"]
            for name in (example.corpus, *(["by people"] if example.corpus != "notes" else [])):
                events[name, example.document.language] += found
                notes[name, example.document.language] += 1
    matched = [event for (name, _), own in events.items() if name == "by people" for event in own if event.concept]
    for event in random.Random(0).sample(matched, min(arguments.sample, len(matched))):
        codes = (code["code"] for code in _codes(event, vocabulary))
        print(" ".join(event.text.split()), event.concept, *codes, sep="\t")
    for (name, language), own in sorted(events.items()):
        counted = [e for e in own if e.category != "treatment" or _may_be_a_drug(e, vocabulary)]
        facts = [event for event in counted if event.worth in ("key", "detail")]
        shares = f"all {_share(own)}; problems, tests and drugs {_share(counted)}; facts among them {_share(facts)}"
        print(f"{name}, {language}: {notes[name, language]} notes; {shares}")
        matches = [{code["match"] for code in _codes(event, vocabulary)} for event in counted]
        coded, exact = sum(map(bool, matches)), sum("exact" in each for each in matches)
        print(f"  of those {len(counted)} problems, tests and drugs, {coded} have a code and {exact} an exact one")
    print(f"{len(vocabulary.concepts)} concepts")


def _codes(event: Event, vocabulary: Vocabulary) -> tuple[Code, ...]:
    return vocabulary.codes(event.concept, event.laterality, event.unit, event.text)


def _may_be_a_drug(event: Event, vocabulary: Vocabulary) -> bool:
    """Labels do not tell drugs from other treatments, so one without a concept counts as a missed drug."""
    return event.concept is None or "medication" in vocabulary.ancestors(event.concept)


def _share(events: list[Event]) -> str:
    return f"{sum(bool(event.concept) for event in events) / len(events):.1%} of {len(events)}" if events else "none"


if __name__ == "__main__":
    main()
