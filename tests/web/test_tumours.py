"""A tumour's card and its lines on the chart, in Chromium."""

from playwright.sync_api import expect

from tests.stages.timeline.support import detailed

NOTES = {
    "2022-05-17": "{Invasive ductal carcinoma of the left breast|P bo left in:a #c} on "
    "{05/03/2022|date 2022-05-03 #a}, {cT2 N0 M0|tnm}, {ER|T b of:c} {positive|V}, {HER2|T b of:c} {1+|V}.",
    "2022-12-20": "{Breast cancer|P bo}: {23 mm|size}, grade {2|grade}, {1/3|nodes}, {pT2 pN1a|tnm}. She had {AC|R b "
    "from:a to:b} {x4|cycles}, {adjuvant|setting}, from {July 2022|date 2022-07 #a} to "
    "{10/04/2022|date 2022-10-04 #b}, ended for {<b>nausea|reason}. "
    "Start {letrozole|R a start from:c} {today|date 2022-12-20 #c}.",
    "2024-03-05": "New {bone metastases|P o}. She is on {letrozole|R bo}.",
}


def test_a_tumour_has_a_card_and_its_lines_are_on_the_chart(page, client, store):
    store.save([detailed(day, markup, patient_id="t") for day, markup in NOTES.items()])
    page.goto(f"{client.base_url}#patient=t")
    card = page.get_by_role("region", name="Tumour: Breast cancer (left)")
    expect(card.locator("dd")).to_have_text(
        [
            *("Invasive ductal carcinoma", "3 May 2022", "T2 N1a M0", "2", "23 mm", "1/3"),
            *("ER positive, HER2 negative", "Bone metastasis", "5 Mar 2024"),
        ]
    )
    expect(card.get_by_role("listitem")).to_have_text(
        [
            "1. Cyclophosphamide + Doxorubicin adjuvant, 4 cycles (<b>nausea) Jul 2022 – 4 Oct 2022",
            "2. Letrozole from 20 Dec 2022",
        ]
    )
    card.get_by_text("Stagings in the notes (2)").click()
    card.get_by_role("button", name="cT2 N0 M0").click()
    expect(page.get_by_role("complementary")).to_contain_text("cT2 N0 M0, ER positive")
    lane = page.locator(".lane.therapy")
    expect(lane.locator(".name")).to_have_text(
        ["Breast cancer (left)", "1. Cyclophosphamide + Doxorubicin", "2. Letrozole"]
    )
    expect(lane.locator(".mark.long")).to_have_count(2)
    lane.get_by_role("button", name="2. Letrozole, from 20 Dec 2022").click()
    expect(page.get_by_role("complementary").get_by_role("heading", level=2)).to_contain_text("Letrozole")
