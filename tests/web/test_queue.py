import json

import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from chartline.cli.main import app
from chartline.records.decision import Decision
from chartline.store import Target, decide_on_entry
from chartline.store.sampling import draw_sample, progress_of
from tests.stages.timeline.support import written
from tests.store.support import rows
from tests.web.support import on_both_databases
from tests.web.test_viewer import press


@pytest.fixture
def store(store):
    store.save([written("2024-01-01", "Has {gout|P bo}.", patient_id=f"g{number}") for number in range(12)])
    return store


@on_both_databases
def test_a_sample_keeps_what_was_found_wrong_and_gives_wilsons_interval(store, url):
    again, other, sample = (draw_sample(store, "gout", 10, seed) for seed in (7, 8, 7))
    _, waiting = progress_of(store, sample)
    assert progress_of(store, again)[1] == waiting != progress_of(store, other)[1]
    verdicts = [("reject", {}), ("correct", {"concept": "asthma"}), *[("confirm", {})] * 8]
    for item, (kind, changes) in zip(waiting, verdicts, strict=True):
        decision = Decision(kind=kind, patient_id=item.patient_id, author="ana", changes=changes)
        decide_on_entry(store, decision, Target(item.entry_id))
    found = json.loads(CliRunner().invoke(app, ["review", "report", "--format", "json", "--db", url]).stdout)
    assert (found["precision"], found["interval"]) == (0.8, [0.49, 0.943])
    assert found["errors"] == {"rejected": 1, "concept": 1}
    assert (
        "Precision 0.80 (95% interval 0.49 to 0.94)"
        in CliRunner().invoke(app, ["review", "report", "--db", url]).stdout
    )

    assert draw_sample(store, "gout", 10, None).population == 2
    assert progress_of(store.seen_with(False, frozenset("p")), sample)[0].right == 0
    store.erase(waiting[0].patient_id)
    assert not rows(store, f"SELECT 1 FROM sampled WHERE patient_id = '{waiting[0].patient_id}'")


def test_entries_are_judged_with_one_key(page, client, store):
    page.goto(f"{client.base_url}#page=review")
    page.get_by_label("Your name").fill("Ana")
    page.get_by_label("Concept").fill("gout")
    page.get_by_label("Entries").fill("3")
    press(page, "Draw a sample")
    expect(page.locator("blockquote")).to_have_text("Has gout.")
    steps = (
        ("1", "1 right, 0 wrong, 2"),
        ("2", "1 right, 1 wrong, 1"),
        ("0", "1 right, 0 wrong, 2"),
        ("4", "1 wrong, 1"),
    )
    for key, progress in steps:
        page.keyboard.press(key)
        expect(page.get_by_text(f"{progress} to judge")).to_be_visible()
    expect(page.get_by_text("Precision 50% (95% interval 10% to 91%)")).to_be_visible()
    expect(page.get_by_role("list", name="Kinds of error")).to_have_text("Concerns: 1")
