import pytest

from chartline.stages.ner.gold import as_if_found
from chartline.stages.pipeline import annotate_notes
from chartline.stages.rules.links import link_votes
from tests.support import labelled, note


@pytest.mark.parametrize(
    ("language", "markup", "kept_from_the_date"),
    [
        ("en", "Compared with the {MRI|T b} of {2/3/2021|date ?}, a {cyst|P o} has appeared.", {"cyst"}),
        ("en", "The {mass|P bo} is larger in comparison to the {2021|date ?} {scan|T b}.", {"mass"}),
        ("en", "Compared with the {MRI|T b} of {2/3/2021|date ?}, which showed a {cyst|P b}, all is well.", set()),
        ("en", "The {MRI|T b} of {2/3/2021|date ?} showed a {cyst|P b}.", set()),
        ("en", "Transcribed by JR on {2/3/2021|date ?}. {Tonsillectomy|R b}.", {"Tonsillectomy"}),
        ("en", "A {fall|P b} prior to the {bypass|R b} in {2018|date ?}.", {"fall"}),
        ("en", "A {fall|P b} after the {bypass|R b} in {2018|date ?}.", set()),
        ("fr", "Comparativement à la {TEP|T b} du {3 mai|date ?}, {nodule|P o} pulmonaire.", {"nodule"}),
        ("fr", "Dicté le {3 mai|date ?} : {goutte|P bo}", {"goutte"}),
        ("fr", "{Né|O b} le {3 mai|date ?} par {césarienne|R b}.", set()),
        ("fr", "{Syncope|P b} avant sa {greffe|R b} de {2018|date ?}.", {"Syncope"}),
    ],
)
def test_a_date_that_is_not_the_events_own(resources, language, markup, kept_from_the_date):
    document = as_if_found(labelled(markup, language).document, resources.vocabulary)
    texts = {event.id: event.text for event in document.events}
    vetoes = [vote for vote in link_votes(document) if vote.weight < 0]
    assert {texts[vote.event] for vote in vetoes if vote.other == "t1"} == kept_from_the_date


@pytest.mark.parametrize(
    ("text", "dates"),
    [
        ("Colectomy and tonsillectomy in 2011 and 1992, respectively.", ["2011", "1992"]),
        ("Une thyroïdectomie et une hystérectomie, respectivement en 2016 et 2004.", ["2016", "2004"]),
    ],
)
def test_lists_are_paired_in_order(resources, text, dates):
    (document,) = annotate_notes([note(text)], resources)
    assert [event.date for event in document.events] == dates


def test_a_new_finding_takes_no_date_from_the_study_that_it_is_compared_with(resources):
    (document,) = annotate_notes([note("Compared with the CT of 01/05/2023, there is a new renal mass.")], resources)
    assert [event.text for event in document.events if event.date == "2023-01-05"] == ["CT"]
