"""Trains a tiny model from a local encoder, exports it, and restores it."""

import itertools
import string
from dataclasses import replace

import numpy as np
import pytest
import torch
from tokenizers import Tokenizer, models
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast
from typer.testing import CliRunner

from chartline.cli.main import app
from chartline.cli.options import load_resources
from chartline.inference.bundle import load_bundle
from chartline.inference.outputs import Outputs
from chartline.stages.table import annotate_notes
from chartline.training.corpora.splits import Corpora
from chartline.training.crf import Crf
from chartline.training.export import export_bundle, restore
from chartline.training.losses import task_losses
from chartline.training.pretrained import from_checkpoint
from chartline.training.targets import targets_of
from tests.support import REPOSITORY

NOTES = """=== patient=a note=1 date=2024-06-15 lang=en
{CT|T b in:t #c} on {3/4/2021|date 2021-03-04 #t} showed a {mass|P b in:c =m}. {She} has no {fever|P o neg}. The {mass|P b =m} grew.
=== patient=b note=1 date=2024-06-15 lang=fr
Pas de {toux|P o neg}. {IRM|T a in:t} {demain|date 2024-06-16 #t}.
"""


def write_encoder(folder):
    words = ["▁" + word for word in "ct on showed a mass she has no fever the grew pas de toux irm demain".split()]
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "▁", *words, *string.ascii_lowercase, *string.digits, ".", "/"]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], 3))
    special = {"cls_token": "<s>", "sep_token": "</s>", "unk_token": "<unk>"}
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special).save_pretrained(folder)
    sizes = {"hidden_size": 48, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 96}
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=len(pieces), **sizes)).save_pretrained(folder)


def train(folder, output, *arguments):
    options = ["--recipe", folder / "recipe.toml", "--corpus", folder, "--threads", 1, *arguments]
    result = CliRunner().invoke(app, ["train", str(output), *map(str, options)], catch_exceptions=False)
    assert result.exit_code == 0


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    write_encoder(folder / "encoder")
    (folder / "notes").mkdir()
    (folder / "notes/tiny.notes").write_text(NOTES, encoding="utf-8")
    (folder / "splits.toml").write_text("")
    phase = "[[phases]]\npieces = 7000\nrate = [2e-3, 0.0]\nmix = { notes = 1 }\n"
    (folder / "recipe.toml").write_text(f'encoder = "{folder / "encoder"}"\npieces_per_step = 40\n{phase}')
    train(folder, folder / "bundle", "--checkpoint", folder / "checkpoint")
    return folder


def test_every_task_is_learnt(trained):
    for example in Corpora(trained).examples("train"):
        gold = example.document
        (found,) = annotate_notes([gold.note], replace(load_resources(trained / "bundle"), rules=False))
        assert [(e.text, e.category, e.polarity, e.doc_time_rel, e.date) for e in found.events] == [
            (e.text, e.category, e.polarity, e.doc_time_rel, e.date) for e in gold.events
        ]
        assert (set(gold.relations) <= set(found.relations), found.chains) == (True, gold.chains)


class Compared:
    """A back end that checks each answer of ONNX Runtime against a torch network."""

    def __init__(self, backend, network):
        self.backend, self.network, self.graphs = backend, network, set()

    def run(self, graph, requests):
        answers = self.backend.run(graph, requests)
        for inputs, answer in zip(requests, answers, strict=True):
            with torch.no_grad():
                expected = self.network.get_submodule(graph)(*map(torch.tensor, inputs.values())).numpy()
            assert np.linalg.norm(answer - expected) < (0.03 if graph == "encoder" else 0.003) * np.linalg.norm(
                expected
            )
            self.graphs.add(graph)
        return answers


def test_onnx_agrees_with_torch(trained):
    resources = load_resources(trained / "bundle")
    resources.model.backend = Compared(resources.model.backend, from_checkpoint(trained / "checkpoint").network)
    annotate_notes([example.document.note for example in Corpora(trained).examples("train")], resources)
    assert resources.model.backend.graphs == {"encoder", "dct", "containment", "coreference"}


def test_training_from_a_bundle_needs_nothing_else(trained, tmp_path):
    (tmp_path / "notes").symlink_to(trained / "notes")
    (tmp_path / "splits.toml").write_text("")
    (tmp_path / "recipe.toml").write_text('encoder = "nowhere"')
    train(tmp_path, tmp_path / "again", "--from", trained / "bundle")
    notes = [example.document.note for example in Corpora(trained).examples("train")]
    first, second = (
        annotate_notes(notes, load_resources(folder)) for folder in (trained / "bundle", tmp_path / "again")
    )
    assert [(d.events, d.relations, d.chains) for d in first] == [(d.events, d.relations, d.chains) for d in second]


def test_the_shipped_bundle_survives_restoring_and_exporting(resources, tmp_path):
    bundle = resources.model.bundle
    export_bundle(restore(bundle), tmp_path, {"decoding": bundle.manifest["decoding"]})
    notes = [example.document.note for example in Corpora(REPOSITORY / "corpus").examples("dev")[::4]]

    def findings(using):
        documents = enumerate(annotate_notes(notes, using))
        return {
            (n, e.begin, e.end, e.category, e.polarity, e.doc_time_rel, e.date) for n, d in documents for e in d.events
        }

    first, second = findings(resources), findings(load_resources(load_bundle(tmp_path).folder))
    assert len(first & second) >= 0.99 * len(first | second) > 100


def test_a_corpus_teaches_only_the_layers_that_it_has(trained, resources):
    model = from_checkpoint(trained / "checkpoint")
    example = replace(Corpora(trained).examples("train")[0], layers=frozenset({"events"}))
    targets = targets_of(example, model.splitter, model.network.outputs, resources.vocabulary)
    windows = targets.layout.windows(192, (model.encoder["start_id"], model.encoder["end_id"]))
    losses = task_losses(model.network, [(targets, windows)])
    assert {task for task, loss in losses.items() if loss != 0} == {"events"}


def test_the_crf_loss_equals_enumeration():
    torch.manual_seed(0)
    crf = Crf(Outputs({"layers": {"a": ["x"]}, "attributes": {}, "vector_width": 1}))
    torch.nn.init.normal_(crf.transitions)
    scores, allowed = torch.randn(5, 1, 3), torch.ones(5, 1, 3, dtype=torch.bool)
    allowed[1, 0, :2] = allowed[3, 0, 1:] = False
    transitions, expected = (crf.transitions + crf.forbidden)[0], 0.0
    for words in ([0, 1], [2, 3, 4]):
        paths = list(itertools.product(range(3), repeat=len(words)))
        steps = [list(zip(words, (0, *path), path, strict=False)) for path in paths]
        totals = torch.stack(
            [sum(scores[w, 0, tag] + transitions[last, tag] for w, last, tag in path) for path in steps]
        )
        legal = torch.tensor([all(allowed[w, 0, tag] for w, _, tag in path) for path in steps])
        expected += (totals.logsumexp(0) - totals[legal].logsumexp(0)).item()
    assert crf.loss(scores, allowed, [2, 3]).item() == pytest.approx(expected, rel=1e-4)
