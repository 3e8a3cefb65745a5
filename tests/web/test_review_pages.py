"""Reviewing, searching and filtering in Chromium, against a real server."""

import json
import re

from playwright.sync_api import expect

from tests.stages.timeline.support import written
from tests.web.support import entry_of
from tests.web.test_viewer import mark, panel, press


def downloaded(page, name):
    with page.expect_download() as download:
        press(page, name)
    return download.value.path().read_text(encoding="utf-8")


def test_a_stale_panel_is_refused_and_an_undo_is_one_signed_line(page, client, store):
    page.goto(f"{client.base_url}#patient=p")
    mark(page, "Hypertension").click()
    page.get_by_label("Your name").fill("Ben")
    rejection = {
        "kind": "reject",
        "patient_id": "p",
        "entry_id": entry_of(client, "hypertension")["id"],
        "author": "Ana",
    }
    client.post("/decisions", json=rejection).raise_for_status()
    press(page, "Confirm")
    expect(page.get_by_role("alert")).to_contain_text("has changed")
    press(page, "Show it as it is now")
    press(page, "Undo")
    expect(page.get_by_role("status")).to_have_text("undone")
    press(panel(page), "Close")
    press(panel(page), "Decisions")
    expect(panel(page).locator(".acts li")).to_have_text([re.compile("Rejected.*Ana.*Undone by Ben")])

    press(page, "Français")
    mark(page, "Coloscopie").click()
    press(page, "Corriger…")
    page.get_by_role("textbox", name="Date", exact=True).fill("2204")
    press(page, "Enregistrer")
    expect(page.get_by_role("alert")).to_contain_text("ne peut pas être daté dans le futur")


def test_an_event_is_added_and_entries_are_split_and_merged(page, client, store):
    store.save([written("2024-06-16", "🙂 She has asthma too.", note_id="missed")])
    page.goto(f"{client.base_url}#patient=p&note=missed")
    select = """(text) => {
        const node = document.createTreeWalker(text, NodeFilter.SHOW_TEXT).nextNode(), at = node.data.indexOf("asthma");
        getSelection().setBaseAndExtent(node, at, node, at + 7);
    }"""
    page.get_by_role("dialog").locator(".text").evaluate(select)
    page.get_by_role("dialog").get_by_label("Your name").fill("Ana")
    press(page, "Add the event")
    expect(panel(page).locator("blockquote mark")).to_have_text("asthma")
    assert entry_of(client, "asthma")["review"] == "confirmed"

    mark(page, "Appendectomy").click()
    panel(page).get_by_role("button", name="Another event").last.click()
    expect(mark(page, "Appendectomy")).to_have_count(2)
    press(page, "Merge…")
    page.get_by_label("The same event as").select_option(index=1)
    press(page, "Save")
    expect(mark(page, "Appendectomy")).to_have_count(1)
    panel(page).get_by_role("button", name="Never, for any patient").first.click()
    expect(panel(page).locator(".acts")).to_contain_text("Never read so")


def test_one_filter_holds_for_the_chart_the_list_a_download_and_a_reload(page, client):
    page.goto(f"{client.base_url}#patient=p")
    mark(page, "Colonoscopy").click()
    page.get_by_label("Filter entries").fill("surgery")
    expect(page.locator(".shown")).to_have_text("2 entries")
    expect(page.locator(".plot [data-entry]")).to_have_count(2)
    page.get_by_label("To", exact=True).fill("2024-06")
    expect(page.locator(".shown")).to_have_text("1 entry")
    press(page, "List")
    page.reload()
    expect(page.locator(".list .name")).to_have_text([re.compile("^Appendectomy")])
    assert [entry["concept"] for entry in json.loads(downloaded(page, "JSON"))["entries"]] == ["appendectomy"]

    page.goto(f"{client.base_url}#patient=q")
    page.goto(f"{client.base_url}#patient=p&all=1")
    assert "lymphoma" in downloaded(page, "CSV")
    assert '"concept":"fever"' in downloaded(page, "HTML")


def test_a_cohort_search_says_what_it_understood_and_lives_in_the_url(page, client):
    page.goto(str(client.base_url))
    page.get_by_label("Concept").fill("left breast cancer")
    press(page, "Search")
    expect(page.get_by_role("alert")).to_contain_text("leaves words out")
    page.get_by_label("Concept").fill("surgery")
    press(page, "Add a condition")
    page.get_by_label("Concept").last.fill("biopsie")
    page.get_by_text("Side, result, delay").last.click()
    page.get_by_label("Within").fill("60")
    press(page, "Search")
    page.reload()
    understood = ["With surgery or a kind of it", "With biopsy or a kind of it, within 60 days after the one above"]
    expect(page.locator(".understood li")).to_have_text(understood)
    expect(page.locator("tbody a")).to_have_text(["p", "Appendectomy", "Core biopsy (left)"])
    assert downloaded(page, "Download CSV").splitlines()[1] == "p,1,2024-02-03,2024-02-03,1,2024-03-12,2024-03-12"


def test_on_a_small_screen_what_was_chosen_is_in_sight(page, client, store):
    store.save([written("2024-06-16", "{Potassium|T o} {6.8|V}, then {potassium|T o} {5.1|V}.", note_id="twice")])
    page.set_viewport_size({"width": 800, "height": 1000})
    page.goto(f"{client.base_url}#patient=p")
    for value in ("6.8", "5.1"):
        chosen = mark(page, re.compile(f"Potassium.*{value}"))
        chosen.click()
        assert chosen.bounding_box()["y"] + chosen.bounding_box()["height"] <= panel(page).bounding_box()["y"]
        press(panel(page), "Close")
    page.set_viewport_size({"width": 375, "height": 800})
    page.goto(f"{client.base_url}#patient=breast")
    expect(page.get_by_role("button", name="17 mm")).to_be_visible()
    page.locator(".imaging").scroll_into_view_if_needed()
    expect(page.get_by_role("button", name="17 mm")).to_be_in_viewport(ratio=0.9)
    assert page.get_by_role("button", name="17 mm").bounding_box()["x"] > 150
