"""How many labelled events get a concept, and a sample of them to judge: python -m benchmarks.vocabulary --part dev"""

import argparse
import random
from collections import defaultdict
from pathlib import Path

from chartline.stages.ner.gold import as_if_found
from chartline.training.corpora.splits import Corpora
from chartline.vocabulary import load_vocabulary


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=("train", "dev", "test"), default="dev")
    parser.add_argument("--public", type=Path, help="the folder of public corpora, to add the mtsamples notes")
    parser.add_argument("--sample", type=int, default=200)
    arguments = parser.parse_args()
    vocabulary, events, notes = load_vocabulary(), defaultdict(list), defaultdict(int)
    for example in Corpora(Path("corpus"), arguments.public).examples(arguments.part):
        if example.corpus in ("notes", "mtsamples"):
            name = f"{example.corpus}, {example.document.language}"
            notes[name] += 1
            events[name] += [e for e in as_if_found(example.document, vocabulary).events if e.category != "occurrence"]
    matched = [event for own in events.values() for event in own if event.concept]
    for event in random.Random(0).sample(matched, min(arguments.sample, len(matched))):
        print(" ".join(event.text.split()), event.concept, sep="\t")
    for name, own in sorted(events.items()):
        print(f"{name}: {notes[name]} notes, {len(own)} events, {sum(bool(e.concept) for e in own) / len(own):.1%}")
    print(f"all: {len(matched) / sum(map(len, events.values())):.1%}; {len(vocabulary.concepts)} concepts")


if __name__ == "__main__":
    main()
