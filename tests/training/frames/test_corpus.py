"""The frames corpus, its linter, its variations and the metrics."""

from random import Random

import pytest

from chartline.records.errors import InputError
from chartline.training.frames.corpus import read_corpus
from chartline.training.frames.evaluation import gold_annotation, nearest_trigger
from chartline.training.frames.generation import Generator, read_grammars
from chartline.training.frames.metrics import Tally
from chartline.training.frames.variation import excerpt, restyled, swapped, terms_of
from tests.stages.frames.support import breast, report
from tests.support import REPOSITORY

CORPUS = REPOSITORY / "corpus/frames"


@pytest.fixture(scope="module")
def parts():
    return read_corpus(CORPUS, breast())


def test_the_corpus_is_large_enough_and_has_no_report_twice(parts):
    reports = [one for part in parts.values() for one in part]
    assert len({one.text for one in reports}) == len(reports) >= 120
    assert sum(one.header["lang"] == "fr" for one in reports) >= 80
    assert len(parts["test"]) >= 30


def test_the_grammars_give_sound_labels_of_every_kind():
    generator = Generator(breast(), read_grammars(CORPUS), Random(0))
    assert {m.label for _ in range(600) for m in generator.report().mentions} >= set(breast().labels) - {"exam"}


def test_variations_keep_each_frame_whole_and_true_to_its_mentions(parts):
    random, schema = Random(0), breast()
    for original in parts["train"]:
        terms = terms_of(schema)[original.header["lang"]]
        varied = restyled(swapped(excerpt(original, random), schema, terms, random), random)
        for frame in varied.frames:
            for mention in (varied.mentions[member] for member in frame.members):
                words = varied.text[mention.begin : mention.end]
                assert words == words.strip() != ""
                assert schema.stated[mention.label].items() <= frame.stated.items()


@pytest.mark.parametrize(
    ("markup", "message"),
    [
        ("{cyst|lump}", "none of the schema's"),
        ("{left|left a}", "0 triggers"),
        ("{left|left a} {right|right a} {cyst|lesion a}", "cannot hold left and right"),
        ("{ACR 2|score2 a} {5 mm|size a}", "takes no size"),
        ("{cyst|lesion a} {small|size a}", "no size_mm can be read"),
        ("{cyst|lesion a a2} {5 mm|size a}, was {9 mm|size a2}", "the same temporality"),
    ],
)
def test_faulty_labels_are_named(markup, message):
    with pytest.raises(InputError, match=message):
        report(markup)


@pytest.mark.parametrize(
    ("grammar", "message"),
    [
        (b"report:\n  <a>", "no rule 'a'"),
        (b"report:\n  <report>", "without end"),
        (b"a b", "line 1"),
        (b"\xe9", "UTF-8"),
    ],
)
def test_a_faulty_grammar_is_refused(tmp_path, grammar, message):
    for language in ("en", "fr"):
        (tmp_path / f"{language}.grammar").write_bytes(grammar)
    with pytest.raises(InputError, match=message):
        Generator(breast(), read_grammars(tmp_path), Random(0)).report()


def scored(gold, found):
    tally = Tally()
    tally.add(report(gold).text, *(gold_annotation(report(markup), breast()) for markup in (gold, found)))
    return [tally.f1()[metric] for metric in ("mention", "frame support", "frame label")]


GOLD = "{Left|left a} {cyst|lesion a} of {4 x 3 mm|size a}. The {cyst|lesion a2}."


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        (GOLD, [1, 1, 1]),
        ("{Left|left a} {cyst|lesion a} of {4 x 3 mm|size}. The {cyst|lesion b}.", [1, (4 / 5 + 1) / 2, 1 / 2]),
        ("{Left|left a} {cyst|lesion a} of 4 x 3 mm. The cyst.", [2 / 3, 2 * (4 / 5) / 3, 0]),
        ("{Left|right a} {cyst|lesion a} of {4 x 3 mm|size a}. The {cyst|lesion b}.", [3 / 4, (2 / 3 + 1) / 2, 1 / 2]),
        # A label of another frame of the same object is forgiven, and so is a boundary that is nearly right.
        ("{Left|left a} {cyst|lesion a} {of 4 x 3 mm|size a}. The {cyst|lesion b+left}.", [1, 1, 1]),
        ("{Left|left a} {cyst|lesion a} of {4 x 3 mm|size a}. The {cyst|lesion b+right}.", [1, 1, 1 / 2]),
    ],
)
def test_the_metrics_equal_a_count_on_paper(found, expected):
    assert scored(GOLD, found) == pytest.approx(expected)


def test_the_baseline_gives_each_attribute_to_the_nearest_trigger_alone():
    mentions = report("{Left|left}: {cyst|lesion} of {4 mm|size}, and a {mass|lesion}, {9 mm|size}.").mentions
    assert [sorted(clique.members) for clique in nearest_trigger(mentions, breast())] == [[0, 1, 2], [3, 4]]
