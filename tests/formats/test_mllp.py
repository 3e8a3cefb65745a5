import asyncio
import threading
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chartline.files import limits
from chartline.formats.hl7v2 import mllp
from chartline.formats.hl7v2.acknowledgement import Verdict, acknowledgements, header_of, receive
from chartline.formats.hl7v2.mllp import Deframer, Listener
from chartline.formats.items import Pending, ReadOptions
from chartline.records.errors import OutageError
from tests.formats.samples import framed, mdm, obx, segment

FIRST, SECOND = mdm().encode(), mdm(control="2").encode()


@given(st.lists(st.integers(0, 2 * len(FIRST) + 8)))
def test_frames_may_be_cut_anywhere(cuts):
    stream, deframer = framed(FIRST) + b"\r\n" + framed(SECOND), Deframer()
    edges = [0, *sorted(cuts), len(stream)]
    frames = [frame for a, b in pairwise(edges) for frame in deframer.feed(stream[a:b])]
    assert [frame.content for frame in frames] == [FIRST, SECOND]


def test_a_frame_that_was_begun_again_is_read_once():
    assert [frame.content for frame in Deframer().feed(framed(FIRST)[:50] + framed(SECOND))] == [SECOND]


def test_a_frame_that_is_too_large_is_refused_before_its_end_and_the_next_is_read(monkeypatch):
    monkeypatch.setattr(limits, "MESSAGE_BYTES", limits.MIB)
    deframer = Deframer()
    (refused,) = deframer.feed(b"\x0b" + FIRST + b"x" * limits.MIB)
    assert "limit of 1 MiB" in refused.refusal
    assert [frame.content for frame in deframer.feed(b"x" * limits.MIB + b"\x1c\r" + framed(SECOND))] == [SECOND]


@pytest.mark.parametrize(("error", "code"), [(OutageError("the database is away"), "AR"), (KeyError("Dupré"), "AE")])
def test_what_could_not_be_kept_is_never_accepted(error, code):
    def keep(*_):
        raise error

    verdict = receive(FIRST, ReadOptions(), keep)
    assert verdict.code == code
    assert "Dupr" not in verdict.cause


@pytest.mark.parametrize(
    ("asked", "accepted", "at_fault", "in_an_outage"),
    [
        ("|", "AA", "AE", "AR"),
        ("AL|AL", "CA AA", "CE", "CE"),
        ("AL|NE", "CA", "CE", "CE"),
        ("AL|", "CA", "CE", "CE"),
        ("NE|AL", "AA", "AE", "AR"),
        ("SU|ER", "CA", "AE", "AR"),
        ("ER|SU", "AA", "CE", "CE"),
        ("NE|NE", "", "", ""),
    ],
)
def test_the_answers_are_those_that_are_asked_for(asked, accepted, at_fault, in_an_outage):
    header = header_of(FIRST.replace(b"|2.5||||", f"|2.5|||{asked}".encode()))
    answers = [acknowledgements(header, Verdict(code)) for code in ("AA", "AE", "AR")]
    codes = [" ".join(answer.split(b"\rMSA|")[1][:2].decode() for answer in each) for each in answers]
    assert codes == [accepted, at_fault, in_an_outage]
    assert all(acknowledgements(header_of(answer), Verdict("AA")) == [] for answer in answers[0])


def test_a_last_fragment_may_be_sent_again_and_is_refused_without_its_start():
    last = "\r".join([segment("MSH", f2="^~\\&", f3="EHR", f9="MDM^T02", f14="a"), obx("Gout.")]).encode()
    options, kept = ReadOptions(pending=Pending()), []
    frames = (last, (mdm("T02", "Acne.") + "DSC|a").encode(), last, last)
    codes = [receive(frame, options, lambda notes, _: kept.extend(notes)).code for frame in frames]
    assert (codes, [note.text for note in kept]) == (["AE", "AA", "AA", "AA"], ["Acne.\nGout."] * 2)


def test_the_answer_waits_for_the_verdict_even_through_a_stop():
    entered, safe = threading.Event(), threading.Event()

    def slowly(_):
        entered.set()
        safe.wait(60)
        return Verdict("AA")

    async def converse():
        listener = Listener(slowly, lambda *_: None)
        reader, writer = await asyncio.open_connection("127.0.0.1", await listener.start("127.0.0.1", 0))
        writer.write(framed(FIRST))
        await asyncio.to_thread(entered.wait, 60)
        answer, stop = asyncio.create_task(reader.read()), asyncio.create_task(listener.stop())
        assert not (await asyncio.wait([answer, stop], timeout=0.2))[0]
        safe.set()
        assert b"MSA|AA|1" in await answer
        await stop
        writer.close()

    asyncio.run(converse())


def test_the_peer_that_has_been_idle_longest_makes_room(monkeypatch):
    monkeypatch.setattr(mllp, "_MOST_PEERS", 2)

    async def converse():
        listener = Listener(lambda _: Verdict("AA"), lambda *_: None)
        port, peers = await listener.start("127.0.0.1", 0), []
        for _ in range(3):
            peers.append(await asyncio.open_connection("127.0.0.1", port))
            peers[-1][1].write(framed(FIRST))
            assert b"MSA|AA" in await peers[-1][0].readuntil(b"\x1c\r")
        assert await peers[0][0].read() == b""
        peers[1][1].write(framed(SECOND))
        assert b"MSA|AA|2" in await peers[1][0].readuntil(b"\x1c\r")
        await listener.stop()
        for _, writer in peers:
            writer.close()

    asyncio.run(converse())
