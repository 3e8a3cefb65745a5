"""Every form of an attribute follows its declaration on `Event`, or is held to it here."""

import gzip
import json
import re
import sqlite3
from contextlib import closing
from dataclasses import fields, replace

import pytest

from chartline.inference.model import Model
from chartline.records.entry import Entry
from chartline.records.mentions import ATTRIBUTES, ENTRY_ATTRIBUTES, EVENT_ATTRIBUTES
from chartline.stages.pipeline import annotate_notes
from chartline.stages.timeline import NoteRef, claims_of
from chartline.store.rows import claim_to_row, claims_from_rows
from chartline.training.corpora import labels
from chartline.training.corpora.example import ALL_LAYERS
from tests.stages.timeline.support import matcher, written
from tests.support import REPOSITORY, note

each_attribute = pytest.mark.parametrize("name", ATTRIBUTES)


@each_attribute
def test_the_avro_schema_has_it(name):
    document = json.loads((REPOSITORY / "schemas/document.avsc").read_text())
    event = next(field for field in document["fields"] if field["name"] == "events")["type"]["items"]
    values = EVENT_ATTRIBUTES[name]
    expected = {"name": name, "type": ["null", "string"] if None in values else "string", "default": values[0]}
    field = next((field for field in event["fields"] if field["name"] == name), {})
    assert field.items() >= expected.items(), f"schemas/document.avsc needs {json.dumps(expected)}, with a doc"
    assert set(filter(None, values)) <= set(re.findall(r"[\w/-]+", field["doc"]))


@each_attribute
def test_the_manual_lists_its_values(name):
    lines = (REPOSITORY / "docs/annotations.md").read_text().splitlines()
    rows = "".join(line for line in lines if line.startswith("|") and f"`{name}`" in line.split("|")[1])
    assert [value for value in EVENT_ATTRIBUTES[name] if f"`{value or 'null'}`" not in rows] == []


@each_attribute
def test_the_corpus_can_teach_each_value(name):
    assert name in ALL_LAYERS
    assert {(name, value) for value in EVENT_ATTRIBUTES[name][1:]} <= set(labels._FLAGS.values())


def test_entries_have_the_attributes_that_are_declared_for_them():
    defaults = {field.name: field.default for field in fields(Entry) if field.name in ATTRIBUTES}
    assert defaults == {name: ATTRIBUTES[name].default for name in ENTRY_ATTRIBUTES}


def test_a_bundle_that_lacks_an_attribute_gives_its_default(resources):
    model = Model(resources.model.bundle, resources.model.backend)
    del model.outputs.attributes["laterality"], model.outputs.attribute_columns["laterality"]
    notes = [note("She has left knee pain.")]
    assert [event.laterality for event in annotate_notes(notes, resources)[0].events] == ["left"]
    assert [event.laterality for event in annotate_notes(notes, replace(resources, model=model))[0].events] == [None]


def test_a_claim_is_stored_by_name():
    (claim,) = claims_of(written("2024-01-01", "No {mild left knee pain|P o neg little left}."), matcher())
    row = claim_to_row(claim)
    assert json.loads(row["claim"])["polarity"] == "neg"
    stored = (1, row["begin"], row["end"], row["text"], row["merge_key"], row["claim"])
    (read,) = claims_from_rows([stored], {1: claim.note})
    assert read == claim
    assert (read.attribute("degree"), read.attribute("type")) == ("little", "n/a")


def test_the_first_releases_claims_are_read_by_position(tmp_path):
    packed = REPOSITORY / "tests/deploy/released/0.1.0/database.sqlite.gz"
    (tmp_path / "old.db").write_bytes(gzip.decompress(packed.read_bytes()))
    with closing(sqlite3.connect(tmp_path / "old.db")) as database:
        rows = database.execute('SELECT 1, "begin", "end", text, merge_key, claim FROM mentions').fetchall()
    claims = {claim.text: claim for claim in claims_from_rows(rows, {1: NoteRef.of(note(""))})}
    mastectomy, fever = claims["Mastectomie"], claims["fever"]
    assert (mastectomy.signature.concept, mastectomy.language, mastectomy.date) == ("mastectomy", "fr", "2019")
    assert (fever.review, fever.corrected, fever.date) == ("corrected", ["date"], "2024-05")
