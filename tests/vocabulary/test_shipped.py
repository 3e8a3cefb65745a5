from collections import Counter, defaultdict

import pytest

from chartline.languages import LANGUAGES
from chartline.vocabulary import load_vocabulary
from chartline.vocabulary.shipped import read_names, read_shipped
from chartline.vocabulary.wording import split

VOCABULARY = load_vocabulary()


def test_keys_are_unique_and_parents_exist():
    keys = Counter(concept.key for concept, _ in read_shipped())
    assert len(keys) >= 6000
    assert [key for key, uses in keys.items() if uses > 1] == []
    assert {parent for concept in VOCABULARY.concepts for parent in concept.parents} <= keys.keys()
    assert all(0 <= concept.salience <= 1 and not concept.codes for concept in VOCABULARY.concepts)


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_name_leads_back_to_its_concept(language):
    astray = [
        name
        for concept in VOCABULARY.concepts
        for name in VOCABULARY.names(concept.key, language)
        if VOCABULARY.match(name, language, concept.category) is not concept
    ]
    assert astray == []
    assert all(concept.labels[language] for concept in VOCABULARY.concepts)


@pytest.mark.parametrize(
    ("key", "above"),
    [
        ("doxorubicin", {"doxorubicin", "chemotherapy", "medication"}),
        ("tamoxifen", {"endocrine-therapy"}),
        ("mastectomy", {"surgery"}),
        ("core-biopsy", {"biopsy"}),
        ("invasive-ductal-carcinoma", {"breast-cancer", "cancer"}),
        ("estrogen-receptor", {"hormone-receptor"}),
        ("readmission", {"admission"}),
    ],
)
def test_the_hierarchy(key, above):
    assert above <= VOCABULARY.ancestors(key)


def test_lasting_and_salience_are_inherited_unless_set():
    letrozole, cancer, biopsy, rash = map(VOCABULARY.get, ("letrozole", "colon-cancer", "core-biopsy", "rash"))
    assert (letrozole.lasting, cancer.lasting, biopsy.lasting) == (True, True, False)
    assert cancer.salience > rash.salience


def test_a_combination_names_its_ingredients():
    assert VOCABULARY.match("Exforge", "fr", "treatment").ingredients == ("amlodipine", "valsartan")
    ingredients = {key for concept in VOCABULARY.concepts for key in concept.ingredients}
    assert all(VOCABULARY.get(key) and "medication" in VOCABULARY.ancestors(key) for key in ingredients)


def test_no_name_belongs_to_two_concepts_of_a_category_unless_a_context_tells_them_apart():
    owners = defaultdict(set)
    for concept, written in read_shipped():
        for name in read_names(concept.key, written):
            if not name.cues:
                owners[concept.category, name.language, " ".join(split(name.text))].add(concept.key)
    assert {name: keys for name, keys in owners.items() if len(keys) > 1} == {}
