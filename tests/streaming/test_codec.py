import io
import json
import threading
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace
from uuid import UUID

import fastavro
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chartline.records.document import Document, Vectors
from chartline.records.errors import InputError, OutageError
from chartline.records.frame import Frame, FrameMention
from chartline.records.mentions import Event, Person, Relation, Section, Span, Time
from chartline.records.note import BARE_RETRACTION, note_from_mapping
from chartline.streaming import schemas
from chartline.streaming.codec import decode, decode_feed, encode, ids_in, to_plain
from chartline.streaming.messages import RECEIVED_HEADER, SCHEMA_HEADER, from_record
from chartline.streaming.registry import Registry
from tests.formats.samples import FIELDS, core, every_form, mdm, message, segment
from tests.streaming.support import MARKER, incoming, note

NOTE = replace(note_from_mapping(note("007", version=2**62, metadata={"ward": "é"})), received_at=5)
DOCUMENT = Document(
    NOTE,
    language="en",
    sections=(Section(0, 9, "history"),),
    sentences=(Span(0, 9),),
    events=(Event(id="e1", begin=0, end=3, text="She", head=Span(0, 3), category="test", confidence=0.973),),
    times=(Time(id="t1", begin=4, end=7, text="has", time_class="date", value="2024"),),
    people=(Person(id="p1", begin=0, end=3, text="She", pronoun=True),),
    relations=(Relation("contains", "t1", "e1"),),
    chains=(("e1", "p1"),),
    frames=(
        Frame(
            "lesion",
            {"clock": 10.5, "size_mm": 8, "organ": "breast"},
            (FrameMention(0, 3, "She", "trigger", Span(0, 9)),),
        ),
    ),
    bundle="abc",
    vectors=Vectors(2, b"\x00\xff", b"\x80\x01"),
)
ENCODED_NOTE = encode("topic", "p1", NOTE).value


def decode_note(*arguments):
    (read,) = decode_feed(*arguments)
    return read


def body(schema, record) -> bytes:
    buffer = io.BytesIO()
    fastavro.schemaless_writer(buffer, schema, record)
    return buffer.getvalue()


def from_another_release(change_fields, record):
    definition = json.loads(schemas.current("Document").canonical)
    schema = schemas.schema_from(definition | {"fields": change_fields(definition["fields"])})
    return incoming(b"\xc3\x01" + schema.fingerprint + body(schema.parsed, record), {SCHEMA_HEADER: schema.canonical})


def test_a_document_comes_back_equal():
    read = decode(Document, incoming(encode("topic", "p1", DOCUMENT).value))
    assert read == DOCUMENT
    assert json.dumps(read.frames[0].fields) == '{"clock": 10.5, "size_mm": 8, "organ": "breast"}'


def test_a_later_release_is_read_through_the_header():
    added = {"name": "later", "type": "string"}
    message = from_another_release(lambda fields: [added, *fields], to_plain(DOCUMENT) | {"later": "x"})
    assert decode(Document, message) == DOCUMENT
    with pytest.raises(InputError, match="unknown schema"):
        decode(Document, replace(message, headers={SCHEMA_HEADER: schemas.current("Document").canonical}))


def test_fields_that_an_earlier_release_lacks_take_their_defaults():
    message = from_another_release(lambda fields: [f for f in fields if f["name"] != "chains"], to_plain(DOCUMENT))
    assert decode(Document, message) == replace(DOCUMENT, chains=())


def test_a_note_is_not_taken_for_a_document():
    with pytest.raises(InputError, match=r"not a chartline\.Document"):
        decode(Document, incoming(ENCODED_NOTE))


def test_json_keeps_ids_and_offsets():
    read = decode_note(incoming(b'\xef\xbb\xbf {"patient_id": "007", "note_id": 12, "created_at": "2024-06-15", '
                                b'"text": "a\\u0000\\ud800\nb", "other": []}'))  # fmt: skip
    assert (read.patient_id, read.note_id, read.text) == ("007", "12", "a\ufffd\ufffd\nb")


@pytest.mark.parametrize("form", every_form())
def test_a_note_that_ingest_takes_is_taken(form):
    assert core(decode_note(incoming(every_form()[form]))) == FIELDS


def test_dates_and_keys_are_spelled_as_for_ingest():
    row = {"MRN": "7", "note_id": "n", "Note Date": "03/04/2024", "Texte": "Fièvre"}
    message = incoming(json.dumps(row, ensure_ascii=False).encode("cp1252"))
    read = decode_note(message, None, True)
    assert (read.patient_id, read.created_at, read.text) == ("7", "2024-04-03", "Fièvre")
    with pytest.raises(InputError, match="--date-order"):
        decode_feed(message)
    assert (
        decode_note(incoming(encode("t", "k", replace(NOTE, created_at="15/06/2024", received_at=None)).value)).day
        == NOTE.day
    )


def test_what_readers_say_of_a_message_survives_the_stream():
    merge = message("ADT^A40", segment("MRG", f1="old"))
    for sent in decode_feed(incoming((mdm(txa={"f19": "AV"}) + mdm("T11") + merge).encode())):
        assert decode_note(incoming(encode("t", "k", sent).value)) == sent


def test_an_avro_retraction_with_the_default_version_is_bare():
    sent = replace(NOTE, status="retracted", version=1)
    stamped, unstamped = (encode("t", "k", each).value for each in (sent, replace(sent, received_at=None)))
    assert [decode_note(incoming(value)).version for value in (stamped, unstamped)] == [1, BARE_RETRACTION]


def test_the_stamp_is_set_once():
    value = json.dumps(note("n1")).encode()
    first, again, next_one = (decode_note(incoming(value, offset=offset)).received_at for offset in (999, 999, 1000))
    assert first == again < next_one
    assert decode_note(incoming(value, {RECEIVED_HEADER: b"42"})).received_at == 42
    assert decode_note(incoming(ENCODED_NOTE)) == NOTE


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (None, "empty"),
        (b"\xff\xfe\xfd" + MARKER.encode(), "not valid Avro or JSON"),
        (b"[" * 100_000, "not valid Avro or JSON"),
        (json.dumps([note("n1"), MARKER]).encode(), "must be a JSON object"),
        (json.dumps(note("n1", created_at=MARKER)).encode(), "'created_at' is not a whole and real date"),
        (b"\xc3\x01abcdefgh" + MARKER.encode(), "unknown schema"),
        (b"\x00\x00\x00\x00\x07" + MARKER.encode(), "CHARTLINE_SCHEMA_REGISTRY"),
        (ENCODED_NOTE[:-9], "not valid Avro"),
        (ENCODED_NOTE + ENCODED_NOTE, "bytes after"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_bad_message_is_named_and_not_quoted(value, cause):
    with pytest.raises(InputError, match=cause) as raised:
        decode_note(incoming(value))
    assert MARKER not in str(raised.value)


@given(st.integers(0, len(ENCODED_NOTE) - 1), st.binary(min_size=1, max_size=12))
def test_a_damaged_message_is_a_note_or_an_input_error(at, damage):
    try:
        assert decode_feed(incoming(ENCODED_NOTE[:at] + damage + ENCODED_NOTE[at + len(damage) :]))
    except InputError as error:
        assert MARKER not in str(error)


MAP = {"type": "record", "name": "org.example.Ward", "fields": [{"name": "name", "type": "string"}]}
FEED_FIELDS = [
    *({"name": name, "type": "string"} for name in ("patient_id", "note_id", "text")),
    {"name": "created_at", "type": {"type": "int", "logicalType": "date"}},
]


GUID = UUID(int=2**100 + 7)
TYPED_IDS = {
    "type": "record",
    "name": "Row",
    "fields": [
        {"name": "patient_id", "type": {"type": "bytes", "logicalType": "decimal", "precision": 18, "scale": 0}},
        {"name": "note_id", "type": {"type": "string", "logicalType": "uuid"}},
        *FEED_FIELDS[2:],
    ],
}


def feed_schema(ward) -> dict:
    return {"type": "record", "name": "org.example.Letter", "fields": [*FEED_FIELDS, {"name": "ward", "type": ward}]}


@pytest.fixture
def registry():
    """A stand-in that gives the answers of a registry's REST API."""
    reference = {"name": MAP["name"], "subject": "ward", "version": 1}
    answers = {
        "/schemas/ids/7": (200, {"schema": json.dumps(feed_schema(MAP["name"])), "references": [reference]}),
        "/subjects/ward/versions/1": (200, {"schema": json.dumps(MAP)}),
        f"/schemas/guids/{GUID}": (200, {"schema": json.dumps(feed_schema(MAP))}),
        "/registry/v2/ids/globalIds/3?dereference=true": (200, feed_schema(MAP)),
        "/schemas/ids/11": (200, {"schema": json.dumps(TYPED_IDS)}),
        "/schemas/ids/8": (404, {"error_code": 40403}),
        "/schemas/ids/9": (200, {"schema": "", "schemaType": "PROTOBUF"}),
        "/schemas/ids/10": (500, {"error_code": 50001}),
    }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            allowed = self.headers["Authorization"] == "Basic dXNlcjpzZWNyZXQ="
            status, answer = answers.get(self.path, (404, {"error_code": 404})) if allowed else (401, {})
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def framed(schema_id: int):
    record = note("n1", created_at=datetime(2024, 6, 15, tzinfo=UTC).date(), ward={"name": "east"})
    return incoming(b"\x00" + schema_id.to_bytes(4) + body(feed_schema(MAP), record))


def test_confluent_framing_is_read_with_the_feeds_own_schema(registry):
    read = decode_note(framed(7), Registry(registry, "user", "secret"))
    assert replace(read, received_at=None) == note_from_mapping(note("n1"))


@pytest.mark.parametrize(
    "header",
    [
        ("__value_schema_id", b"\x01" + GUID.bytes),
        ("__value_schema_id", (7).to_bytes(5)),
        ("apicurio.value.contentId", (7).to_bytes(8)),
        ("apicurio.value.globalId", (3).to_bytes(8)),
    ],
)
def test_a_schemas_id_may_be_in_a_header(registry, header):
    record = SimpleNamespace(topic="t", partition=0, offset=0, key=None, value=framed(7).value[5:], headers=[header])
    message = from_record(record, 1)
    read = decode_note(message, Registry(registry, "user", "secret"))
    assert replace(read, received_at=None) == note_from_mapping(note("n1"))
    assert decode_note(replace(message, value=json.dumps(note("n1")).encode())) == read


def test_json_in_a_registrys_framing_needs_no_registry():
    read = decode_note(incoming((7).to_bytes(5) + json.dumps(note("n1")).encode()))
    assert replace(read, received_at=None) == note_from_mapping(note("n1"))


def test_a_refused_notes_ids_are_found_for_its_dead_letter():
    ids = {"patient_id": "p1", "source": "", "note_id": "007"}
    for value in (
        json.dumps(note("007", created_at="soon")).encode(),
        encode("t", "k", replace(NOTE, status="x")).value,
    ):
        with pytest.raises(InputError):
            decode_feed(incoming(value))
        assert ids_in(incoming(value), None) == ids
    assert ids_in(incoming(ENCODED_NOTE[:-9]), None) == ids_in(incoming(b'{"patient_id": []}'), None) == {}


def test_ids_may_have_avros_logical_types(registry):
    row = note(GUID, patient_id=Decimal(1200), created_at=NOTE.day)
    read = decode_note(incoming((11).to_bytes(5) + body(TYPED_IDS, row)), Registry(registry, "user", "secret"))
    assert (read.patient_id, read.note_id) == ("1200", str(GUID))


@pytest.mark.parametrize(
    ("schema_id", "path", "password", "error"),
    [
        (8, "", "secret", InputError),
        (9, "", "secret", InputError),
        (10, "", "secret", OutageError),
        (7, "", "wrong", OutageError),
        (7, "/wrong", "secret", OutageError),
    ],
)
def test_only_the_registrys_own_word_condemns_a_message(registry, schema_id, path, password, error):
    with pytest.raises(error):
        decode_note(framed(schema_id), Registry(registry + path, "user", password))
