"""Precision and recall of merging across notes: python -m benchmarks.merging --part dev"""

import argparse
from collections import defaultdict
from pathlib import Path

from chartline.cli.options import load_resources
from chartline.stages.ner.gold import as_if_found
from chartline.stages.pipeline import annotate_notes
from chartline.stages.timeline import ConceptMatcher
from chartline.training.corpora.splits import Corpora
from chartline.training.evaluation import merging


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=("train", "dev", "test"), default="dev")
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    resources = load_resources(arguments.model)
    matcher = ConceptMatcher(resources.vocabulary)
    records = merging.records(Corpora(Path("corpus")).examples(arguments.part))
    scores = defaultdict(merging.PairScore)
    for record in records:
        labelled = [as_if_found(example.document, resources.vocabulary) for example in record]
        annotated = annotate_notes([document.note for document in labelled], resources)
        found = {
            "same words, labelled mentions": merging.groups_by_words(record),
            "Chartline, labelled mentions": merging.merged_groups(record, labelled, matcher),
            "Chartline, raw text": merging.merged_groups(record, annotated, matcher),
        }
        for system, groups in found.items():
            scores[system].add(merging.labelled_groups(record), groups)
    print(f"{len(records)} patients, {sum(map(len, records))} notes, bundle {resources.model.hash}")
    for system, score in scores.items():
        print(f"{system:32} precision {score.precision:.2f}  recall {score.recall:.2f}  of {score.labelled} pairs")


if __name__ == "__main__":
    main()
