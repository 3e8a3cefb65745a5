"""Records written in the corpus's mark-up, and a real server on a free port of loopback."""

import threading
from contextlib import contextmanager
from dataclasses import replace
from urllib.parse import quote

import httpx
import pytest

from chartline.app.serving import web_backend
from chartline.records.document import Document
from chartline.records.frame import Frame, FrameMention
from chartline.records.mentions import Span
from chartline.web.access import Access
from chartline.web.app import create_app
from chartline.web.server import http_server, listen, url_of
from tests.stages.timeline.support import written
from tests.support import note

TOKEN = "a-token-of-enough-letters"
SECRET = "xylophonist"
ODD_PATIENT = '=SUM(1)/<script>alert("p")</script>\'; --?#%2F é'
ODD_NOTE = "a/b<img src=x onerror=alert('n')>&\"timeline"
ODD_WORDS = "=SUM(A1) </script><script>alert('x')</script> \"spots\""

_FIRST = (
    "Has had {hypertension|P bo from:h} since {2015|date 2015 #h}. No {fever|P o neg}. Her aunt had "
    "{lymphoma|P b other}.\n{Core biopsy|T b left in:t} on {3/12/2024|date 2024-03-12 #t}. "
    "{Colonoscopy|T b in:c} in {January 2024|date 2024-01 #c}. "
    "{Appendectomy|R b in:a} on {2/3/2024|date 2024-02-03 #a}."
)
_SECOND = (
    "The {core biopsy|T b left in:t} of {3/12/2024|date 2024-03-12 #t} is reviewed. Takes "
    "{tamoxifen|R bo from:s} {20 mg|V} since {4/2/2024|date 2024-04-02 #s}. Possible {pneumonia|P o hedged}. "
    "{Hypertension|P bo} is stable.\n{Mastectomy|R a left in:m} on {9/3/2024|date 2024-09-03 #m}. "
    "{Appendectomy|R b in:a} on {2/5/2024|date 2024-02-05 #a}."
)


def record():
    """Patient p has two notes that are read, one that is skipped and one that is restricted."""
    secret = f"The {SECRET} has {{{SECRET} syphilis|P o}} and {{hypertension|P bo}}."
    odd = f"🙂 👩‍⚕️ 𝒳 <b>Seen</b> for {{{ODD_WORDS}|P o}}, then 🙂 a {{CT|T b in:t}} on {{5/6/2024|date 2024-05-06 #t}}."
    documents = [
        written("2024-03-15", _FIRST, note_id="first", note_type="consultation"),
        written("2024-06-15", _SECOND, note_id="second", note_type="progress"),
        Document(note("Kein Fieber.", note_id="german", created_at="2024-06-20"), "de", "not read", bundle="first"),
        written("2024-07-01", secret, note_id="secret", confidentiality="restricted"),
        written("2024-05-08", odd, patient_id=ODD_PATIENT, note_id=ODD_NOTE, source="s/1", note_type="<i>odd</i>"),
        written("2022-02-01", "{Doxorubicin|R b in:t} on {1/20/2022|date 2022-01-20 #t}.", patient_id="q"),
        report("2022-01-10", 8, 3),
        report("2022-07-11", 11, 3),
        report("2023-01-16", 17, 4, subcategory="C"),
    ]
    return list(map(_with_date_sources, documents))


def _with_date_sources(document):
    """The labels link events to times, but leave it to a stage to say which time gave the date."""
    linked = {end: other for r in document.relations for end, other in ((r.source, r.target), (r.target, r.source))}
    return replace(document, events=tuple(replace(e, date_source=linked.get(e.id)) for e in document.events))


def report(day, size, score, **letter):
    """An ultrasound of patient "breast", in which the side governs two sentences and the size only its own."""
    text = f"🙂 Ultrasound.\nLeft breast: a mass at 2 o'clock. It measures {size} mm.\nBI-RADS {score}."

    def span(first, last):
        return Span(text.index(first), text.index(last) + len(last))

    def mention(words, role, scope=None):
        own = span(words, words)
        return FrameMention(own.begin, own.end, words, role, scope or own)

    common = {"laterality": "left", "temporality": "overlap"}
    side = mention("Left", "laterality", span("Left", " mm"))
    parts = (mention("mass", "trigger"), side, mention(f"{size} mm", "size", span("It measures", " mm")))
    frames = (
        Frame("lesion", common | {"organ": "breast", "clock": 2, "size_mm": size}, parts, "o1"),
        Frame("risk_score", common | {"score": score} | letter, (mention(f"BI-RADS {score}", "trigger"),), "o2"),
        Frame("lesion", {"lobe": "left", "volume": 1.5}, (mention("Ultrasound", "trigger"),), "o3", "thyroid"),
    )
    return replace(written(day, text, patient_id="breast"), frames=frames)


def path(*segments):
    return "/" + "/".join(quote(segment, safe="") for segment in segments)


def entry_of(client, concept, patient_id="p"):
    entries = client.get(path("patients", patient_id, "timeline"), params={"all": True}).json()["entries"]
    (found,) = (entry for entry in entries if entry["concept"] == concept)
    return found


def serving(store, resources=None, publish=None, **access):
    """Gives a client. `resources` is a function, which is called only if a note is annotated."""
    rules = Access(**access)
    return served(create_app(web_backend(store, resources, publish), rules), rules)


@contextmanager
def served(app, rules):
    server = http_server(app)
    with listen("127.0.0.1", 0, rules) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        client = httpx.Client(base_url=url_of(listener), timeout=120, trust_env=False, verify=False)
        thread.start()
        try:
            with client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


on_both_databases = pytest.mark.parametrize(
    "url", ["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)], indirect=True
)
