from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest

from chartline.records.decision import Decision
from chartline.store import AccessLog, Browser, Retention, open_store
from chartline.vocabulary import load_vocabulary
from tests.cli.running import run
from tests.feeds.cases import CASES
from tests.feeds.support import deliver, emptied
from tests.privacy.support import TEXTS, annotated, views
from tests.store.support import as_bytes, dump, labels, rows

ASIDE = " They were here with her, as ever."
EVERYTHING = Retention(superseded=True, before=date.max)
VIEWS = ("timeline_entries", "entry_mentions")


def facts(store):
    return {name: found for name, found in views(store).items() if "patient_notes" not in name}


def stored_bytes(store, url):
    files = Path(url.removeprefix("sqlite:///")).parent.iterdir() if url.startswith("sqlite") else ()
    return repr(dump(store)).encode() + b"".join(file.read_bytes() for file in files)


def on(text, words, kind, **fields):
    begin = text.index(words)
    return Decision(
        kind=kind, patient_id="p", author="ana", note_id="n0", begin=begin, end=begin + len(words), **fields
    )


def test_an_old_note_loses_its_text_and_keeps_its_facts_and_decisions(store, url, resources):
    first = "She has asthma." + ASIDE + " " + TEXTS[0] + " No fever."
    old = annotated(resources, first, TEXTS[1] + ASIDE)
    secret = annotated(resources, "He has syphilis." + ASIDE, note_id="secret", confidentiality="restricted")
    recent = annotated(resources, "She has gout, says Newperson.", note_id="new", created_at=str(date.today()))
    store.save(old + secret + recent)
    (rejection,) = store.decide([on(first, "asthma", "reject")])
    # The decision's span moves.
    store.save(amended := annotated(resources, "Seen today. " + first, version=2))
    before, timeline, whole = facts(store), as_bytes(store), as_bytes(store.seen_with(True, None))

    assert "Would purge the text of 4" in run("purge", "--older-than", "1y", "--dry-run", "--db", url).err
    assert b"They were here" in stored_bytes(store, url)
    assert "Purged the text of 4" in run("purge", "--older-than", "1y", "--db", url).err
    assert [(each.action, each.patient_id) for each in AccessLog(store).latest(9)] == [("purge", "p")]
    assert b"They were here" not in stored_bytes(store, url)
    assert b"says Newperson" in stored_bytes(store, url)

    store.save(old + amended)
    store.expire()
    store.rebuild("p")
    assert b"They were here" not in stored_bytes(store, url)
    assert (facts(store), as_bytes(store), as_bytes(store.seen_with(True, None))) == (before, timeline, whole)
    assert [note.note_id for note in store.outdated("a newer model")[1]] == ["new0"]
    assert [each.state for each in store.decisions()] == ["active"]
    assert "asthma" not in labels(store)
    store.undo([rejection.id], "ana")
    assert "asthma" in labels(store)
    store.decide([on("Seen today. " + first, "Appendectomy", "reject")])
    assert "appendectomy" not in labels(store)
    assert "asthma" in Browser(store).documents("p", {("p", "", "n0")})["p", "", "n0"].note.text


def test_superseded_revisions_lose_their_text_and_the_winner_keeps_its_own(store, url, resources):
    store.save(annotated(resources, "She has asthma." + ASIDE, "She has gout." + ASIDE))
    store.decide([on("She has asthma.", "asthma", "confirm")])
    edit, retraction = annotated(resources, "She has asthma. She is well.", ASIDE, version=2)
    store.save([edit, replace(retraction, note=replace(retraction.note, status="retracted"))])
    before = views(store)
    assert "Purged the text of 3" in run("purge", "p", "--superseded", "--db", url).err
    assert (views(store), b"They were here" in stored_bytes(store, url)) == (before, False)
    assert [each.state for each in store.decisions()] == ["active"]
    assert "Purged the text of 0" in run("purge", "--superseded", "--db", url).err


@pytest.mark.parametrize("arguments", [(), ("--older-than", "10"), ("--older-than", "-1y"), ("q", "--superseded")])
def test_it_does_nothing_unless_told_plainly_what(tmp_path, resources, arguments):
    with open_store(url := f"sqlite:///{tmp_path}/db", resources.vocabulary) as store:
        store.save(annotated(resources, "She has asthma."))
        assert run("purge", *arguments, "--db", url, status=1).errors
        assert rows(store, "SELECT text FROM patient_notes") == [("She has asthma.",)]


@pytest.mark.parametrize("retention", [Retention(superseded=True), EVERYTHING], ids=["superseded", "all"])
def test_no_history_of_a_feed_loses_a_fact_to_a_purge_or_a_resend_after_it(retention):
    purged = kept = 0
    with open_store("sqlite://", load_vocabulary()) as store:

        def shown():
            return {name: rows(store, f"SELECT * FROM restricted_{name} ORDER BY 1, 2") for name in VIEWS}

        for name, (messages, _) in CASES.items():
            deliver(emptied(store), *messages)
            before = shown()
            for counts in [store.purge(patient_id, retention) for patient_id in store.patient_ids()]:
                purged, kept = purged + counts.purged, kept + counts.kept
            assert shown() == before, name
            deliver(store, *reversed(messages))
            assert shown() == before, name
    assert purged > 10 * kept
