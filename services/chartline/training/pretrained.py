"""Starts a network from a pretrained encoder, cut down to the layers and word pieces that English and French need."""

import json
import pickle
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoConfig, AutoModel, AutoTokenizer

from chartline.inference.words import WordSplitter
from chartline.records.errors import InputError
from chartline.training.network import DEFAULT_LABELS, Network
from chartline.training.recipe import Recipe

WORD_START = "▁"
_USEFUL_PIECE = re.compile(r"▁?(?:[a-zàâäçéèêëîïôöùûüœ]+|[A-Z]{1,5}|[0-9]{1,4}|[!-ſ\u0391-\u03c9\u2010-\u2265])?")


@dataclass(frozen=True)
class Trainable:
    network: Network
    tokenizer: Tokenizer
    # The manifest's `encoder` entry: its origin, configuration, window and special ids.
    encoder: Mapping[str, Any]

    @property
    def splitter(self) -> WordSplitter:
        return WordSplitter(self.tokenizer, self.encoder["unknown_id"])


def from_pretrained(recipe: Recipe, texts: Iterable[str]) -> Trainable:
    """Downloads the encoder unless it is a local folder. `texts` decide which pieces are kept."""
    try:
        full: Any = AutoTokenizer.from_pretrained(recipe.encoder)
        depth = {"num_hidden_layers": recipe.layers} if recipe.layers else {}
        pretrained = AutoModel.from_pretrained(recipe.encoder, **depth)
    except (OSError, ValueError) as error:
        raise InputError(f"the encoder {recipe.encoder} cannot be loaded: {str(error).splitlines()[0]}") from None
    specials = {"start_id": full.cls_token_id, "end_id": full.sep_token_id, "unknown_id": full.unk_token_id}
    if None in specials.values() or pretrained.config.is_encoder_decoder or not hasattr(full, "backend_tokenizer"):
        raise InputError(f"{recipe.encoder} is not an encoder of BERT's kind, with a fast tokenizer")
    if recipe.window > getattr(pretrained.config, "max_position_embeddings", recipe.window):
        raise InputError(f"the encoder {recipe.encoder} reads fewer pieces at once than the recipe's window")
    tokenizer, embeddings = full.backend_tokenizer, pretrained.get_input_embeddings()
    tokenizer.no_truncation()
    tokenizer.no_padding()
    # Only a SentencePiece vocabulary can lose pieces and still split every word.
    if (model := json.loads(tokenizer.to_str())["model"])["type"] == "Unigram":
        scored = [(piece, score) for piece, score in model["vocab"]]
        kept = _useful_pieces(scored, specials, texts, recipe.most_pieces)
        specials = {name: kept.index(piece) for name, piece in specials.items()}
        tokenizer = unigram_tokenizer([scored[piece] for piece in kept], specials["unknown_id"])
        embeddings.weight = torch.nn.Parameter(embeddings.weight[kept])
    config = pretrained.config.to_dict() | {"vocab_size": len(embeddings.weight), "attention_probs_dropout_prob": 0.0}
    config = {key: value for key, value in config.items() if not key.startswith("_")}
    encoder = {"origin": recipe.encoder, "config": config, "window": recipe.window, **specials}
    network = untrained_network(encoder, DEFAULT_LABELS)
    network.encoder.transformer.load_state_dict(pretrained.state_dict(), strict=False)
    return Trainable(network, tokenizer, encoder)


def from_checkpoint(path: Path) -> Trainable:
    try:
        state = torch.load(path, weights_only=True, map_location="cpu")
        network = untrained_network(state["encoder"], state["labels"])
        network.load_state_dict(state["network"])
    except (OSError, RuntimeError, KeyError, EOFError, pickle.UnpicklingError):
        raise InputError(f"{path} is not a checkpoint of `chartline train`, or is damaged") from None
    return Trainable(network.eval(), Tokenizer.from_str(state["tokenizer"]), state["encoder"])


def untrained_network(encoder: Mapping[str, Any], labels: Mapping[str, Any]) -> Network:
    config = AutoConfig.for_model(**encoder["config"])
    # Plain attention exports to ONNX, and on a CPU it trains faster than the fused kind.
    transformer = AutoModel.from_config(config, attn_implementation="eager")  # type: ignore[no-untyped-call]
    transformer.pooler = None
    # Most rows are untouched by a step, and updating them all would cost as much as the step.
    transformer.get_input_embeddings().sparse = True
    return Network(transformer, labels)


def unigram_tokenizer(scored: list[tuple[str, float]], unknown_id: int) -> Tokenizer:
    tokenizer = Tokenizer(models.Unigram(scored, unknown_id))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(WORD_START, prepend_scheme="never")
    return tokenizer


def _useful_pieces(
    scored: list[tuple[str, float]], specials: Mapping[str, int], texts: Iterable[str], most: int
) -> list[int]:
    """The pieces that the texts use, all single characters, then the commonest of those spelt like the texts' words."""
    splitter = WordSplitter(unigram_tokenizer(scored, specials["unknown_id"]), specials["unknown_id"])
    words = {word for text in texts for word in text.split()}
    used = {piece for pieces in splitter.split(" ".join(words)).pieces for piece in pieces}
    trigrams = {trigram for word in words for trigram in _trigrams(WORD_START + word)}
    useful = [index for index, (piece, _) in enumerate(scored) if _USEFUL_PIECE.fullmatch(piece)]
    needed = {*specials.values(), *used, *(index for index in useful if len(scored[index][0].lstrip(WORD_START)) <= 1)}
    others = sorted(
        (index for index in useful if index not in needed),
        key=lambda index: (not trigrams.issuperset(_trigrams(scored[index][0])), -scored[index][1]),
    )
    return sorted(needed.union(others[: max(0, most - len(needed))]))


def _trigrams(word: str) -> list[str]:
    return [word[at : at + 3].lower() for at in range(len(word) - 2)]
