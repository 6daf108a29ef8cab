"""The viewer in a real JupyterLab, and the page, in one real Chromium."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

import analysis
from tests.support import Recorder, browser, papermill, releases
from tests.support.episodes import act, episode
from tests.support.falls import SCRIPT, falls
from tests.support.outputs import check_report
from tests.support.releases import by_hand

pytestmark = [pytest.mark.slow, pytest.mark.needs("chromium", "ffmpeg")]
FIRST = "D1/video_00000_1_1"


@pytest.fixture(scope="module")
def chromium():
    with browser.chromium() as running:
        yield running


def seconds_of(viewer, item_id):
    """The length of an item's clip, once it is seen to play."""
    expect(viewer.locator(".id")).to_have_text(item_id)
    video = viewer.locator("video").element_handle()
    viewer.locator(".sides").scroll_into_view_if_needed()  # Chromium starts a clip only once it is in sight.
    viewer.page.wait_for_function("video => video.currentTime > 0 && video.videoWidth > 0", arg=video)
    return video.evaluate("video => video.duration")


def test_watching_and_tagging_in_jupyterlab(shared, chromium):
    """One journey, since a server and its kernels take most of the time."""
    falls(shared)
    timed = analysis.evaluate("fitaqa", Recorder("[[1, 3]]"), data="demo", tasks="temporal_grounding", limit=1)
    browser.write_notebook(
        ".",
        "import analysis\nanalysis.browse(analysis.compare('actionlens', n_boot=20), by='ann')",
        f"analysis.browse(analysis.evaluate('fitaqa', '{timed.run.name}'))",
    )
    review = Path("reviews/actionlens.csv")
    with browser.jupyterlab(".") as address:
        page = browser.open_notebook(chromium, address)
        viewer, keys = browser.run_cell(page, 0), page.keyboard

        # A real clip, its frames, and a reply that holds a script.
        assert seconds_of(viewer, FIRST) == pytest.approx(4.3, abs=0.1)
        expect(viewer.locator(".frames img")).to_have_count(4)
        expect(viewer).to_contain_text("The 4 frames that the model saw.")
        expect(viewer.locator(".reply pre").last).to_have_text(SCRIPT)
        assert page.evaluate("window.hacked") is None

        # Filter, and tag faster than the kernel answers. No key reaches JupyterLab, where x cuts a cell.
        viewer.get_by_label("Answers", exact=True).select_option("all")
        expect(viewer.locator(".place")).to_contain_text("1 of 3")
        keys.type("csits down\nnends early\nj1")
        expect(viewer.locator(".place")).to_have_text("2 of 3; 2 reviewed")
        assert seconds_of(viewer, "D1/video_00001_1_1") == pytest.approx(12.3, abs=0.1)  # MPEG-4 in AVI.
        with review.open("a") as file:
            file.write("D1/video_00002_1_1,,,,,from a spreadsheet,\n")
        keys.type("rA\njx")
        expect(viewer.get_by_role("button", name="Include again")).to_be_visible()
        expect(viewer).to_contain_text("absent.mp4 is not in")
        assert pd.read_csv(review, keep_default_na=False)[
            ["exclude", "category", "answer", "note"]
        ].to_numpy().tolist() == [
            ["", "sits down", "", "ends early"],
            ["", "sits down", "A", ""],
            ["", "", "", "from a spreadsheet"],
            ["yes", "", "", ""],
        ]

        # A folder of frames plays, at one a second.
        viewer.get_by_label("Answers", exact=True).select_option("")
        keys.type("/scene 2\n")
        assert seconds_of(viewer, "D1/video_00002_1_1") == pytest.approx(5, abs=0.1)

        browser.restart_kernel(page)
        viewer = browser.run_cell(page, 0)
        expect(viewer.get_by_label("Category (c)")).to_have_value("sits down")
        expect(viewer.locator(".place")).to_have_text("1 of 6; 3 reviewed")

        # A click on the timeline seeks.
        viewer = browser.run_cell(page, 1)
        seconds_of(viewer, timed.items["item_id"][0])
        viewer.locator(".question").click()
        keys.press("Space")
        expect(viewer.locator(".gold .span")).to_have_count(len(timed.items["gold"][0]))
        viewer.locator(".track:not(.gold) .span").click()
        assert viewer.locator("video").evaluate("video => video.currentTime") == pytest.approx(2, abs=0.1)
        page.close()


def test_two_viewers_and_a_spreadsheet_lose_nothing(chromium):
    data = analysis.load("actionlens", data=releases.actionlens("release", 0.01))
    analysis.evaluate("actionlens", "a", data="release", predictions=releases.predictions("a.jsonl", data, 0.3))
    ids, review = data.items["item_id"].tolist(), Path("reviews/actionlens.csv")
    opening = "import analysis\nanalysis.browse(analysis.evaluate('actionlens', 'a', n_boot=20)"
    browser.write_notebook(".", f"{opening})", f"{opening}, by='cy')")

    def rows(place, *columns):
        table = pd.read_csv(review, keep_default_na=False)
        return table.loc[table["item_id"] == ids[place], list(columns)].to_numpy().tolist()

    def type_in_the_spreadsheet(place, **cells):
        row = pd.DataFrame([{"item_id": ids[place], "model": "a"} | cells])
        pd.concat([pd.read_csv(review), row]).to_csv(review, index=False)

    def saved(viewer):
        expect(viewer.locator(".status")).to_contain_text("Saved")

    def go(viewer, place):
        viewer.locator(".list li").nth(place).click()
        expect(viewer.locator(".id")).to_have_text(ids[place])

    with browser.jupyterlab(".") as address:
        page = browser.open_notebook(chromium, address, height=2400)
        first, other, keys = browser.run_cell(page, 0), browser.run_cell(page, 1), page.keyboard
        login = first.get_by_label("Reviewer").input_value()

        # Both see an item that is not excluded, and both exclude it.
        for viewer in (other, first):
            viewer.get_by_role("button", name="Exclude").click()
            saved(viewer)
        assert rows(0, "exclude", "by") == [["yes", "cy"]]

        # An unsigned row stays unsigned, and a note keeps its line breaks.
        type_in_the_spreadsheet(1, category="theirs")
        type_in_the_spreadsheet(1, note="one\ntwo", by=login)
        go(first, 1)
        keys.type("cblur\n")
        expect(first.get_by_label("Note (n)")).to_have_value("one\ntwo")
        keys.type("n")
        keys.press("Control+End")
        keys.press("Shift+Enter")
        keys.type("!\n")
        expect(first.locator(".status")).not_to_have_text("…")
        assert rows(1, "category", "note", "by") == [["theirs", "", ""], ["blur", "one\ntwo\n!", login]]

        # A note that the viewer has not shown is not replaced, and a slow click just after typing counts.
        go(first, 2)
        older = review.read_bytes()
        type_in_the_spreadsheet(2, note="unseen", by=login)
        keys.type("nmine")
        first.locator(".categories button", has_text="blur").click(delay=800)
        expect(first.get_by_label("Category (c)")).to_have_value("blur")
        assert rows(2, "category", "note") == [["blur", "unseen"], ["", "mine"]]

        # The spreadsheet saves an older copy.
        review.write_bytes(older)
        go(first, 1)
        assert sorted(filter(None, sum(rows(2, "category", "note"), []))) == ["blur", "mine"]

        # A refusal outlasts the next key.
        keys.type("rZ\nj")
        expect(first.locator(".id")).to_have_text(ids[2])
        expect(first.locator(".refusal")).to_contain_text(ids[1])

        # The second reviewer is still the second when the cell has run again.
        first.get_by_label("Reviewer").fill("bob")
        keys.press("Enter")
        expect(first.locator(".place")).to_contain_text("0 reviewed")
        browser.restart_kernel(page)
        again = browser.run_cell(page, 0)
        go(again, 1)
        keys.type("cdark\n")
        saved(again)
        assert rows(1, "category", "by") == [["theirs", ""], ["blur", login], ["dark", "bob"]]
        page.close()


def opened(chromium, folder):
    """The page alone, as a co-author gets it, and with no network."""
    alone = Path(shutil.copy(Path(folder) / "report.html", "alone.html")).absolute()
    page = chromium.new_page(viewport={"width": 1280, "height": 800}, offline=True)
    page.goto(alone.as_uri())
    return page


def test_the_errors_notebook_and_its_page(shared, chromium):
    falls(shared)
    Path("reviews").mkdir()
    rows = [f"{FIRST},,sits,", "D1/video_00001_1_1,wild,<b>blur</b>,", "D2/video_00003_1_1,,,yes"]
    Path("reviews/actionlens.csv").write_text("\n".join(["item_id,model,category,exclude", *rows]))
    check_report(papermill("errors", benchmark="actionlens", n_boot=50, out_dir="out"), "out", synthetic=False)
    assert Path("out/taxonomy.csv").read_text().startswith("model,category,n,n_clusters,estimate,ci_low,ci_high")
    assert pd.read_csv("out/taxonomy.csv")["estimate"].tolist() == [100, 0, 50, 50]
    assert pd.read_csv("out/items.csv")["question"][0] == "What happens in scene 0?"
    assert b"/Subtype /Image" in Path("out/figures/examples.pdf").read_bytes()

    page = opened(chromium, "out")
    for text in (
        "D1 Transition sensitivity",
        "1 of 6",
        "50.0",
    ):
        expect(page.locator("main")).to_contain_text(text)
    assert not [heading for heading in page.locator("th, h2").all_inner_texts() if "_" in heading]

    page.get_by_label("Result").select_option("wrong")
    expect(page.locator(".count")).to_contain_text("7 of 10 match")
    page.get_by_label("Search").fill("SCENE 2")
    expect(page.locator(".entry")).to_have_count(1)
    expect(page.locator(".entry")).to_contain_text(SCRIPT)
    assert page.evaluate("window.hacked") is None
    expect(page.get_by_role("link", name="Findings")).to_be_in_viewport()

    for name in ("figures/taxonomy.pdf", "tables/taxonomy.tex", "tables/taxonomy.csv"):
        with page.expect_download() as started:
            page.locator(f"a[download='{Path(name).name}']").click()
        assert started.value.path().read_bytes() == Path("out", name).read_bytes()
    small = page.locator(".enlarge img").first
    small.click()
    assert page.locator("dialog img").bounding_box()["width"] > 1.5 * small.bounding_box()["width"]
    page.close()


def test_the_page_lists_actions_shortens_long_replies_and_fits_wide_tables(chromium):
    reply = json.dumps(by_hand([act(0, 5, "cut the leek")])) + " And so on." * 500
    report = analysis.open_report(episode([act(0, 5), act(10, 15, "rinse the pan")], reply), "out")
    report.add(pd.DataFrame({f"column {n}": ["61.6 [58.3, 64.8]"] for n in range(16)}), "wide")
    report.finish()

    page = opened(chromium, "out")
    expect(page.locator(".listing").last.locator(".entry")).to_contain_text("[…]")
    actions = page.locator(".listing").first
    actions.get_by_label("Outcome").select_option("missed action")
    expect(actions.locator(".entry")).to_contain_text("rinse the pan")
    overflow = "scroller => scroller.scrollWidth - scroller.clientWidth"
    assert page.locator(".scroller").last.evaluate(overflow) == 0 and page.locator(".hint").last.is_hidden()
    page.set_viewport_size({"width": 390, "height": 800})
    expect(page.get_by_text("Scroll sideways").last).to_be_visible()
    assert page.locator(".scroller").last.evaluate(overflow) > 0 == page.locator("html").evaluate(overflow)
    page.close()
