"""Trains a tiny model from a local encoder, exports it, and restores it."""

import itertools
from dataclasses import replace

import pytest
import torch

from chartline.cli.options import load_resources
from chartline.inference.bundle import load_bundle
from chartline.inference.outputs import Outputs
from chartline.stages.pipeline import annotate_notes
from chartline.training.corpora.splits import Corpora
from chartline.training.crf import Crf
from chartline.training.encoding import WindowEncoder
from chartline.training.export import export_bundle, restore
from chartline.training.losses import task_losses
from chartline.training.pretrained import from_checkpoint
from chartline.training.reshaping import silence
from chartline.training.targets import IGNORED, targets_of
from tests.support import REPOSITORY, labelled
from tests.training.support import Compared, train


def test_every_task_is_learnt(trained):
    for example in Corpora(trained).examples("train"):
        gold = example.document
        (found,) = annotate_notes([gold.note], replace(load_resources(trained / "bundle"), rules=False))
        assert [(e.text, e.category, e.polarity, e.doc_time_rel, e.date) for e in found.events] == [
            (e.text, e.category, e.polarity, e.doc_time_rel, e.date) for e in gold.events
        ]
        assert (set(gold.relations) <= set(found.relations), found.chains) == (True, gold.chains)


def test_onnx_agrees_with_torch(trained):
    resources = load_resources(trained / "bundle")
    network = from_checkpoint(trained / "checkpoint").network
    # The bundle is exported after this, and the checkpoint is saved before.
    silence(network, network.outputs.untrained)
    resources.model.backend = Compared(resources.model.backend, network)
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
    losses = task_losses(model.network, [(targets, windows)], WindowEncoder(model.network.encoder))
    assert {task for task, loss in losses.items() if loss != 0} == {"events"}


def test_a_label_on_words_that_are_not_encoded_teaches_nothing(trained, resources):
    model = from_checkpoint(trained / "checkpoint")
    example = labelled("She has {gout|P o}.\n\nYours sincerely,\nA Poe\n{Consultant Surgeon|O o}")
    targets = targets_of(example, model.splitter, model.network.outputs, resources.vocabulary)
    windows = targets.layout.windows(192, (model.encoder["start_id"], model.encoder["end_id"]))
    losses = task_losses(model.network, [(targets, windows)], WindowEncoder(model.network.encoder))
    assert targets.heads.tolist() == [2, IGNORED]
    assert sum(losses.values()) < 1000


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
