from dataclasses import replace
from itertools import permutations

from chartline.formats.timelines.imaging import imaging_lines
from chartline.records.document import Document
from chartline.records.entry import Filters
from tests.stages.frames.support import framed
from tests.store.support import rows
from tests.support import note

SIZES = "SELECT note_id, size_mm, score FROM lesion_observations WHERE patient_id = '{}' ORDER BY date"


def seen(year, size, score, **fields):
    lesion = f"{{Left|left a s}} {{mass|lesion a}} at {{2:00|clock a}}, {{{size} mm|size a}}."
    return framed(f"{lesion} {{ACR {score}|score{score} s}}", f"{year}-03-01", **{"note_id": str(year)} | fields)


def history(**fields):
    return [seen(2020, 8, 3, **fields), seen(2021, 11, 4, **fields), seen(2022, 15, 5, **fields)]


def test_one_lesion_has_three_sizes_in_any_order_of_arrival(store):
    for patient, order in enumerate(permutations(range(3))):
        documents = history(patient_id=str(patient))
        for index in order:
            store.save([documents[index]])
        assert rows(store, SIZES.format(patient)) == [("2020", 8, 3), ("2021", 11, 4), ("2022", 15, 5)]
        (lesion,) = store.timeline(str(patient), Filters()).lesions
        assert (lesion.place, [one.size_mm for one in lesion.observations]) == ("left, 2 o'clock", [8, 11, 15])
    assert rows(store, "SELECT count(DISTINCT lesion_id), count(*) FROM lesion_observations") == [(6, 18)]


def test_the_views_of_frames_and_scores(store):
    store.save(history())
    assert rows(store, "SELECT laterality, score FROM risk_scores ORDER BY date") == [("left", n) for n in (3, 4, 5)]
    assert rows(
        store, "SELECT type, laterality, temporality FROM note_frames WHERE note_id = '2020' ORDER BY type"
    ) == [
        ("lesion", "left", "overlap"),
        ("risk_score", "left", "overlap"),
    ]


def test_corrections_retractions_and_restrictions_reach_the_lesion(store):
    store.save(history())
    retraction = Document(note("", note_id="2020", status="retracted", version=2), skipped="retracted")
    store.save([retraction, seen(2021, 12, 4, version=2), seen(2023, 30, 6, confidentiality="restricted")])
    assert rows(store, SIZES.format("p")) == [("2021", 12, 4), ("2022", 15, 5)]
    assert rows(store, "SELECT DISTINCT note_id FROM note_frames ORDER BY note_id") == [("2021",), ("2022",)]


def test_frames_of_another_domain_are_kept_apart_from_breast_imaging(store):
    breast = seen(2020, 8, 3)
    other = seen(2021, 11, 5)
    other = replace(other, frames=tuple(replace(frame, domain="thyroid") for frame in other.frames))
    store.save([breast, other])
    kept = rows(store, "SELECT domain, count(*) FROM note_frames GROUP BY domain ORDER BY domain")
    assert kept == [("breast", 2), ("thyroid", 2)]
    assert rows(store, "SELECT score FROM risk_scores") == [(3,)]
    store.rebuild("p")
    assert rows(store, SIZES.format("p")) == [("2020", 8, 3)]


def test_the_letter_of_a_score_and_the_end_of_a_lesion_are_stored_and_printed(store):
    mass = "{Left|left a s t} {mass|lesion a}, {8 mm|size a}. "
    first, second = mass + "{ACR 4A|score4 s}, {ACR 3|score3 t}", mass + "{ACR 4C|score4 s}, {ACR 4B|score4 t}"
    reports = [first, second, "The left mass has resolved."]
    store.save([framed(markup, f"{2020 + year}-03-01") for year, markup in enumerate(reports)])
    assert rows(store, "SELECT score, subcategory FROM risk_scores ORDER BY date") == [(4, "A"), (4, "C")]
    observed = rows(store, "SELECT size_mm, subcategory, resolved FROM lesion_observations ORDER BY date")
    assert observed == [(8, "A", False), (8, "C", False), (None, None, True)]
    assert imaging_lines(store.timeline("p", Filters()))[2:] == [
        "  mass (left): 8 mm on 2020-03-01, 8 mm on 2021-03-01, gone on 2022-03-01",
        "  BI-RADS (left): 4A on 2020-03-01, 4C on 2021-03-01",
    ]
