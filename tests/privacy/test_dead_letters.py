import json

import pytest

from chartline.app.letters import readable_original
from chartline.records.document import Document
from chartline.records.errors import InputError
from chartline.store import AccessLog, open_store
from chartline.streaming.codec import encode
from chartline.streaming.dead_letters import DeadLetter
from chartline.streaming.messages import Outgoing
from chartline.vocabulary import load_vocabulary
from tests.feeds.support import doc
from tests.stages.timeline.support import written
from tests.support import note

FIELDS = {"patient_id": "p", "note_id": "n", "created_at": "no date", "text": "Gout."}


@pytest.fixture
def store(tmp_path):
    with open_store(f"sqlite:///{tmp_path}/db", load_vocabulary()) as opened:
        yield opened


def show(store, value, allow_restricted=False, key=None):
    letter = DeadLetter(stage="ner", cause="", topic="t", partition=0, offset=1, failed_at=0, received_at=0, key=key)
    return readable_original(letter, Outgoing("t", key, value, {}), None, store.name, allow_restricted)


def between_stages(**fields):
    return encode("t", "p", Document(note("Gout.", **fields))).value


@pytest.mark.parametrize(
    "value",
    [
        between_stages(confidentiality="restricted"),
        json.dumps(FIELDS | {"confidentiality": "restricted"}).encode(),
        json.dumps(FIELDS | {"SENSITIVE_YN": "Y"}).encode(),
        json.dumps(FIELDS | {"confidentiality": "restricted"}).encode()[:-1],
        doc("T02", 1, "Gout.", f18="R").encode(),
        b"MSH|^~\\&|cut short, Gout",
    ],
)
def test_a_letter_that_may_be_restricted_is_withheld(store, value):
    with pytest.raises(InputError, match="--allow-restricted"):
        show(store, value)
    assert AccessLog(store).latest(1)[0].action == "refused dead letter"
    assert show(store, value, allow_restricted=True) == value


def test_a_letter_is_withheld_once_its_note_is_restricted_or_its_patient_erased(store):
    values = (between_stages(), json.dumps(FIELDS).encode(), b"Gout \xff")
    assert [show(store, value, key=b"p") for value in values] == list(values)
    store.save([written("2024-06-15", "{Gout|P o}.", note_id="n", confidentiality="restricted")])
    with pytest.raises(InputError, match="restricted"):
        show(store, values[0])
    store.erase("p")
    for value in values:
        with pytest.raises(InputError, match="erased"):
            show(store, value, allow_restricted=True, key=b"p")
