import pytest

from chartline.stages.timeline.tables.regimens import regimens_of
from chartline.vocabulary import load_vocabulary
from tests.stages.timeline.support import detailed, table

AC = "cyclophosphamide+doxorubicin"
FOLFOX = "fluorouracil+leucovorin+oxaliplatin"


def lines(*notes, fields="regimen"):
    return table("therapy_lines", *notes, fields=fields)


def one(markup, fields="regimen", language="en", cancer="{Breast cancer|P bo}"):
    return lines(detailed("2024-06-15", f"{cancer}. {markup}", language), fields=fields)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("mFOLFOX6", [FOLFOX]),
        ("FOLFIRI-bévacizumab", ["bevacizumab+fluorouracil+irinotecan+leucovorin"]),
        ("CARBOPLATINE PEMETREXED PEMBROLIZUMAB", ["carboplatin+pembrolizumab+pemetrexed"]),
        ("nab-paclitaxel", ["nab-paclitaxel"]),
        ("trastuzumab emtansine", ["trastuzumab-emtansine"]),
        ("ipi-nivo", ["ipilimumab+nivolumab"]),
        ("EC100", ["cyclophosphamide+epirubicin"]),
        ("TCH", ["carboplatin+docetaxel+trastuzumab"]),
        ("R-miniCHOP", [f"{AC}+prednisone+rituximab+vincristine"]),
        ("ddAC-T", [AC, "paclitaxel"]),
        ("AC puis Taxotere", [AC, "docetaxel"]),
        ("chemotherapy", []),
    ],
)
def test_a_regimens_name_gives_its_drugs(name, expected):
    steps = regimens_of(load_vocabulary()).steps_in(name, None, True)
    assert ["+".join(sorted(step)) for step in steps] == expected


def test_a_short_name_is_no_regimen_unless_it_is_given_in_cycles():
    assert one("She is on {AC|R bo} for her heart.") == []


def test_every_named_regimen_has_drugs_of_the_vocabulary():
    vocabulary = load_vocabulary()
    regimens = regimens_of(vocabulary)
    drugs = {drug for concept in vocabulary.concepts for drug in regimens.drugs_of(concept.key)}
    assert [drug for drug in drugs if not vocabulary.get(drug).labels["en"].islower()] == []


def test_drugs_begun_together_end_together_at_progression():
    markup = """{First-line|setting of:p} {palbociclib|R b #p from:a} and {letrozole|R b to:b} from
{March 2021|date 2021-03 #a} until {progression in the liver|reason of:p} in {June 2022|date 2022-06 #b}."""
    note = detailed("2024-06-15", "{Breast cancer|P bo}. " + markup)
    assert lines(note, fields="line regimen setting start end reason") == [
        (1, "letrozole+palbociclib", "advanced", "2021-03", "2022-06", "progression in the liver")
    ]
    assert table("tumours", note, fields="progressed") == [("2022-06",)]


def test_a_sequel_maintenance_and_endocrine_therapy_are_each_the_next_line():
    markup = """She had {adjuvant|setting of:a} {AC|R b #a} {x4|cycles}, then {docetaxel|R b} and {trastuzumab|R b},
{maintenance|setting of:m} {trastuzumab|R b #m}, and is on {tamoxifen|R bo}."""
    assert one(markup, "line regimen cycles") == [
        (1, AC, 4),
        (2, "docetaxel+trastuzumab", None),
        (3, "trastuzumab", None),
        (4, "tamoxifen", None),
    ]


def test_lines_are_counted_by_their_start_and_not_as_they_are_told():
    markup = """On {capecitabine|R bo from:a} since {May 2024|date 2024-05 #a}. Earlier she had
{paclitaxel|R b from:b} from {2020|date 2020 #b}."""
    assert one(markup, "line regimen") == [(1, "paclitaxel"), (2, "capecitabine")]


def test_a_plan_has_no_row_until_it_is_carried_out_and_then_gives_its_setting():
    plan = detailed(
        "2024-01-10",
        """{Breast cancer|P bo}. She will have {neoadjuvant|setting of:c} {chemotherapy|R a #c} with
{Adriamycin|R a} and {Cytoxan|R a} for {6 cycles|cycles}.""",
    )
    done = detailed(
        "2024-05-10", "She completed {4 cycles|cycles of:a} of {Adriamycin|R b stop #a} and {Cytoxan|R b stop}."
    )
    assert lines(plan) == []
    assert lines(plan, done, fields="regimen setting cycles start end") == [(AC, "neoadjuvant", 4, None, None)]


def test_a_later_summary_does_not_join_two_lines():
    during = detailed(
        "2024-01-30",
        """{Breast cancer|P bo}. She had {4 cycles|cycles of:a} of {Adriamycin|R b #a} and {Cytoxan|R b}.
She has now had {8 of 12 cycles|cycles of:t} of {Taxotere|R bo #t}.
Good response to {neoadjuvant|setting of:c} {chemotherapy|R bo #c}.""",
    )
    later = detailed("2024-08-19", "Status post {Adriamycin|R b}, {Cytoxan|R b} and {Taxotere|R b}.")
    assert lines(during, later, fields="regimen setting cycles") == [
        (AC, "neoadjuvant", 4),
        ("docetaxel", "neoadjuvant", 8),
    ]


def test_a_regimen_and_its_drugs_are_one_line_whose_cycles_are_those_given():
    markup = """{Neuvième séance|cycles of:c} de {chimiothérapie|R o #c}. {FOLFOX|R bo} en {adjuvant|setting}.
Poursuite de la {chimiothérapie|R bo cont} pour {12 cures|cycles}.
- {Oxaliplatine|R o given}
- {5FU|R o given}
- {Folinate de calcium|R o given}"""
    found = one(markup, "regimen setting cycles start", "fr", "{Cancer du rectum|P bo}")
    assert found == [(FOLFOX, "adjuvant", 9, None)]


def test_dropping_one_drug_does_not_end_the_line():
    markup = """On {FOLFOX|R bo}. {Oxaliplatin|R b stop to:t} was stopped on {05/02/2024|date 2024-05-02 #t} for
{neuropathy|reason}."""
    assert one(markup, "regimen end reason", cancer="{Colon cancer|P bo}") == [(FOLFOX, None, None)]


def test_the_end_of_a_cycle_is_neither_start_nor_end():
    markup = """She is on {carboplatin|R bo} and {etoposide|R bo}. She completed her {fifth cycle|cycles of:c} of
{chemotherapy|R b #c to:t} on {06/12/2024|date 2024-06-12 #t}."""
    assert one(markup, "regimen start end cycles") == [("carboplatin+etoposide", None, None, 5)]


def test_a_line_is_followed_from_its_first_day_to_the_next_line():
    first = detailed(
        "2023-03-21",
        """{Adénocarcinome du côlon|P bo} avec {métastases hépatiques|P bo}. {FOLFOX|R a start from:t} et
{bévacizumab|R a start from:t}, débutés {ce jour|date 2023-03-21 #t}.""",
        "fr",
    )
    second = detailed(
        "2023-10-17",
        """Le {FOLFOX-bévacizumab|R b stop to:t} a été arrêté le {19/09/2023|date 2023-09-19 #t},
après {12 cures|cycles}, pour {progression|reason}. {FOLFIRI|R o in:u} : {C1|cycles} {ce jour|date 2023-10-17 #u}.""",
        "fr",
    )
    assert lines(first, second, fields="line regimen setting start end cycles reason") == [
        (1, f"bevacizumab+{FOLFOX}", "advanced", "2023-03-21", "2023-09-19", 12, "progression"),
        (2, "fluorouracil+irinotecan+leucovorin", "advanced", "2023-10-17", None, 1, None),
    ]


def test_the_same_drugs_given_again_are_another_line():
    markup = """{Carboplatin|R b from:a to:b} from {March 2020|date 2020-03 #a} to {July 2020|date 2020-07 #b}.
{Carboplatin|R bo from:c} again since {April 2024|date 2024-04 #c}."""
    assert one(markup, "line start end") == [(1, "2020-03", "2020-07"), (2, "2024-04", None)]


def test_drugs_that_one_list_gives_as_current_are_one_line():
    markup = "Medications:\n- {Letrozole|R bo}\n- {Lisinopril|R bo}\n- {Palbociclib|R bo}\n- {Methotrexate|R bo}"
    assert one(markup) == [("letrozole+palbociclib",)]


@pytest.mark.parametrize(
    "markup",
    [
        "She declined {tamoxifen|R a neg}.",
        "We may try {capecitabine|R a hypo}.",
        "She uses {fluorouracil|R bo} {topically|route}.",
        "She has {rituximab|R bo} for her arthritis.",
        "She had {chemotherapy|R b} and {radiotherapy|R b}.",
    ],
)
def test_what_is_not_a_named_systemic_treatment_of_the_tumour_has_no_row(markup):
    assert one(markup) == []


def test_each_tumour_counts_its_own_lines():
    note = detailed(
        "2024-06-15",
        """{Prostate cancer|P bo in:a} since {2019|date 2019 #a}, and {colon cancer|P bo in:b} since
{2022|date 2022 #b}. He had {CAPOX|R b}. He is on {enzalutamide|R bo}.""",
    )
    sites = dict(table("tumours", note, fields="id site"))
    assert [(sites[tumour], *rest) for tumour, *rest in lines(note, fields="tumour_id line regimen")] == [
        ("prostate-cancer", 1, "enzalutamide"),
        ("colon-cancer", 1, "capecitabine+oxaliplatin"),
    ]


def test_a_count_of_cycles_is_read_whole_when_its_span_has_only_the_aim():
    assert one("On {Taxol|R bo}, with five of a planned {six cycles|cycles} done.", "cycles") == [(5,)]


def test_a_word_that_a_chain_ties_to_one_drug_does_not_add_that_drug_to_another_line():
    markup = "She had {treatment|R b =t} with {Adriamycin|R b} and {Cytoxan|R b}. Now she is on {Taxotere|R bo =t}."
    assert one(markup) == [(AC,), ("docetaxel",)]


def test_a_prescription_of_tablets_begins_a_line_and_one_of_infusions_does_not():
    assert one("Start {tamoxifen|R a start} {20 mg|dose} {daily|freq}.", "regimen start") == [
        ("tamoxifen", "2024-06-15")
    ]
    assert one("Start {docetaxel|R a start} {every 3 weeks|freq}.") == []


def test_having_completed_some_of_its_cycles_does_not_end_a_line_today():
    assert one("She has completed {9 of 12 cycles|cycles of:a} of {Abraxane|R bo stop #a}.", "end cycles") == [
        (None, 9)
    ]
    assert one("We stop {Abraxane|R bo stop} for {neuropathy|reason}.", "end") == [("2024-06-15",)]
