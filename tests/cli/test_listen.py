"""`chartline listen` as a process of its own, with the `hl7` package's client."""

import socket
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager, suppress

import hl7
import pytest
from hl7.client import MLLPClient

from chartline.records.note import Note
from chartline.records.patient_change import PatientChange
from chartline.streaming.codec import decode
from tests.cli.running import BIOPSY, PNEUMONIA, dates_of, run, timeline
from tests.formats.samples import FIELDS, core, framed, mdm, message, segment
from tests.streaming.support import Stream

pytestmark = pytest.mark.usefixtures("own_folder")


@contextmanager
def listening(*arguments):
    command = [sys.executable, "-m", "chartline", "listen", "--port", "0", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            line = process.stderr.readline()
            assert line.startswith("Listening for MLLP on 127.0.0.1:"), line
            yield process, ("127.0.0.1", int(line.rpartition(":")[2]))
        finally:
            process.kill()


def verdict(answer):
    """MSA-1 to MSA-3."""
    return [str(field) for field in hl7.parse(answer.strip(b"\x0b\x1c\r").decode()).segment("MSA")[1:]]


def answers(connection):
    held = b""
    while chunk := connection.recv(4096):
        *whole, held = (held + chunk).split(b"\x1c\r")
        yield from map(verdict, whole)


def test_the_timeline_follows_an_original_an_edit_and_a_cancellation():
    original, edit = mdm("T02", BIOPSY), mdm("T08", BIOPSY.replace("March 12", "March 14"))
    with listening() as (process, address), socket.create_connection(address) as idle, MLLPClient(*address) as client:
        idle.sendall(framed(original)[:40])

        def dates_after(content):
            assert verdict(client.send_message(content)) == ["AA", "1"]
            return dates_of("biopsy", timeline("007"))

        assert dates_after(original) == ["2024-03-12"]
        assert dates_after(edit) == dates_after(original) == ["2024-03-14"]
        assert dates_after(mdm("T11", "")) == dates_after(edit) == []

        code, control, cause = verdict(client.send_message(mdm("T02", "secret", patient="", control="bad")))
        assert (code, control) == ("AE", "bad")
        assert "PID-3 names no patient" in cause
        assert verdict(client.send_message(message("ADT^A01")))[0] == "AA"

        client.send_message(message("ADT^A40", segment("MRG", f1="old")))
        with socket.create_connection(address, timeout=120) as slow:
            slow.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            for byte in framed(mdm("T02", PNEUMONIA, patient="old")):
                slow.sendall(bytes([byte]))
            assert next(answers(slow)) == ["AA", "1"]
        assert dates_of("pneumonia", timeline("007"))

        assert "address already in use" in run("listen", "--port", address[1], status=1).err
        process.terminate()
        log = process.stderr.read()
        assert process.wait() == 0
    assert log.endswith("Received 6 notes; 1 patient merge; 1 passed over; 1 refused.\n")
    assert "secret" not in log


def stored_ids():
    with closing(sqlite3.connect("chartline.db")) as database:
        return sorted(note_id for (note_id,) in database.execute("SELECT note_id FROM patient_notes"))


def test_killing_it_in_mid_stream_loses_no_acknowledged_note():
    ids = [f"{number:02}" for number in range(40)]
    stream = b"".join(framed(mdm("T02", BIOPSY, txa={"f12": name}, control=name)) for name in ids)
    acknowledged = []
    with listening() as (process, address), socket.create_connection(address, timeout=120) as feed:
        feed.sendall(stream[: len(stream) * 3 // 4])
        with suppress(ConnectionResetError):
            for code, control in answers(feed):
                assert code == "AA"
                acknowledged.append(control)
                if len(acknowledged) == 5:
                    process.kill()
    assert 5 <= len(acknowledged) < len(ids)
    assert set(acknowledged) <= set(stored_ids())
    with listening() as (_, address), socket.create_connection(address, timeout=120) as feed:
        feed.sendall(stream)
        feed.shutdown(socket.SHUT_WR)
        assert list(answers(feed)) == [["AA", name] for name in ids]
    assert stored_ids() == ids


@pytest.mark.kafka
def test_with_brokers_an_acknowledged_note_is_in_kafka(kafka_server):
    kafka_server.start()
    with closing(Stream(kafka_server.address)) as stream:
        settings = ("--brokers", kafka_server.address, "--topic-prefix", stream.names.prefix)
        with listening(*settings) as (process, address), MLLPClient(*address) as client:
            assert verdict(client.send_message(message("ADT^A40", segment("MRG", f1="old")))) == ["AA", "1"]
            assert verdict(client.send_message(mdm(charset="8859/1").encode("latin-1"))) == ["AA", "1"]
            process.kill()
        merge, sent = stream.messages(stream.names.notes)
    assert decode(PatientChange, merge).former.value == "old"
    assert (sent.key, core(decode(Note, sent))) == (b"007", FIELDS)
