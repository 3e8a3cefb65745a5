import json
import shutil

import numpy as np
import pytest

from chartline.inference.bundle import DEFAULT_BUNDLE, MANIFEST, load_bundle
from chartline.records.document import Document
from chartline.records.errors import BundleError
from chartline.stages.ner.layout import lay_out
from chartline.stages.segmentation.stage import segment
from tests.support import note


def test_the_shipped_bundle_is_under_55_megabytes():
    assert sum(path.stat().st_size for path in load_bundle(DEFAULT_BUNDLE).folder.iterdir()) < 55_000_000


def newer(folder):
    manifest = json.loads((folder / MANIFEST).read_text())
    (folder / MANIFEST).write_text(json.dumps(manifest | {"format_version": 99}))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (shutil.rmtree, "is not a model bundle"),
        (lambda folder: (folder / MANIFEST).write_text("{"), "not JSON"),
        (lambda folder: (folder / MANIFEST).write_text("[]"), "needs the keys"),
        (lambda folder: (folder / "dct.onnx").unlink(), "incomplete: .*dct.onnx"),
        (lambda folder: (folder / "encoder.onnx").write_bytes(b"x"), "encoder.onnx is damaged"),
        (newer, "newer than this Chartline"),
    ],
)
def test_a_damaged_bundle_is_refused_with_the_cause(resources, tmp_path, damage, message):
    folder = shutil.copytree(resources.model.bundle.folder, tmp_path / "bundle")
    damage(folder)
    with pytest.raises(BundleError, match=message):
        load_bundle(folder)


@pytest.mark.parametrize("text", ["No fever. " * 300, "word " * 1000, "Cough. " + "9" * 5000 + " x" * 400 + ". End."])
def test_windows_cover_every_piece_once(resources, text):
    model = resources.model
    layout = lay_out(segment([Document(note(text))])[0], model.splitter)
    windows = layout.windows(model.longest_window, model.special_ids)
    assert max(len(window.rows) for window in windows) <= model.longest_window
    own = np.concatenate([window.rows[window.own, 0] for window in windows])
    assert own.tolist() == [piece for word in layout.words.pieces for piece in word]
