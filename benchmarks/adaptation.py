"""What adapting the shipped bundle to another domain gains: `python -m benchmarks.adaptation PUBLIC`.

The `adapt` recipe runs on some of E3C's English training documents, and is scored on its English test documents.
"""

import sys
from pathlib import Path

import torch

from chartline.inference.bundle import load_bundle
from chartline.training.checking import development_scores
from chartline.training.corpora.e3c import read_e3c
from chartline.training.corpora.splits import Corpora
from chartline.training.data import gather
from chartline.training.export import restore
from chartline.training.recipe import read_recipe
from chartline.training.run import Run
from chartline.vocabulary import load_vocabulary

MEASURES = ("events", "events.exact", "times", "negation", "containment")


def main(public: Path) -> None:
    torch.set_num_threads(1)
    train, test = ([e for e in part if e.document.language == "en"] for part in read_e3c(public / "e3c"))
    recipe, shipped = read_recipe(Path("adapt")), load_bundle()
    for count in (0, 10, 30):
        if count:
            model = Run(gather(recipe, Corpora(Path("corpus")), train[:count]), lambda _: None, shipped).trained(recipe)
        else:
            model = restore(shipped)
        scores = development_scores(model, test, load_vocabulary())
        print(f"{count:2} documents: " + ", ".join(f"{name} {scores[name]:.3f}" for name in MEASURES), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
