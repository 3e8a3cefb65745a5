"""Trains the frames network on whole reports, excerpts and generated text, a third of each."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from random import Random
from typing import Any

import torch
from tokenizers import Tokenizer

from chartline.inference.words import WordSplitter
from chartline.stages.frames.decoding import place
from chartline.stages.frames.features import LEXICON_FEATURES, Columns, FeatureReader
from chartline.stages.frames.schema import Schema
from chartline.training.frames.corpus import Report
from chartline.training.frames.generation import Generator, Rules
from chartline.training.frames.losses import WEIGHTS, Losses, Sample
from chartline.training.frames.network import FramesNetwork
from chartline.training.frames.recipe import FramesRecipe
from chartline.training.frames.variation import excerpt, restyled, swapped, terms_of
from chartline.training.pretrained import from_pretrained
from chartline.training.recipe import Recipe

Progress = Callable[[int, Mapping[str, float]], None]

# So that the network also finds terms that the lexicon lacks.
_LEXICON_DROPOUT = 0.08
_GENERATED_FOR_PIECES = 500
_WARM_UP_STEPS, _DECAY_SHARE = 40, 0.4


@dataclass(frozen=True)
class Trainee:
    schema: Schema
    network: FramesNetwork
    tokenizer: Tokenizer
    # The encoder's origin, window and special ids.
    encoder: Mapping[str, Any]
    reader: FeatureReader


def untrained(
    recipe: FramesRecipe, schema: Schema, reports: Sequence[Report], grammars: Mapping[str, Rules]
) -> Trainee:
    """Downloads the encoder unless it is a local folder."""
    generator = Generator(schema, grammars, Random(recipe.seed))
    generated = [generator.report() for _ in range(_GENERATED_FOR_PIECES if generator.languages else 0)]
    terms = [term for labels in terms_of(schema).values() for spelt in labels.values() for term in spelt]
    cut = Recipe.model_validate(recipe.model_dump(include={"encoder", "layers", "most_pieces", "window"}))
    torch.manual_seed(recipe.seed)
    start = from_pretrained(cut, [*(report.text for report in [*reports, *generated]), *terms])
    encoder = {key: value for key, value in start.encoder.items() if key != "config"}
    reader = FeatureReader(schema, WordSplitter(start.tokenizer, encoder["unknown_id"]), encoder)
    shape = recipe.width, recipe.recurrent_layers, recipe.dropout
    network = FramesNetwork(start.network.encoder.transformer, Columns(schema), reader.feature_sizes, *shape)
    return Trainee(schema, network, start.tokenizer, encoder, reader)


class _Batches:
    def __init__(self, model: Trainee, recipe: FramesRecipe, reports: Sequence[Report], grammars: Mapping[str, Rules]):
        self._model, self._row_words, self._reports = model, recipe.row_words, reports
        self._random, self._columns, self._terms = Random(recipe.seed), Columns(model.schema), terms_of(model.schema)
        self._generator = Generator(model.schema, grammars, self._random)
        self._whole = self._shuffled()

    def rows(self) -> list[list[Sample]]:
        whole = self._row(lambda: self._swapped(next(self._whole)), self._row_words)
        length = sum(len(sample.reading.words) for sample in whole)
        rows = [whole, self._row(self._excerpt, length)]
        return [*rows, self._row(self._generator.report, length)] if self._generator.languages else rows

    def _shuffled(self) -> Iterator[Report]:
        while True:
            yield from self._random.sample(self._reports, len(self._reports))

    def _excerpt(self) -> Report:
        report = self._random.choices(self._reports, [len(report.text) for report in self._reports])[0]
        return self._swapped(excerpt(report, self._random))

    def _swapped(self, report: Report) -> Report:
        return swapped(report, self._model.schema, self._terms.get(report.header["lang"], {}), self._random)

    def _row(self, draw: Callable[[], Report], words: int) -> list[Sample]:
        row: list[Sample] = []
        while sum(len(sample.reading.words) for sample in row) < 0.8 * words:
            report = restyled(draw(), self._random)
            reading = self._model.reader.read(report.segmented())
            placed = place(report.mentions, reading, self._columns)
            for first, stop in zip(placed.firsts, placed.stops, strict=True):
                if self._random.random() < _LEXICON_DROPOUT:
                    reading.features[first:stop, LEXICON_FEATURES] = 0
            row.append(Sample(reading, placed, report.frames))
        return row


def fit(
    model: Trainee, recipe: FramesRecipe, reports: Sequence[Report], grammars: Mapping[str, Rules], progress: Progress
) -> None:
    """Train the network in place. The embeddings of the word pieces stay as they were pretrained."""
    network = model.network.train()
    torch.manual_seed(recipe.seed)
    network.transformer.requires_grad_(recipe.encoder_rate > 0).train(recipe.encoder_rate > 0)
    network.transformer.get_input_embeddings().requires_grad_(False)
    slow = [p for p in network.transformer.parameters() if p.requires_grad]
    others = [p for p in network.parameters() if p.requires_grad and not any(p is other for other in slow)]
    groups = [{"params": slow, "lr": recipe.encoder_rate}, {"params": others, "lr": recipe.rate}]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / _WARM_UP_STEPS, 1.0, (1 - step / recipe.steps) / _DECAY_SHARE)
    )
    batches, losses_of = _Batches(model, recipe, reports, grammars), Losses(network, model.schema, recipe)
    pretrained = network.transformer
    if not slow and torch.cpu._is_avx512_bf16_supported():
        network.transformer = deepcopy(pretrained).bfloat16()
    for step in range(1, recipe.steps + 1):
        losses = losses_of(batches.rows())
        torch.autograd.backward(torch.stack([WEIGHTS[task] * loss for task, loss in losses.items()]).sum())
        torch.nn.utils.clip_grad_norm_([*slow, *others], 30.0)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        progress(step, {task: loss.item() for task, loss in losses.items()})
    network.transformer = pretrained
    network.eval()
