"""The rules alone, on labelled mentions. They may abstain on an event without flags, but must find every flag."""

import pytest

from chartline.stages.ner.gold import as_if_found
from chartline.stages.rules.attributes import attribute_votes
from tests.support import labelled

ENGLISH = [
    "No {rash|P o neg}, {itching|P o neg} or {hives|P o neg}, but has {swelling|P o}.",
    "Denies {nausea|P o neg}, {vomiting|P o neg}.",
    "No significant change in the {aneurysm|P bo}.",
    "{Pneumonia|P o hedged} cannot be excluded.",
    "{Embolism|P b neg} was ruled out.",
    "{Wheeze|P o neg}: no\n{Cough|P o}: yes",
    "{Troponin|T o}: negative",
    "Call if {fever|P a hypo} or {chills|P a hypo} develop.",
    "Probable {migraine|P o hedged}; {afebrile|P o neg}.",
    "Her sister has {lupus|P bo other}. Her husband reports {snoring|P o}.",
    "{Lymphoma|P b other} in her uncle. The patient herself has {eczema|P bo}.",
    "A mother of two with {colitis|P bo}. Her aunt, a mother of two, has {gout|P bo other}.",
    "The {effusion|P o neg} is no longer seen.",
    "☐ {Asthma|P bo neg} ☒ {Gout|P bo} [ ] {Stroke|P b neg}",
    "ROS: (-) {fever|P o neg} (+) {cough|P o} (-) {chills|P o neg}",
    "+{cough|P o}, -{chills|P o neg}. Ø {edema|P o neg}.\n-{asthma|P bo}, +{smoker|P bo}",
    "Denies the following:\n- {fever|P o neg}\n- {chills|P o neg}\nReports:\n- {cough|P o}",
    "No change in:\n- {edema|P bo}",
    "FAMILY HISTORY:\n{Glaucoma|P bo other}",
    "No growth of {Candida|P o neg}. No growth of the {tumor|P bo}.",
    "{Ulcer|P o right} of the right heel, and {cough|P o}",
    "{Nonischemic cardiomyopathy|P bo}. ROS -ve for {melena|P o neg}.",
    "{Influenza|P o neg} negative.",
    "The exam is inconsistent with {meningitis|P o neg}. Nothing argues against {gout|P o}.",
    "The film is inconsistent with {fracture|P o neg}, but the CT shows a {fracture|P o}.",
    "He came with {sepsis|P b}, and today's findings argue against {sepsis|P o neg}.",
    "This argues against an {abscess|P o neg}. He is inconsistent with {insulin|R bo}.",
    "{Left knee pain|P o left} and {bilateral edema|P o bilat}",
]
FRENCH = [
    "{Toux|P o}, Ø {fièvre|P o neg}, Ø de {dyspnée|P o neg}.",
    "Pas de {toux|P o neg} ni de {dyspnée|P o neg} mais une {asthénie|P o}.",
    "Pas de modification de la {masse|P bo}.",
    "On ne peut pas éliminer une {fracture|P o hedged}.",
    "{Tabac|P bo neg} : non\n{Alcool|P bo} : oui",
    "Consulter en cas de {saignement|P a hypo}.",
    "Son frère a un {diabète|P bo other}.",
    "{Mélanome|P b other} chez sa tante. Elle-même a un {psoriasis|P bo}.",
    "Mère de 3 enfants, suivie pour un {asthme|P bo}.",
    "Absence de :\r\n- {fracture|P o neg}\r\n- {luxation|P o neg}\r\n\r\n- {hématome|P o}",
    "Le scanner {infirme|O o} le diagnostic d'{occlusion|P o neg}. Tout plaide contre un {abcès|P o neg}.",
    "Rien ne plaide contre une {goutte|P o}.",
    "Cela n'exclut pas une {rechute|P o hedged}.",
    "{Entorse de la cheville droite|P o right}, {apyrétique|P o neg}",
]
FLAGGED = {"polarity": "pos", "modality": "actual", "experiencer": "patient", "laterality": None}


@pytest.mark.parametrize(("language", "markup"), [("en", m) for m in ENGLISH] + [("fr", m) for m in FRENCH])
def test_cues(resources, language, markup):
    document = as_if_found(labelled(markup, language).document, resources.vocabulary)
    votes = [vote for vote in attribute_votes(document) if vote.weight > 0]
    for event in document.events:
        expected = {
            (name, getattr(event, name)) for name, default in FLAGGED.items() if getattr(event, name) != default
        }
        assert {(vote.attribute, vote.value) for vote in votes if vote.event == event.id} == expected, event.text


@pytest.mark.parametrize(
    ("markup", "against"),
    [
        ("ACR 4A à droite, ACR 2 à gauche. {Microbiopsie|T a} à prévoir.", {"left", "right"}),
        ("ACR 4A à droite, ACR 2 à gauche. {Microbiopsie|T a} à prévoir à droite.", {"left"}),
        ("ACR 4A à droite, ACR 2 à gauche. {Biopsie|T a} conseillée.", {"left", "right"}),
        ("ACR 5 à droite, ACR 2 à gauche. {Tumorectomie|R a} prévue.", {"left", "right"}),
        ("ACR 2 à gauche. ACR 4A à droite. {Microbiopsie|T a} à prévoir.", set()),
        ("PTG droite en mars, gauche en juin. La {première intervention|R b} fut simple.", set()),
    ],
)
def test_a_sentence_that_names_both_sides_lends_neither_to_the_next(resources, markup, against):
    votes = attribute_votes(as_if_found(labelled(markup, "fr").document, resources.vocabulary))
    assert {vote.value for vote in votes if vote.rule == "laterality.both-named-before"} == against
