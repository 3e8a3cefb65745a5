import json
from dataclasses import replace

import pytest
import torch

from chartline.app.settings import load_resources
from chartline.inference.bundle import load_bundle
from chartline.records.decision import Decision
from chartline.stages.pipeline import annotate_notes
from chartline.store import AccessLog, Target, decide_on_entry, judged_notes, open_store
from chartline.training.decisions.fitting import fit
from chartline.training.decisions.lessons import lesson_of
from chartline.training.decisions.losses import judged_loss
from chartline.training.decisions.recipe import Teaching
from chartline.training.decisions.scoring import Comparison
from chartline.training.encoding import WindowEncoder
from chartline.training.export import export_bundle, restore
from chartline.training.losses import mean_by_word
from chartline.training.pretrained import from_pretrained
from chartline.training.recipe import Recipe
from chartline.vocabulary import load_vocabulary
from tests.cli.running import run
from tests.stages.timeline.support import written
from tests.support import note
from tests.training.support import write_encoder

DAY = "2024-06-15"
READ = "{CT|T b} showed a {mass|P b}. She has no {fever|P o}. The {mass|P b} grew. Cough."
TEXT = "CT showed a mass. She has no fever. The mass grew. Cough."


@pytest.fixture
def store(tmp_path):
    with open_store(f"sqlite:///{tmp_path}/site.db", load_vocabulary()) as opened:
        yield opened


@pytest.fixture(scope="module")
def untrained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("untrained")
    write_encoder(folder / "encoder")
    return export_bundle(from_pretrained(Recipe(encoder=str(folder / "encoder"), layers=3), [TEXT]), folder / "b", {})


def on(words, kind, text=TEXT, patient="p", **changes):
    place = {"note_id": DAY, "begin": text.index(words), "end": text.index(words) + len(words)}
    return Decision(kind=kind, patient_id=patient, author="ana", changes=changes, **place)


def lesson_in(store, model):
    (judged,) = judged_notes(store)
    return lesson_of(judged, model, load_vocabulary())


def labels(lesson, model):
    """By mention, the one value of each attribute that is allowed."""
    values = model.network.outputs.attributes
    return [
        {name: values[name][rows[row].argmax()] for name, rows in lesson.attributes.items() if not rows[row].all()}
        for row in range(len(lesson.ranges))
    ]


def test_a_decision_labels_only_what_it_judged(store, untrained):
    store.save([written(DAY, READ)])
    store.decide([on("CT", "reject"), on("mass", "confirm"), on("fever", "correct", polarity="neg")])
    store.decide([on("Cough", "add")])
    model = restore(untrained)
    lesson = lesson_in(store, model)
    real = {"polarity": "pos", "modality": "actual", "experiencer": "patient", "laterality": None}
    assert labels(lesson, model) == [{"worth": "none"}, real, {"polarity": "neg"}, {}, real | {"worth": "key"}]
    assert {word: tags.argmax() for word, tags in enumerate(lesson.tags) if not tags.all()} == {0: 0, 3: 1, 8: 1, 14: 1}
    assert lesson.doc_time_rels[:, -1].tolist() == [True, False, True, True, False]


def test_a_note_that_was_reviewed_whole_has_no_other_event(store, untrained):
    store.save([written(DAY, READ)])
    store.decide([on("CT", "reject"), Decision(kind="complete", patient_id="p", author="ana", note_id=DAY)])
    tags = lesson_in(store, restore(untrained)).tags
    assert (tags.sum(axis=1) == 1).all()
    assert tags.argmax(axis=1).nonzero()[0].tolist() == [3, 8, 11]


def test_only_the_judged_passage_of_a_long_note_is_read(store, untrained):
    filler = "She has no fever. " * 200
    store.save([written(DAY, f"{{CT|T b}}. {filler}The {{mass|P b}} grew.")])
    store.decide([on("mass", "reject", f"CT. {filler}The mass grew.")])
    lesson = lesson_in(store, restore(untrained))
    assert (len(lesson.windows), [mention.text for mention in lesson.table.mentions]) == (1, ["mass"])
    assert lesson.ranges.tolist() == [[len(lesson.tags) - 3, len(lesson.tags) - 2]]


@pytest.mark.parametrize(("kind", "link"), [("split", -1), ("merge", 1)])
def test_splits_and_merges_teach_coreference(store, untrained, kind, link):
    store.save([written(DAY, READ)])
    entries = {entry.mentions[0].text: entry for entry in store.timeline("p").entries}
    last = entries["mass"].mentions[-1]
    target = {
        "split": Target(entries["mass"].id, mentions=[(last.source, DAY, last.begin, last.end)]),
        "merge": Target(entries["fever"].id, into=entries["mass"].id),
    }[kind]
    decide_on_entry(store, Decision(kind=kind, patient_id="p", author="ana"), target)
    model = restore(untrained)
    lesson = lesson_in(store, model)
    assert dict(zip(map(tuple, lesson.antecedents.rows.tolist()), lesson.coreferent, strict=True))[1, 3] == link
    words = mean_by_word(
        torch.cat(WindowEncoder(model.network.encoder, "encoder")(lesson.windows)), lesson.piece_counts
    )
    unlinked = replace(lesson, coreferent=0 * lesson.coreferent)
    assert judged_loss(model.network, lesson, words) > judged_loss(model.network, unlinked, words)


def test_the_bundle_keeps_exactly_what_the_top_layers_learnt(store, untrained, tmp_path):
    store.save([written(DAY, READ)])
    store.decide([on("CT", "reject")])
    model, old = restore(untrained), restore(untrained).network.state_dict()
    lesson = lesson_in(store, model)
    fit(model.network, [lesson], [lesson.windows], Teaching(layers=1, passes=3), lambda step: None)
    stored, learnt = (
        restore(export_bundle(model, tmp_path / "new", {})).network.state_dict(),
        model.network.state_dict(),
    )
    changed = [name for name in old if not torch.equal(old[name], learnt[name])]
    assert "encoder.output.weight" in changed
    assert all(name.startswith(("encoder.hidden", "encoder.output")) or ".layer.2." in name for name in changed)
    assert all(torch.allclose(stored[name], learnt[name], atol=1e-6) for name in changed)


@pytest.mark.parametrize(
    ("mentions", "mended", "broken", "words"),
    [(0, 0, 0, "nothing shows"), (9, 2, 2, "no better"), (9, 3, 1, "may be chance"), (20, 9, 1, "is better")],
)
def test_the_verdict(mentions, mended, broken, words):
    assert words in Comparison(2, mentions, 5, mended, broken).described()[-1]


def command(folder, *arguments, status=0):
    options = ["--decisions", "--db", f"sqlite:///{folder}/site.db", "--threads", 1, *arguments]
    return run("train", folder / "new", *options, status=status)


def test_the_command_learns_a_rejection_and_keeps_the_rest(trained, store, tmp_path, monkeypatch):
    text, resources = (
        "CT on 3/4/2021 showed a mass. She has no fever. The mass grew.",
        load_resources(trained / "bundle"),
    )
    notes = [note(text, patient_id=patient, note_id=DAY) for patient in "pq"]
    store.save(annotate_notes(notes, resources))
    store.decide([on(words, kind, text, p) for p in "pq" for words, kind in (("CT", "reject"), ("fever", "confirm"))])
    (tmp_path / "recipe.toml").write_text("passes = 40\nrate = 0.01\nhold_general = 0.01\n")
    monkeypatch.setattr("chartline.training.decisions.run.GENERAL_PIECES", 800)
    monkeypatch.chdir(tmp_path)
    result = command(tmp_path, "--from", trained / "bundle", "--recipe", "recipe.toml")
    assert "1 before, 2 after (1 mended, 0 broken)" in result.out
    (document,) = annotate_notes(notes[:1], load_resources(tmp_path / "new"))
    assert [event.text for event in document.events] == ["mass", "fever", "mass"]
    training = load_bundle(tmp_path / "new").manifest["training"]
    assert training["held_back"]["patients"] == 1
    assert "fever" not in json.dumps(training) + result.out + result.err
    assert AccessLog(store).latest(1, "p", None)[0].action == "train on decisions"


def test_the_command_says_what_it_lacks(untrained, store, tmp_path):
    def error(*arguments):
        return command(tmp_path, *arguments, status=1).errors[0]

    assert "needs --from" in error()
    assert "no decision to learn from" in error("--from", untrained.folder)
    (tmp_path / "recipe.toml").write_text("layers = 0\n")
    assert "layers" in error("--from", untrained.folder, "--recipe", tmp_path / "recipe.toml")
    assert not (tmp_path / "new").exists()
