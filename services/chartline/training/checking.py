"""Scores a network on the development notes while it trains, and remembers its best weights."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from statistics import mean
from typing import Any

import torch

from chartline.inference.backend import Floats, Inputs
from chartline.inference.bundle import FORMAT_VERSION, Bundle
from chartline.inference.model import Model
from chartline.stages.pipeline import annotate_notes
from chartline.stages.resources import Resources
from chartline.training.corpora.example import Example
from chartline.training.evaluation.matching import Comparison
from chartline.training.evaluation.sets import tasks_for
from chartline.training.evaluation.systems import on_gold_mentions
from chartline.training.evaluation.tally import Tally, pooled
from chartline.training.export import UNTUNED_DECODING
from chartline.training.network import Network
from chartline.training.pretrained import Trainable
from chartline.vocabulary import Vocabulary

_MEASURES = (
    *("events", "events.exact", "times", "people", "results", "details", "worth", "action"),
    *("negation", "modality", "type", "degree", "experiencer", "laterality"),
    *("doc-time-rel", "containment", "event-coreference", "person-coreference"),
)
# A score on fewer things than this is mostly noise, so it counts only if there is no other.
_ENOUGH = 20


class _TorchBackend:
    def __init__(self, network: Network) -> None:
        self._network = network

    def run(self, graph: str, requests: Sequence[Inputs]) -> list[Floats]:
        module = self._network.get_submodule(graph)
        device = next(module.parameters()).device
        with torch.no_grad():
            tensors = ([torch.tensor(array, device=device) for array in inputs.values()] for inputs in requests)
            # A run that has diverged must score badly, not overflow the float16 in which words are kept.
            return [module(*inputs).nan_to_num().clamp(-1e4, 1e4).cpu().numpy() for inputs in tensors]


def development_scores(model: Trainable, examples: Sequence[Example], vocabulary: Vocabulary) -> dict[str, float]:
    """The F1 of each task: from raw text if events are among the tasks, else on the gold mentions."""
    network, was_training = model.network, model.network.training
    manifest = {"format_version": FORMAT_VERSION, "files": {}, "decoding": UNTUNED_DECODING}
    bundle = Bundle(Path(), manifest | {"labels": network.labels, "encoder": model.encoder})
    live = Model(bundle, _TorchBackend(network.eval()))
    live.splitter, live.transitions = model.splitter, (network.crf.transitions + network.crf.forbidden).detach().numpy()
    resources, tallies = Resources(live, vocabulary), defaultdict(list)
    for example in examples:
        gold, from_text = example.document, not example.layers.isdisjoint({"events", "times", "people"})
        found = annotate_notes([gold.note], resources)[0] if from_text else on_gold_mentions(gold, resources)
        scorable = Example(gold, example.corpus, example.layers | (set() if from_text else {"events", "people"}))
        compared = Comparison(example, found)
        for task in tasks_for([scorable]):
            for finding in task.scorer(compared) if from_text or task.on_gold_mentions else ():
                if isinstance(finding, Tally) and finding.measure in _MEASURES:
                    tallies[finding.measure].append(finding)
    network.train(was_training)
    support = {measure: sum(tally.support for tally in own) for measure, own in tallies.items()}
    least = _ENOUGH if max(support.values(), default=0) >= _ENOUGH else 1
    return {measure: pooled(own) for measure, own in tallies.items() if support[measure] >= least}


def merit(scores: Mapping[str, float]) -> float:
    return mean(scores.values()) if scores else 0.0


class BestWeights:
    def __init__(self) -> None:
        self.merit = -1.0
        self.weights: dict[str, Any] = {}
        self.checks_since = 0

    def offer(self, network: Network, scores: Mapping[str, float]) -> None:
        self.checks_since += 1
        if merit(scores) > self.merit:
            self.merit, self.weights, self.checks_since = merit(scores), deepcopy(network.state_dict()), 0

    def state_dict(self) -> dict[str, Any]:
        return dict(vars(self))

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        vars(self).update(state)
