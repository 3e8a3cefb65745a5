"""What each variant of the coreference head does: `python -m benchmarks.coreference_variants PUBLIC`.

Each is a new head on the shipped bundle's frozen encoder, scored on the development notes' gold mentions.
"""

import random
import sys
from dataclasses import replace
from pathlib import Path

import torch

from chartline.inference.bundle import load_bundle
from chartline.training.checking import development_scores
from chartline.training.corpora.splits import Corpora
from chartline.training.data import gather
from chartline.training.export import restore
from chartline.training.loop import fit
from chartline.training.network import AntecedentRanker
from chartline.training.recipe import Recipe
from chartline.training.reshaping import reshaped
from chartline.vocabulary import load_vocabulary

NOTES, PASSES = 150, 3
PHASE = {"rate": (2e-4, 0), "mix": {"notes": 1, "mtsamples": 1}, "freeze": "encoder"}
PLAIN = [PHASE | {"passes": PASSES}]
VARIANTS = {
    "none": ([], PLAIN),
    "anaphoric_only": ([], [PHASE | {"passes": 1, "rate": (2e-4, 2e-4), "anaphoric_only": True}, *PLAIN]),
    **{name: ([name], PLAIN) for name in ("attention", "same-type", "cluster-summary", "doc-time-rel")},
}


def main(public: Path) -> None:
    torch.set_num_threads(1)
    data = gather(Recipe.model_validate({"tasks": ["coreference"], "phases": PLAIN}), Corpora(Path("corpus"), public))
    data = replace(data, train=random.Random(0).sample(data.train, NOTES))
    shipped = restore(load_bundle())
    for name, (variants, phases) in VARIANTS.items():
        torch.manual_seed(0)
        network = reshaped(shipped.network, {**shipped.network.labels, "coreference": variants})
        network.coreference = AntecedentRanker(network.context, network.outputs.vector_width, variants)
        model = replace(shipped, network=network)
        fit(model, Recipe.model_validate({"phases": phases}), data, load_vocabulary(), lambda step: None)
        scores = development_scores(model, data.development, load_vocabulary())
        print(
            f"{name:16} events {scores['event-coreference']:.3f}  people {scores['person-coreference']:.3f}", flush=True
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
