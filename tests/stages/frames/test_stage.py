"""The shipped frames model, on plain reports."""

import time
from dataclasses import replace

import pytest

from chartline.cli.options import load_resources
from chartline.formats.timelines.imaging import imaging_lines
from chartline.inference.model import Model
from chartline.records.document import Document
from chartline.records.entry import Filters
from chartline.stages.frames.model import frames_model
from chartline.stages.pipeline import annotate_notes, run_stage
from chartline.store import open_store
from chartline.training.frames.corpus import read_corpus
from chartline.training.frames.evaluation import evaluate
from tests.stages.frames.support import fields_of
from tests.store.support import rows
from tests.support import REPOSITORY, note

ENGLISH = """Breast ultrasound
Right:
No suspicious mass.
Left:
Two cysts, one at 8 o'clock 3 cm from the nipple and one at 11 o'clock 2 cm from the nipple.
They measure 7 mm.
BI-RADS 2."""
FRENCH = """Mammographie bilatérale
Seins de densité type B.
Pas de masse à droite. Opacité de 1,2 x 0,9 cm du QII gauche.
ACR 4 à gauche, ACR 1 à droite. Une biopsie est recommandée."""


def searched(resources, *texts):
    documents = run_stage("segmentation", [Document(note(text)) for text in texts], resources)
    return run_stage("frames", documents, resources)


def test_two_frames_share_a_trigger_and_take_the_side_of_their_heading(resources):
    (document,) = searched(resources, ENGLISH)
    assert fields_of(document.frames, "lesion", "laterality", "clock", "distance_mm", "size_mm") == [
        ("left", 8, 30, 7),
        ("left", 11, 20, 7),
    ]
    for frame in document.frames:
        for mention in frame.mentions:
            assert ENGLISH[mention.begin : mention.end] == mention.text
            assert mention.scope.begin <= mention.begin < mention.end <= mention.scope.end
    heading = next(m for f in document.frames if f.type == "lesion" for m in f.mentions if m.role == "laterality")
    assert "cysts" in ENGLISH[heading.scope.begin : heading.scope.end]


def test_a_french_report(resources):
    frames = searched(resources, FRENCH)[0].frames
    assert fields_of(frames, "lesion", "laterality", "quadrant", "size_mm") == [("left", "lower-inner", 12)]
    assert fields_of(frames, "risk_score", "laterality", "score") == [("left", 4), ("right", 1)]
    assert fields_of(frames, "density", "laterality", "density") == [("left", 2), ("right", 2)]
    assert ("biopsy", "after") in fields_of(frames, "diagnostic_procedure", "procedure", "temporality")


def test_frames_do_not_depend_on_the_batch(resources):
    assert searched(resources, ENGLISH, FRENCH) == searched(resources, ENGLISH) + searched(resources, FRENCH)


def test_other_notes_never_reach_the_model(resources):
    without_backend = replace(resources, model=Model(resources.model.bundle, None))
    documents = searched(without_backend, "A 5 mm cyst of the left kidney.", "Toux depuis hier.", " ")
    assert [document.frames for document in documents] == [(), (), ()]


@pytest.mark.parametrize(
    "text", ["Mammogram", "Mammogram\n" + "left right " * 600, "Mammogram 𝒳\r\n\u200b" + "9" * 900]
)
def test_odd_reports_have_no_lesion(resources, text):
    assert fields_of(searched(resources, text)[0].frames, "lesion") == []


def listing(count):
    lines = (f"There is a {i + 2} mm cyst in the left breast at {i % 12 + 1} o'clock." for i in range(count))
    return "\n".join(["Breast ultrasound", *lines])


def test_the_cost_of_many_lesions_is_near_to_linear(resources):
    def timed(count):
        start = time.process_time()
        (document,) = searched(resources, listing(count))
        return time.process_time() - start, document

    few = min(timed(50)[0] for _ in range(3))
    many, document = min((timed(200) for _ in range(2)), key=lambda run: run[0])
    found = set(fields_of(document.frames, "lesion", "size_mm", "clock"))
    assert len(found & {(i + 2, i % 12 + 1) for i in range(200)}) >= 0.95 * max(200, len(found))
    assert many < 10 * few


def test_a_report_that_is_too_long_is_refused_with_the_reason(resources):
    (document,) = searched(resources, listing(1200))
    assert (document.frames, document.frames_skipped) == ((), "the report is longer than 60,000 characters")


def test_three_reports_give_one_lesion_with_three_sizes(resources, tmp_path):
    texts = {
        "2023-01-10": "Left breast ultrasound\nThere is an 8 mm mass at 2 o'clock, 5 cm from the nipple.\nBI-RADS 3.",
        "2023-07-12": "Left breast ultrasound\nThe mass at 2 o'clock now measures 11 mm, previously 8 mm.\nBI-RADS 4.",
        "2023-08-20": "IRM mammaire\nMasse de 15 x 9 mm du quadrant supéro-externe gauche.\nACR 5 à gauche.",
    }
    notes = [note(text, note_id=day, created_at=day) for day, text in texts.items()]
    with open_store(f"sqlite:///{tmp_path}/chartline.db", resources.vocabulary) as store:
        store.save(annotate_notes(notes, resources))
        seen = rows(store, "SELECT lesion_id, size_mm, score FROM lesion_observations ORDER BY date")
        assert seen == [(seen[0][0], 8, 3), (seen[0][0], 11, 4), (seen[0][0], 15, 5)]
        shown = "\n".join(imaging_lines(store.timeline("p", Filters())))
    assert "8 mm on 2023-01-10, 11 mm on 2023-07-12, 15 mm on 2023-08-20" in shown


def test_the_scores_on_the_development_reports_reach_their_targets(resources):
    model = frames_model(resources.model.bundle)
    reports = read_corpus(REPOSITORY / "corpus/frames", model.schema)["dev"]
    scores = evaluate(model, resources.model.backend, reports)
    assert scores["all"]["mention"] >= 0.93
    assert scores["all"]["frame support"] >= 0.85
    assert scores["all"]["frame label"] >= 0.72
    assert scores["all"]["frame label"] > scores["nearest trigger"]["frame label"]


@pytest.mark.triton
def test_triton_finds_the_same_frames(triton_server, served_bundle, resources):
    remote = searched(load_resources(served_bundle.folder, triton=triton_server.address), ENGLISH, FRENCH)
    assert all(document.frames for document in remote)
    assert remote == searched(resources, ENGLISH, FRENCH)


def test_a_lesion_that_shrinks_and_one_that_goes_are_followed(resources, tmp_path):
    texts = {
        "2023-01-10": "Masse de 14 mm du QSE gauche. Kyste de 12 mm du QII gauche. ACR 4C à gauche.",
        "2023-07-12": "La masse du QSE gauche, qui mesurait 14 mm, mesure 8 mm. Le kyste de 12 mm n'est plus visible.",
    }
    notes = [note(f"Échographie mammaire gauche\n{text}", note_id=day, created_at=day) for day, text in texts.items()]
    with open_store(f"sqlite:///{tmp_path}/chartline.db", resources.vocabulary) as store:
        store.save(annotate_notes(notes, resources))
        assert imaging_lines(store.timeline("p", Filters()))[2:] == [
            "  masse (left, upper-outer): 14 mm on 2023-01-10, 8 mm on 2023-07-12",
            "  kyste (left, lower-inner): 12 mm on 2023-01-10, gone on 2023-07-12",
            "  BI-RADS (left): 4C on 2023-01-10",
        ]
