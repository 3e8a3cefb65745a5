"""Gives the costliest words of each language a piece of their own, so that the encoder reads fewer pieces."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

import torch

from chartline.stages.segmentation.detection import identify_language
from chartline.training.pretrained import WORD_START, Trainable, unigram_tokenizer

_WORD = re.compile(r"(?<!\S)[^\W\d_]{3,24}(?![^\W\d_])")
# Better than any two pieces that could spell the word.
_SCORE = -11.0
# A rarer word would not be seen often enough to learn its piece.
_LEAST_COUNT = 4


def with_whole_words(model: Trainable, texts: Iterable[str], count: int) -> Trainable:
    """Adds `count` words for each language. A new piece starts as the mean of those that it replaces."""
    unigram = json.loads(model.tokenizer.to_str())["model"]
    if not count or unigram["type"] != "Unigram":
        return model
    counts: dict[str | None, Counter[str]] = defaultdict(Counter)
    for text in texts:
        counts[identify_language(text, None)].update(_WORD.findall(text.lower()))
    splitter, known = model.splitter, {piece for piece, _ in unigram["vocab"]}
    chosen: dict[str, tuple[int, ...]] = {}
    for seen in counts.values():
        words = (word for word, times in seen.items() if times >= _LEAST_COUNT and WORD_START + word not in known)
        pieces = {word: splitter.split(word).pieces[0] for word in words}
        costliest = sorted(pieces, key=lambda word: (-seen[word] * (len(pieces[word]) - 1), word))
        chosen |= {word: pieces[word] for word in costliest[:count]}
    embeddings = model.network.encoder.transformer.get_input_embeddings()
    old = embeddings.weight.detach()
    rows = [_blend(old[list(ids)]) for ids in chosen.values()]
    embeddings.weight = torch.nn.Parameter(torch.vstack([old, *rows]))
    scored = [*map(tuple, unigram["vocab"]), *((WORD_START + word, _SCORE) for word in chosen)]
    config = {**model.encoder["config"], "vocab_size": len(scored)}
    tokenizer = unigram_tokenizer(scored, model.encoder["unknown_id"])
    return replace(model, tokenizer=tokenizer, encoder={**model.encoder, "config": config})


def _blend(vectors: torch.Tensor) -> torch.Tensor:
    mean = vectors.mean(dim=0)
    blended: torch.Tensor = mean * vectors.norm(dim=1).mean() / mean.norm()
    return blended
