"""The medication list and the plots of results, in Chromium."""

from playwright.sync_api import expect

from tests.stages.timeline.support import detailed

NOTES = {
    "2024-01-10": "Takes {warfarin|R bo} {5 mg|dose} {daily|freq} and {levothyroxine|R bo} {75 mcg|dose} {PO|route} "
    "{daily|freq}. {TSH|T o} {9.4 mIU/L|V}, {high|V}.",
    "2024-03-05": "{TSH|T o} {6.1 mIU/L|V}. Raise {levothyroxine|R bo change} to {100 mcg|dose}.",
    "2024-06-01": "{TSH|T o} {0.0125 mIU/L|V}, {low|V}. Hold {warfarin|R bo hold} for {<b>bleeding|reason}.",
}


def test_drugs_with_their_history_and_results_with_their_plot(page, client, store):
    store.save([detailed(day, markup, patient_id="t") for day, markup in NOTES.items()])
    page.goto(f"{client.base_url}#patient=t")
    expect(page.get_by_role("region", name="Current treatments").locator(".name")).to_have_text(
        ["Levothyroxine 100 mcg"]
    )
    drugs, results = (page.get_by_role("region", name=name, exact=True) for name in ("Medications", "Results"))
    drugs.get_by_text("History (1)").click()
    expect(drugs.get_by_role("button")).to_have_text(
        [
            "Levothyroxine 100 µg, oral, daily since 5 Mar 2024",
            "75 µg, oral, daily changed taken until 5 Mar 2024",
            "Warfarin 5 mg, daily on hold (<b>bleeding) taken until 1 Jun 2024",
        ]
    )
    plot = results.locator("svg")
    expect(plot).to_have_attribute("aria-label", "3 values, lowest 0.0125, highest 9.4")
    assert [plot.locator(mark).count() for mark in ("polygon.high", "circle", "polygon.low")] == [1, 1, 1]
    results.get_by_text("2 other results").click()
    results.get_by_role("button", name="9.4 mIU/L high").click()
    expect(page.get_by_role("complementary").locator("blockquote")).to_have_text("TSH 9.4 mIU/L, high.")
