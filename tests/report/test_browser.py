"""The viewer in a real JupyterLab, and the page, in one real Chromium."""

from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

import analysis
from tests.support import Recorder, browser
from tests.support.falls import SCRIPT, falls

pytestmark = pytest.mark.needs("chromium", "ffmpeg")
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
        assert pd.read_csv(review).fillna("")[["exclude", "category", "answer", "note"]].to_numpy().tolist() == [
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
        expect(viewer.locator(".place")).to_have_text("1 of 6; 4 reviewed")

        # A click on the timeline seeks.
        viewer = browser.run_cell(page, 1)
        seconds_of(viewer, timed.items["item_id"][0])
        viewer.locator(".question").click()
        keys.press("Space")
        expect(viewer.locator(".gold .span")).to_have_count(len(timed.items["gold"][0]))
        viewer.locator(".track:not(.gold) .span").click()
        assert viewer.locator("video").evaluate("video => video.currentTime") == pytest.approx(2, abs=0.1)
        page.close()
