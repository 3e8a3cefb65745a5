import tomllib
from itertools import permutations
from pathlib import Path

import pytest

from chartline.stages.timeline.tables import regimens
from chartline.vocabulary import load_vocabulary
from tests.stages.timeline.support import detailed, entries, table


def tumours(*notes, fields):
    return table("tumours", *notes, fields=fields)


def one(markup, fields, language="en", kind="consultation"):
    return tumours(detailed("2024-06-15", markup, language, kind), fields=fields)


def test_a_diagnosis_line_gives_stage_tnm_and_three_receptors():
    markup = """Stage {IIA|stage of:c} ({T1 N1 M0|tnm of:c}) {infiltrating ductal carcinoma, left breast|P bo left #c},
{triple negative|T b of:c}."""
    assert one(markup, "site laterality histology stage t n m er pr her2 diagnosed") == [
        ("breast-cancer", "left", "invasive-ductal-carcinoma", "IIA", "T1", "N1", "M0", *["negative"] * 3, None)
    ]


@pytest.mark.parametrize(
    ("phrase", "language", "expected"),
    [
        ("adenocarcinoma of the sigmoid colon", "en", ("colon-cancer", "adenocarcinoma")),
        ("squamous cell carcinoma of the left upper lobe", "en", ("lung-cancer", "squamous-cell-carcinoma")),
        ("cancer de la prostate", "fr", ("prostate-cancer", None)),
        ("adénocarcinome pulmonaire", "fr", ("lung-cancer", "adenocarcinoma")),
        ("triple-negative breast cancer", "en", ("breast-cancer", None)),
        ("diffuse large B-cell lymphoma", "en", ("lymphoma", "diffuse-large-b-cell-lymphoma")),
        ("adenocarcinoma", "en", (None, "adenocarcinoma")),
    ],
)
def test_site_and_histology(phrase, language, expected):
    assert one(f"{{{phrase}|P bo}}.", "site histology", language) == [expected]


@pytest.mark.parametrize(
    "markup",
    [
        "Her mother had {breast cancer|P b other}.",
        "No {malignancy|P o neg}.",
        "Suspicious for {lung cancer|P o hedged}.",
        "Screening for {colon cancer|P a hypo}.",
        "A {brain tumor|P bo}, and {chronic kidney disease|P bo} stage {3|stage}.",
    ],
)
def test_what_is_not_the_patients_own_certain_cancer_has_no_row(markup):
    assert one(markup, "site") == []


def test_a_tumour_that_has_been_staged_is_a_cancer():
    assert one("{Tumeur du moyen rectum|P bo} classée {cT3N1|tnm}.", "site t n", "fr") == [
        ("rectal-cancer", "T3", "N1")
    ]


def test_the_specimen_gives_a_site_that_the_diagnosis_leaves_out():
    markup = "Right kidney, {nephrectomy|R o right}: {clear cell carcinoma|P o right}, {pT1b|tnm}."
    assert one(markup, "site t diagnosed", kind="pathology") == [("kidney-cancer", "T1b", "2024-06-15")]


LUNG = [
    detailed(
        "2021-04-20",
        """{Adenocarcinoma of the right lung|P bo right in:t} on {04/13/2021|date 2021-04-13 #t}, {2.8 cm|size},
stage {IA3|stage} ({cT1c cN0 cM0|tnm}).""",
    ),
    detailed(
        "2021-05-18",
        """{Lobectomy|R o}: {invasive adenocarcinoma|P o #c}, grade {2|grade}, {3.4 cm|size}.
Hilar nodes {2/6|nodes}. Mediastinal nodes {0/9|nodes}. In all, {2 of 15|nodes}.
T: {pT2a|tnm}
N: {pN1|tnm}
M: {pMX|tnm}
Stage {IIB|stage}.""",
        kind="pathology",
    ),
    detailed(
        "2022-08-23",
        """{CT|T b in:t #ct} on {08/15/2022|date 2022-08-15 #t} showed {recurrence of the lung cancer|P bo in:ct}, with
{liver and bone metastases|P bo in:ct} and {mediastinal node metastases|P bo in:ct}. No {brain metastases|P b neg}.
He now has stage {IV|stage of:c} {lung cancer|P bo #c}.""",
    ),
]


def test_the_resection_outranks_the_scan_and_a_later_metastasis_changes_no_stage():
    fields = "diagnosed progressed t n m stage grade size_mm nodes_positive nodes_examined metastases"
    assert tumours(*LUNG, fields=fields) == [
        ("2021-04-13", "2022-08-15", "T2a", "N1", "M0", "IIB", 2, 34, 2, 15, ["bone-metastasis", "liver-metastasis"])
    ]


def test_each_staging_is_kept_once_with_its_basis_and_date():
    again = detailed("2021-07-01", "{Lung cancer|P bo}, {pT2a N1|tnm}.")
    ((stagings,),) = tumours(*LUNG, again, fields="stagings")
    assert [(s["basis"], s["date"], s["t"], s["n"], s["m"], s["stage"]) for s in stagings] == [
        ("c", None, "T1c", "N0", "M0", "IA3"),
        ("p", "2021-05-18", "T2a", "N1", "MX", "IIB"),
        (None, None, None, None, None, "IV"),
    ]


def test_the_order_of_arrival_does_not_matter():
    fields = "id diagnosed progressed t stagings size_mm metastases"
    assert len({repr(tumours(*notes, fields=fields)) for notes in permutations(LUNG)}) == 1


def test_a_staging_of_the_recurrence_is_not_the_tumours():
    assert one("{Rectal cancer|P bo}, {cT2 N0|tnm}, now {rT4 N1|tnm}.", "t n") == [("T2", "N0")]


def test_a_form_gives_categories_and_counts_under_their_labels():
    markup = """{Adénocarcinome colique|P o}
pT : {3|tnm}
pN : {1b|tnm}
Ganglions examinés : {14|nodes}
Ganglions envahis : {2|nodes}"""
    assert one(markup, "t n nodes_positive nodes_examined", "fr", "pathology") == [("T3", "N1b", 2, 14)]


def test_nodes_are_summed_over_one_operation_and_a_count_that_is_repeated_is_not():
    markup = """{Invasive lobular carcinoma|P o left}, {pT1a|tnm}.
Sentinel node 1: {one node negative|nodes} for {tumor|P o neg} ({0/1|nodes}).
Sentinel node 2: no {tumor|P o neg} ({0/2|nodes})."""
    assert one(markup, "nodes_positive nodes_examined", kind="pathology") == [(0, 3)]


def test_the_in_situ_part_is_the_same_tumour_and_gives_it_neither_grade_nor_size():
    markup = """{Invasive lobular carcinoma|P o left}, {0.3 cm|size}, grade {1|grade}.
{Ductal carcinoma in situ|P o left}, {2 cm|size}, grade {3|grade}."""
    assert one(markup, "histology size_mm grade", kind="pathology") == [("invasive-lobular-carcinoma", 3, 1)]


def test_a_nodule_in_another_organ_does_not_give_its_size():
    markup = "{Breast cancer|P bo}. A {lung nodule|P bo} of {6 mm|size}, and {neuropathy|P bo} of grade {2|grade}."
    assert one(markup, "size_mm grade") == [(None, None)]


@pytest.mark.parametrize("first", ["bo", "o"])
@pytest.mark.parametrize("chain", ["", "=c"])
def test_a_new_cancer_is_not_the_one_of_years_ago(first, chain):
    note = detailed(
        "2024-06-15",
        f"{{Right breast cancer|P {first} right {chain}}}, newly diagnosed. "
        f"History of {{breast cancer|P b in:t {chain}}} "
        "in {2001|date 2001 #t}, treated with {left mastectomy|R b left}.",
    )
    assert tumours(note, fields="laterality diagnosed") == [(None, "2001"), ("right", None)]
    assert [(e.laterality, e.date == "2001") for e in entries(note, about="cancer")] == [(None, True), ("right", False)]


def test_a_cancer_that_notes_go_on_calling_new_is_one():
    notes = [detailed(day, f"On {day}: newly diagnosed {{colon cancer|P o}}.") for day in ("2020-01-10", "2023-06-01")]
    assert tumours(*notes, fields="site") == [("colon-cancer",)]


def test_each_breast_keeps_its_own_receptors():
    note = detailed(
        "2024-06-15",
        """{Invasive lobular carcinoma of the right breast|P bo right #r} and
{invasive ductal carcinoma of the left breast|P bo left #l}. The first is {ER|T b of:r} and {PR|T b of:r} {positive|V},
and the second has {ER|T b of:l} {0%|V} and {HER2|T b of:l} {2+|V}, {FISH|T b of:l} {amplified|V}.""",
    )
    assert tumours(note, fields="laterality er pr her2") == [
        ("right", "positive", "positive", None),
        ("left", "negative", None, "positive"),
    ]


def test_a_marker_names_its_tumour():
    note = detailed(
        "2024-06-15",
        "{Colon cancer|P bo #c} and {melanoma|P bo #m}. {KRAS|T b of:c} {mutated|V}. {BRAF|T b of:m} {positive|V}.",
    )
    sites = dict(tumours(note, fields="id site"))
    markers = table("measurements", note, fields="concept tumour_id")
    assert {concept: sites[tumour] for concept, tumour in markers} == {"kras": "colon-cancer", "braf": "melanoma"}


def test_two_types_of_cell_are_two_tumours_and_two_entries():
    note = detailed(
        "2024-06-15",
        "{Adenocarcinoma of the prostate|P bo}, {pT3a|tnm}. Also a {squamous cell carcinoma|P bo}, {cT1b|tnm}.",
    )
    assert tumours(note, fields="site t") == [("prostate-cancer", "T3a"), (None, "T1b")]
    assert len(entries(note, about="cancer")) == 2


def test_a_bare_histology_is_the_cancer_that_was_named_last():
    markup = """1. {Prostate cancer|P bo}. The {adenocarcinoma|P bo} was {pT3a|tnm}.
2. {Colon cancer|P bo}. The {adenocarcinoma|P bo} was {pT2|tnm}."""
    assert one(markup, "site t") == [("prostate-cancer", "T3a"), ("colon-cancer", "T2")]


def test_metastases_go_to_the_cancer_that_is_not_over():
    markup = """{Cancer de la prostate|P bo}. Antécédent de {cancer de la langue|P b gone}.
{Métastases|P bo} : {osseuses|P bo}, {hépatiques|P bo}."""
    assert one(markup, "site metastases", "fr") == [
        ("prostate-cancer", ["bone-metastasis", "liver-metastasis"]),
        ("tongue-cancer", []),
    ]


def test_a_metastatic_lung_cancer_has_no_lung_metastasis_for_that():
    assert one("{Metastatic lung cancer|P bo}.", "site metastases") == [("lung-cancer", [])]


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ("{Bone metastases|P o}.", "2024-06-15"),
        ("{Local recurrence|P bo in:t} of the {colon cancer|P bo} in {May 2024|date 2024-05 #t}.", "2024-05"),
        ("Known {bone metastases|P bo}.", None),
        ("No {recurrence|P o neg} of the {colon cancer|P b}.", None),
        ("{Recurrent falls|P o}, and a {recurrence|P o} of her rash.", None),
    ],
)
def test_progression(later, expected):
    first = detailed("2022-02-01", "{Colon cancer|P bo in:t} in {January 2022|date 2022-01 #t}.")
    assert tumours(first, detailed("2024-06-15", later), fields="diagnosed progressed") == [("2022-01", expected)]


def test_metastases_at_diagnosis_are_no_progression():
    first = detailed("2022-02-01", "{Colon cancer|P bo in:t} in {January 2022|date 2022-01 #t}, {cT3 N1 M1a|tnm}.")
    later = detailed("2022-09-01", "The {liver metastases|P o} are smaller.", kind="imaging")
    assert tumours(first, later, fields="progressed metastases") == [(None, ["liver-metastasis"])]


@pytest.mark.parametrize("name", ["regimens.toml", "tumours/cancers.toml"])
def test_the_lists_name_only_concepts_that_exist(name):
    def keys_in(value):
        if isinstance(value, str):
            return value.replace(">", " ").split()
        return [key for item in (value.values() if isinstance(value, dict) else value) for key in keys_in(item)]

    lists = tomllib.loads((Path(regimens.__file__).parent / name).read_text(encoding="utf-8"))
    keys = [*keys_in(lists), *lists.get("given_for", ()), *lists.get("removed_by", ())]
    assert [key for key in keys if load_vocabulary().get(key) is None] == []


def test_a_metastasis_stands_for_a_primary_that_no_note_names():
    assert one("{Pancreatic metastases|P bo}.", "site metastases") == [(None, ["pancreatic-metastasis"])]


def test_a_ductal_carcinoma_of_the_pancreas_is_not_the_breasts():
    markup = "History: {pancreatic cancer|P bo}.\nDiagnosis: {invasive ductal carcinoma|P o}, {pT3|tnm}."
    assert one(markup, "site t", kind="pathology") == [("pancreatic-cancer", "T3")]


def test_one_notes_wrong_side_makes_no_second_tumour():
    notes = [
        detailed(f"2024-0{month}-01", f"Visit {month}: {{right breast cancer|P bo right}}.") for month in (1, 3, 4)
    ]
    slip = detailed("2024-02-01", "{Right breast cancer|P bo right}. Impression: {left breast cancer|P bo left}.")
    assert tumours(*notes, slip, fields="laterality") == [("right",)]


def test_a_second_cancer_has_the_side_that_follows_it():
    markup = """{Invasive lobular breast carcinoma of the right breast|P bo right} and
{invasive ductal carcinoma|P bo right}, no special type, of the left breast."""
    assert one(markup, "histology laterality") == [
        ("invasive-lobular-carcinoma", "right"),
        ("invasive-ductal-carcinoma", "left"),
    ]
