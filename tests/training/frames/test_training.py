"""Defines frames for the thyroid, as data alone, and trains them on a tiny local encoder."""

import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from chartline.cli.main import app
from chartline.cli.options import load_resources
from chartline.inference.bundle import DEFAULT_BUNDLE, load_bundle
from chartline.records.errors import BundleError
from chartline.stages.frames.model import ModelFiles
from chartline.stages.pipeline import annotate_notes
from chartline.streaming.steps import AnnotationStep
from tests.stages.frames.support import fields_of
from tests.support import note
from tests.training.support import train, write_corpus

FILES = ModelFiles.of("frames")
SCHEMA = Path(__file__).with_name("thyroid.toml")
REPORTS = [
    "{Left|left a b} lobe: two {nodules|nodule a b}, {4 mm|size a} and {9 mm|size b}.\n{Right|right} lobe: no nodule.",
    "{Right|right a g} lobe: a {nodule|nodule a} of {12 mm|size a}. {TI-RADS 4|tr4 g}.\n{Left|left} lobe: no nodule.",
    "{Left|left} lobe: no nodule.\n{Isthmus|isthmus a}: a {nodule|nodule a} of {6 mm|size a}.",
    "{Right|right a} lobe: a {nodule|nodule a} of {7 mm|size a}.\n{Left|left b g} lobe: a {nodule|nodule b} of"
    " {25 mm|size b}. {TI-RADS 3|tr3 g}.",
    "{Left|left} lobe: no nodule.\n{Right|right a b} lobe: two {nodules|nodule a b}, {3 mm|size a} and {8 mm|size b}.",
    "{Left|left a g} lobe: a {nodule|nodule a} of {15 mm|size a}. {TI-RADS 3|tr3 g}.\n{Right|right} lobe: no nodule.",
]
MAMMOGRAM = "Left mammogram\nThere is an 8 mm mass at 2 o'clock."
UNSEEN = "Thyroid ultrasound\nRight lobe: two nodules, 5 mm and 7 mm.\nLeft lobe: no nodule."


def chartline(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


def train_frames(folder, bundle, settings):
    recipe = f'encoder = "{folder / "encoder"}"\nwidth = 64\nrecurrent_layers = 1\nrow_words = 30\n{settings}'
    (folder / "frames.toml").write_text(recipe)
    options = "--schema", SCHEMA, "--corpus", folder / "frames", "--recipe", folder / "frames.toml", "--threads", 1
    chartline("frames", "train", shutil.copytree(folder / "plain", bundle), *options)
    return load_bundle(bundle)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """It holds the bundles `plain`, which has no frames, and `thyroid`."""
    folder = tmp_path_factory.mktemp("thyroid")
    write_corpus(folder, phase="pieces = 80")
    (folder / "frames").mkdir()
    train(folder, folder / "plain")
    reports = (
        f"=== patient={i} note=1 date=2024-01-01 lang=en\nThyroid ultrasound\n{r}\n" for i, r in enumerate(REPORTS)
    )
    (folder / "frames/thyroid.frames").write_text("".join(reports))
    (folder / "frames/splits.toml").write_text('dev = ["5"]')
    train_frames(folder, folder / "thyroid", "steps = 200\nrate = 6e-3\ndropout = 0.05")
    return folder


def frames(bundle, text=UNSEEN):
    return annotate_notes([note(text, language="en")], load_resources(bundle))[0].frames


def evaluated(folder, bundle, *options):
    return chartline("frames", "evaluate", "--corpus", folder / "frames", "--split", "dev", "--model", bundle, *options)


def test_a_second_schema_is_learnt_and_routes_its_own_reports(folder):
    assert fields_of(frames(folder / "thyroid"), "nodule", "lobe", "size_mm") == [("right", 5), ("right", 7)]
    assert frames(folder / "thyroid", UNSEEN.replace("Thyroid", "Breast")) == ()
    scores = json.loads(evaluated(folder, folder / "thyroid"))
    assert (scores["reports"], scores["all"]["frame label"]) == (1, 1)


def test_a_bundle_without_the_part_finds_no_frames_until_it_is_copied_in(folder, tmp_path):
    bundle = shutil.copytree(folder / "plain", tmp_path / "bundle")
    assert frames(bundle) == ()
    with pytest.raises(BundleError, match="no frames model to copy"):
        chartline("frames", "copy", folder / "plain", bundle)
    chartline("frames", "copy", folder / "thyroid", bundle)
    assert frames(bundle) == frames(folder / "thyroid") != ()
    assert load_bundle(bundle).hash != load_bundle(folder / "plain").hash


@pytest.fixture
def both(folder, tmp_path):
    """A bundle with the shipped breast model and, added after it, the thyroid one."""
    bundle = shutil.copytree(folder / "plain", tmp_path / "both")
    chartline("frames", "copy", DEFAULT_BUNDLE, bundle)
    chartline("frames", "copy", folder / "thyroid", bundle)
    return bundle


def test_each_domain_of_a_bundle_takes_its_own_reports(folder, both):
    assert frames(both) == frames(folder / "thyroid")
    assert frames(both, MAMMOGRAM) == frames(DEFAULT_BUNDLE, MAMMOGRAM) != ()
    mixed = frames(both, f"{MAMMOGRAM}\n{UNSEEN}")
    assert {frame.domain for frame in mixed} == {"breast", "thyroid"}
    assert len({frame.object for frame in mixed}) == len({(frame.domain, frame.object) for frame in mixed})
    assert json.loads(evaluated(folder, both))["domain"] == "thyroid"
    with pytest.raises(BundleError, match="no frame domain 'liver', only breast, thyroid"):
        evaluated(folder, both, "--domain", "liver")


def test_a_worker_waits_for_the_graph_of_each_domain(both):
    asked = []
    AnnotationStep("frames", load_resources(both), asked.extend).check()
    assert asked == ["frames", "frames_thyroid"]


def test_a_domain_is_replaced_or_removed_and_the_other_stays(folder, both):
    before = load_bundle(both).hash
    chartline("frames", "copy", DEFAULT_BUNDLE, both, "--domain", "breast")
    assert load_bundle(both).hash == before
    train(folder, both)
    assert [frames(both, text)[0].domain for text in (UNSEEN, MAMMOGRAM)] == ["thyroid", "breast"]
    chartline("frames", "remove", both, "breast")
    assert (frames(both), frames(both, MAMMOGRAM)) == (frames(folder / "thyroid"), ())
    assert not any((both / name).exists() for name in FILES)


@pytest.mark.parametrize("in_place", [False, True])
def test_training_the_rest_of_a_bundle_keeps_its_frames(folder, tmp_path, in_place):
    start = load_bundle(shutil.copytree(folder / "thyroid", tmp_path / "start"))
    output = start.folder if in_place else tmp_path / "output"
    train(folder, output, "--from", start.folder)
    after = load_bundle(output).manifest
    assert after["files"]["encoder.onnx"] != start.manifest["files"]["encoder.onnx"]
    assert [after["files"][name] for name in FILES] == [start.manifest["files"][name] for name in FILES]
    assert after["frames"] == start.manifest["frames"]


def test_each_ablation_and_a_tuned_encoder_change_what_is_learnt(folder, tmp_path):
    settings = ["", "scopes = false", "word_supervision = false", "constraints = false", "encoder_rate = 1e-3"]
    bundles = [train_frames(folder, tmp_path / str(i), f"steps = 3\n{line}") for i, line in enumerate(settings)]
    assert len({bundle.manifest["files"]["frames.onnx"] for bundle in bundles}) == len(settings)
