"""The rules that back the network up, on mentions that it has left unlinked."""

import pytest

from chartline.stages.frames.decoding import place
from chartline.stages.frames.model import frames_model
from chartline.stages.frames.rules import apply_rules
from tests.stages.frames.support import breast, report


@pytest.fixture
def stated(resources):
    def run(markup, field):
        model, gold = frames_model(resources.model.bundle), report(markup)
        placed = place(gold.mentions, model.reader.read(gold.segmented()), model.columns)
        cliques = apply_rules(gold.frames, gold.mentions, placed, gold.text, breast())
        return ["+".join(clique.stated[field]) for clique in cliques]

    return run


@pytest.mark.parametrize(
    ("markup", "sides"),
    [
        ("{Bilateral|both} simple {cysts|lesion}.", ["left+right"]),
        ("A {left|left a} {mass|lesion a} and a {cyst|lesion}.", ["left", ""]),
        ("Pain on the {left|left}. A {cyst|lesion}.", [""]),
        (
            "{Left|left} breast:\nNormal skin.\nA {mass|lesion}.\nSein {droit|right}\nUn {kyste|lesion}.",
            ["left", "right"],
        ),
        ("{Left|left}:\nNormal.\nCONCLUSION:\nA {cyst|lesion}.", [""]),
        ("{Left|left}:\nNormal.\n{ACR 1|score1}\n{Right|right}:\nNormal.\n{ACR 2|score2}", ["left", "right"]),
        ("{Left|left}:\nNormal.\n{Right|right}:\nNormal.\n{ACR 1|score1}", [""]),
    ],
)
def test_an_unknown_side_comes_from_the_sentence_or_the_heading(stated, markup, sides):
    assert stated(markup, "laterality") == sides


def test_a_size_is_recalled_only_beside_another(stated):
    assert stated("{Mass|lesion a b} of {12 mm|size a}, up from {8 mm|size b}.", "temporality") == ["overlap", "before"]
    assert stated("A scar versus {8 mm|size a} {mass|lesion a}.", "temporality") == ["overlap"]
