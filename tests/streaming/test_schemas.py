"""The schemas, judged by Apache's own Avro library."""

import io
import json
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import get_args, get_type_hints

import avro.io
import avro.name
import avro.schema
import pytest
from avro.compatibility import ReaderWriterCompatibilityChecker, SchemaCompatibilityType

from chartline.records.document import Document
from chartline.records.note import note_from_mapping
from chartline.records.patient_change import PatientChange
from chartline.stages.pipeline import run_stage
from chartline.streaming import schemas
from chartline.streaming.codec import encode, from_plain
from chartline.streaming.dead_letters import DeadLetter
from chartline.streaming.steps import TimelineChanged
from tests.streaming.support import note

RELEASES = sorted((schemas.FOLDER / "released").iterdir())


def apache_schemas(folder: Path) -> dict:
    names = avro.name.Names()
    paths = [folder / name for name in schemas.FILES if (folder / name).exists()]
    return {path.name: avro.schema.make_avsc_object(json.loads(path.read_text()), names) for path in paths}


def reads(reader, writer) -> bool:
    result = ReaderWriterCompatibilityChecker().get_compatibility(reader, writer)
    return result.compatibility is SchemaCompatibilityType.compatible


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_each_release_and_this_one_read_each_other(release):
    current, released = apache_schemas(schemas.FOLDER), apache_schemas(release)
    assert released
    for name, old in released.items():
        assert reads(current[name], old), f"{name} cannot read {release.name}: give each new field a default"
        assert reads(old, current[name]), f"{release.name} cannot read {name}: remove no field that lacks a default"


def test_the_check_notices_a_new_field_without_a_default():
    definition = json.loads((schemas.FOLDER / "note.avsc").read_text())
    definition["fields"].append({"name": "ward", "type": "string"})
    assert not reads(avro.schema.parse(json.dumps(definition)), apache_schemas(RELEASES[0])["note.avsc"])


def _record_fields(kind, found: dict) -> dict:
    if is_dataclass(kind):
        found[f"chartline.{kind.__name__}"] = {each.name for each in fields(kind)}
    for inner in get_type_hints(kind).values() if is_dataclass(kind) else get_args(kind):
        _record_fields(inner, found)
    return found


def test_the_schemas_document_every_field_of_the_records():
    assert {path.name for path in schemas.FOLDER.glob("*.avsc")} == set(schemas.FILES)
    names = avro.name.Names()
    for name in schemas.FILES:
        avro.schema.make_avsc_object(json.loads((schemas.FOLDER / name).read_text()), names)
    described = {name: {field.name for field in record.fields if field.doc} for name, record in names.names.items()}
    assert described == _record_fields(tuple[Document, PatientChange, DeadLetter, TimelineChanged], {})


def test_apache_avro_reads_what_a_stage_writes(resources):
    document = Document(note_from_mapping(note("n1", "Fièvre et toux depuis le 12/03/2024 🙂. Pas de douleur.")))
    for stage in ("segmentation", "ner"):
        (document,) = run_stage(stage, [document], resources)
    schema, value = apache_schemas(schemas.FOLDER)["document.avsc"], encode("topic", "p1", document).value
    assert value[:10] == b"\xc3\x01" + schema.fingerprint()
    read = avro.io.DatumReader(schema).read(avro.io.BinaryDecoder(io.BytesIO(value[10:])))
    assert from_plain(Document, read) == document
