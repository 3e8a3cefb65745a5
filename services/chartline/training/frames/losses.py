"""The five losses of the frames model."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, chain, islice

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from chartline.inference.outputs import FORBIDDEN
from chartline.inference.windows import BUCKET
from chartline.stages.frames.decoding import Clique, agreeing_classes
from chartline.stages.frames.features import TAGS, Columns, Features, span_tags, unfinished
from chartline.stages.frames.positions import Placed
from chartline.stages.frames.schema import Schema
from chartline.training.frames.network import FramesNetwork
from chartline.training.frames.recipe import FramesRecipe
from chartline.training.frames.relations import binary_loss, directed_scores, scope_targets, supervised_directions

WEIGHTS = {"mentions": 2.0, "normalisation": 1.0, "relations": 1.0, "scopes": 1.0, "classes": 0.5}
# A scope's words are far from independent, so this many of them weigh as much as one link.
_WORDS_FOR_A_LINK = 8


@dataclass(frozen=True, slots=True)
class Sample:
    reading: Features
    placed: Placed
    frames: Sequence[Clique]


def word_scores(network: FramesNetwork, rows: Sequence[Sequence[Sample]]) -> Tensor:
    """The scores of all words. The samples of a row go through the BiLSTM end to end, which spares padding."""
    readings = [sample.reading for sample in chain(*rows)]
    length = max(len(window.rows) for reading in readings for window in reading.windows)
    inputs = [{name: torch.from_numpy(array) for name, array in r.inputs(length).items()} for r in readings]
    offsets = accumulate((length * len(reading.windows) for reading in readings), initial=0)
    most = max(own["word_pieces"].shape[1] for own in inputs)
    for own, offset in zip(inputs, offsets, strict=False):
        pieces = own["word_pieces"].where(own["word_pieces"] < 0, own["word_pieces"] + offset)
        own["word_pieces"] = torch.nn.functional.pad(pieces, (0, most - pieces.shape[1]), value=-1)
    windows, word_pieces, word_features = (torch.cat([own[name] for own in inputs]) for name in inputs[0])
    words = network.embed(_encoded(network, windows), word_pieces, word_features)
    lengths = [sum(len(sample.reading.words) for sample in row) for row in rows]
    states = network.contextualise(pad_sequence(list(torch.split(words, lengths)), batch_first=True))
    return network.project(torch.cat([row[:length] for row, length in zip(states, lengths, strict=True)]))


def _encoded(network: FramesNetwork, windows: Tensor) -> Tensor:
    """Short windows are encoded apart, without most of their padding."""
    states = torch.zeros(*windows.shape, network.narrow.in_features)
    lengths = ((windows >= 0).sum(dim=1) / BUCKET).ceil().long() * BUCKET
    for length in sorted(set(lengths.tolist())):
        states[lengths == length, :length] = network.encode(windows[lengths == length, :length]).float()
    return states


class Losses:
    def __init__(self, network: FramesNetwork, schema: Schema, recipe: FramesRecipe) -> None:
        self._network, self._schema, self._recipe, self._columns = network, schema, recipe, Columns(schema)
        self._agreeing = cache(lambda labels: agreeing_classes(labels, schema))

    def __call__(self, rows: Sequence[Sequence[Sample]]) -> dict[str, Tensor]:
        """Each loss, for a hundred words."""
        samples, scores = list(chain(*rows)), word_scores(self._network, rows)
        losses = defaultdict(list, mentions=[self._mentions(scores, samples)])
        for sample, outputs in zip(samples, torch.split(scores, [len(s.reading.words) for s in samples]), strict=True):
            if len(sample.placed.firsts):
                for task, loss in chain(self._labels(outputs, sample), self._relations(outputs, sample)):
                    losses[task].append(loss)
        return {task: 100 * torch.stack(parts).sum() / len(scores) for task, parts in losses.items()}

    def _mentions(self, scores: Tensor, samples: Sequence[Sample]) -> Tensor:
        tags, starts, offset = np.zeros((len(scores), len(self._columns.types)), dtype=np.int64), set(), 0
        for sample in samples:
            starts.update((sample.reading.sentence_starts + offset).tolist())
            placed = sample.placed
            for first, stop, kind in zip(placed.firsts + offset, placed.stops + offset, placed.types, strict=True):
                tags[first:stop, kind] = span_tags(stop - first)
                starts.difference_update(range(first + 1, stop))
            offset += len(sample.reading.words)
        ordered = np.array(sorted(starts))
        closing = torch.from_numpy(unfinished(len(scores), ordered))
        emissions = scores[:, self._columns.tags].reshape(len(scores), -1, TAGS) + closing
        allowed = torch.from_numpy(tags[..., None] == np.arange(TAGS))
        return self._network.crf.loss(emissions, allowed, np.diff(ordered, append=len(scores)).tolist()).sum()

    def _labels(self, outputs: Tensor, sample: Sample) -> Iterator[tuple[str, Tensor]]:
        columns, placed = self._columns, sample.placed
        both = outputs[:, columns.label_scores.start : columns.part_scores.stop]
        longest = int((placed.stops - placed.firsts).max())
        words = np.minimum(placed.firsts[:, None] + np.arange(longest), placed.stops[:, None] - 1)
        labels, parts = both[torch.from_numpy(words)].amax(dim=1).tensor_split([len(columns.labels)], dim=1)
        yield "normalisation", self._choice(labels, columns.type_of_label == placed.types[:, None], placed.labels)
        if sample.frames:
            legal, classes, size = [], [], max(len(frame.members) for frame in sample.frames)
            for frame in sample.frames:
                names = tuple(columns.labels[placed.labels[member]] for member in frame.members)
                setting = {key: frame.stated[key] for key in self._schema.frames[frame.type].implied}
                legal.append(self._agreeing(names))
                classes.append(self._schema.combinations.index((frame.type, setting)))
            members = torch.tensor([list(islice(frame.members * size, size)) for frame in sample.frames])
            scores = parts[members].amax(dim=1) @ torch.from_numpy(columns.class_parts)
            yield "classes", self._choice(scores, np.array(legal), np.array(classes))

    def _choice(self, scores: Tensor, legal: np.ndarray, right: np.ndarray) -> Tensor:
        if self._recipe.constraints:
            scores = scores.masked_fill(torch.from_numpy(~legal), FORBIDDEN)
        return torch.nn.functional.cross_entropy(scores, torch.from_numpy(right), reduction="sum")

    def _relations(self, outputs: Tensor, sample: Sample) -> Iterator[tuple[str, Tensor]]:
        placed, recipe = sample.placed, self._recipe
        membership = np.zeros((len(placed.firsts), len(sample.frames)), dtype=np.bool_)
        for index, frame in enumerate(sample.frames):
            membership[list(frame.members), index] = True
        unlinked = ~(membership @ membership.T) & ~np.eye(len(membership), dtype=np.bool_)
        if recipe.constraints:
            unlinked &= self._columns.compatible[placed.labels[:, None], placed.labels]
        scores, odds = directed_scores(outputs, placed, self._columns)
        if recipe.scopes:
            scores = torch.minimum(scores, odds @ torch.from_numpy(placed.means).T)
        positive = supervised_directions(membership, unlinked, scores)
        yield "relations", binary_loss(scores, positive, unlinked).sum()
        if recipe.scopes and recipe.word_supervision:
            yield "scopes", binary_loss(odds, *scope_targets(placed, positive, unlinked)).sum() / _WORDS_FOR_A_LINK
