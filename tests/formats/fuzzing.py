"""Damages every form of a note at random, under a cap on memory: `python -m tests.formats.fuzzing ROUNDS`."""

import json
import random
import resource
import sys
import time
from collections import Counter

from chartline.formats.hl7v2.acknowledgement import acknowledgements, header_of, receive
from chartline.formats.hl7v2.mllp import Deframer
from chartline.formats.reading import Fault, ReadOptions
from chartline.records.note import Note
from tests.formats import samples

MEMORY_BYTES, SECONDS_FOR_ONE = 1024**3, 10
TOKENS = [
    *(bytes([byte]) for byte in b'|^~\\&\r\n\t",;{}[]<>:-/ 09\x00\x0b\x1c\xff\xc3'),
    *(
        b"\\.sp99999999\\",
        b"\\XD800\\",
        b"\\u-1",
        b"\\bin9",
        b"\\ud800",
        b"\\ansicpg0",
        b"MSH|^~\\&|",
        b"ADD|",
        b"<div>",
    ),
    *(b"null", b"1e999", b"99999999", b"00000000", b"+9999", "²".encode(), "٣".encode(), b"<!--", b"charset=hex"),
]
VALUES = [None, True, 7, 1.5, "", "x", "#", "data:,", "0000-00-00", "\ud800", [], [[]], [None], {}, {"a": {}}]


def damaged(content, rng):
    data = bytearray(content)
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(data) + 1)
        end = start + rng.choice((0, 0, 1, 1, 5, 40, len(data)))
        repeats = rng.choice((1, 1, 1, 1, 1, 1, 3, 3000))
        data[start:end] = rng.choice((b"", rng.choice(TOKENS), rng.choice(TOKENS), data[start : start + 20])) * repeats
    return bytes(data)


def reshaped(value, rng):
    if rng.random() < 0.06:
        return rng.choice(VALUES)
    if isinstance(value, dict):
        return {key: reshaped(item, rng) for key, item in value.items()}
    return [reshaped(item, rng) for item in value] if isinstance(value, list) else value


def seeds():
    markup = [samples.rtf(samples.TEXT), f"<html><table><tr><td>{samples.TEXT}</table>", samples.TEXT]
    merge = samples.message("ADT^A40", samples.segment("MRG", f1="old"))
    replacement = samples.mdm("T10", txa={"f8": "202406161200+0200", "f13": "n0"})
    table = "mrn,id,line,date,dob,text\np,n,1,6/15/24 9:30 PM -05:00,3 mars 1950,a\np,n,2,45458.5,,b\n"
    return [*samples.every_form().values(), *(text.encode() for text in (*markup, merge, replacement, table))]


def check(content, options):
    items = samples.read(content, **options)
    for item in items:
        assert not isinstance(item, Fault) or (0 < len(item.cause) < 300 and "Dupr" not in item.cause), item
        if isinstance(item, Note):
            assert item.day and item.text.encode() is not None
    for frame in Deframer().feed(b"\x0b" + content + b"\x1c\r") if b"MSH" in content[:9] else ():
        verdict = receive(frame.content, ReadOptions(), lambda *_: None)
        assert "could not be processed" not in verdict.cause, verdict
        assert all(answer.startswith(b"MSH") for answer in acknowledgements(header_of(frame.content), verdict))
    return items


def main(rounds):
    forms, outcomes = seeds(), Counter()
    relation = [{"code": "replaces", "target": {"reference": "DocumentReference/a"}}] * 2
    resources = samples.bundle(samples.document_reference(relatesTo=relation, meta={"versionId": "2"}))
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    for seed in range(rounds):
        rng, started = random.Random(seed), time.process_time()
        if seed % 5:
            content = damaged(rng.choice(forms), rng)
        else:
            content = json.dumps(reshaped(rng.choice((resources, [samples.FIELDS])), rng)).encode()
        try:
            outcomes.update(type(item).__name__ for item in check(content, rng.choice(({}, samples.FILLED))))
            assert time.process_time() - started < SECONDS_FOR_ONE
        except BaseException as error:
            error.add_note(f"seed {seed}")
            raise
    print(json.dumps(outcomes))


if __name__ == "__main__":
    main(int(sys.argv[1]))
