"""A tiny corpus and tiny encoders, to train on in seconds."""

import string

import numpy as np
import torch
from tokenizers import Tokenizer, models, pre_tokenizers, trainers
from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast
from typer.testing import CliRunner

from chartline.cli.main import app

NOTES = """=== patient=a note=1 date=2024-06-15 lang=en
{CT|T b in:t #c} on {3/4/2021|date 2021-03-04 #t} showed a {mass|P b in:c =m}. {She} has no {fever|P o neg}. \
The {mass|P b =m} grew.
=== patient=b note=1 date=2024-06-15 lang=fr
Pas de {toux|P o neg}. {IRM|T a in:t} {demain|date 2024-06-16 #t}.
"""
WORDS = "ct on showed a mass she has no fever the grew pas de toux irm demain".split()
SPECIAL = ["<s>", "<pad>", "</s>", "<unk>"]


def unigram():
    pieces = [*SPECIAL, "▁", *("▁" + word for word in WORDS), *string.ascii_lowercase, *string.digits, ".", "/"]
    return Tokenizer(models.Unigram([(piece, -1.0) for piece in dict.fromkeys(pieces)], 3))


def learnt(model, splitter, trainer):
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer = splitter
    tokenizer.train_from_iterator([" ".join(WORDS), string.digits + "./"], trainer(special_tokens=SPECIAL))
    return tokenizer


def write_encoder(folder, kind="bert", pieces="unigram"):
    tokenizer = {
        "unigram": unigram,
        "wordpiece": lambda: learnt(
            models.WordPiece(unk_token="<unk>"), pre_tokenizers.BertPreTokenizer(), trainers.WordPieceTrainer
        ),
        "bpe": lambda: learnt(models.BPE(unk_token="<unk>"), pre_tokenizers.ByteLevel(), trainers.BpeTrainer),
    }[pieces]()
    special = {"cls_token": "<s>", "sep_token": "</s>", "unk_token": "<unk>"}
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special).save_pretrained(folder)
    sizes = {"hidden_size": 48, "num_hidden_layers": 1, "num_attention_heads": 2}
    sizes["hidden_dim" if kind == "distilbert" else "intermediate_size"] = 96
    torch.manual_seed(0)
    config = AutoConfig.for_model(kind, vocab_size=tokenizer.get_vocab_size(), **sizes)
    AutoModel.from_config(config).save_pretrained(folder)


def write_corpus(folder, settings="", phase="pieces = 7000", **encoder):
    write_encoder(folder / "encoder", **encoder)
    (folder / "notes").mkdir()
    (folder / "notes/tiny.notes").write_text(NOTES, encoding="utf-8")
    (folder / "splits.toml").write_text("")
    phases = f"[[phases]]\n{phase}\nrate = [2e-3, 0.0]\nmix = {{ notes = 1 }}\n"
    (folder / "recipe.toml").write_text(f'encoder = "{folder / "encoder"}"\npieces_per_step = 40\n{settings}\n{phases}')


def train(folder, output, *arguments):
    options = ["--corpus", folder, "--threads", 1, *arguments]
    result = CliRunner().invoke(app, ["train", str(output), *map(str, options)], catch_exceptions=False)
    assert result.exit_code == 0
    return result.stderr


class Compared:
    """A back end that checks each answer of ONNX Runtime against a torch network."""

    def __init__(self, backend, network):
        self.backend, self.network, self.graphs = backend, network, set()

    def run(self, graph, requests):
        answers = self.backend.run(graph, requests)
        for inputs, answer in zip(requests, answers, strict=True):
            with torch.no_grad():
                expected = self.network.get_submodule(graph)(*map(torch.tensor, inputs.values())).numpy()
            tolerance = 0.03 if graph == "encoder" else 0.005
            assert np.linalg.norm(answer - expected) < tolerance * np.linalg.norm(expected)
            self.graphs.add(graph)
        return answers
