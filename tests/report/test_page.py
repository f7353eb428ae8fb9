"""The report in a real browser."""

import os
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

import pipeline
from mnk.support.text import counted, percent
from pipeline.report.words import elo
from tests.helpers import DATA

CHROMIUM = os.environ.get("MNK_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
needs_browser = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH, or its path in MNK_CHROMIUM")
# Whatever shows and reaches past the page's edge, outside a table that says that it scrolls.
STICKING_OUT = """[...document.querySelectorAll("td, th, svg, img, pre, p")].filter((part) =>
    part.checkVisibility() && part.getBoundingClientRect().right > innerWidth + 1
    && !part.closest(".table")?.previousElementSibling.checkVisibility()).map((part) => part.outerHTML.slice(0, 99))"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder, broken = tmp_path_factory.mktemp("report"), f"agents.broken={DATA / 'agents' / 'bots.py'}:raises"
    words = ["boards=15x15x5", broken, "players=[ai0,ai1,ai2,heuristic,broken]", "matchups=all", "opening_moves=2"]
    pipeline.run([*words, "games=20", "engine=inline", f"hydra.run.dir={folder}"])
    return folder / "report.html"


@pytest.fixture
def page(report):
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM)
        page, errors = browser.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(report.as_uri())
        yield page
        browser.close()
    assert not errors


@needs_browser
def test_on_a_phone_nothing_is_cut_and_a_scrolled_table_keeps_its_names(page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.evaluate("document.querySelectorAll('details').forEach((fold) => (fold.open = true))")
    page.wait_for_selector(".hint.shown")
    assert page.evaluate(STICKING_OUT) == []
    assert page.evaluate("Math.min(...[...document.images].map((image) => image.width / image.naturalWidth))") > 0.45
    page.locator(".grid").evaluate("(table) => (table.scrollLeft = 999)")
    assert page.locator(".grid tbody th").first.bounding_box()["x"] >= 0


@needs_browser
def test_on_paper_folds_open_and_tables_fit(page):
    page.set_viewport_size({"width": 700, "height": 1000})
    page.emulate_media(media="print", color_scheme="dark")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.evaluate(STICKING_OUT) == []
    assert page.evaluate("[...document.querySelectorAll('svg, table')].every((part) => part.checkVisibility())")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"
    page.emulate_media(media="screen")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != "rgb(255, 255, 255)"


@needs_browser
def test_a_game_is_stepped_through_with_keys_and_the_slider(page):
    replay = page.locator(".replay:has(> p)").first
    stones = replay.locator(".X:visible, .O:visible")
    moves = stones.count()
    replay.press("ArrowLeft")
    assert (stones.count(), replay.locator(".last").text_content()) == (moves - 1, str(moves - 1))
    replay.locator("input").fill("3")
    assert [stone.get_attribute("rx") for stone in stones.locator("rect").all()] == ["0", "0", "4"]


def test_the_answer_comes_first_under_the_runs_own_title(report):
    text = Path(report).with_suffix(".md").read_text(encoding="utf-8")
    assert re.match(rf"# {report.parent.name}: 5 agents on 15x15x5\s+## Standings", text)
    assert all(path.stat().st_size > 5000 for path in report.parent.glob("figures/*"))
    assert not re.search(r"\b1 games|-0\b(?!\.)|\d ns", text)


def test_numbers_in_words():
    assert (percent(0.997, 0.5), percent(1), percent(0.25)) == ("99.7%", "100%", "25.0%")
    assert (counted(1, "game"), elo(-0.2)) == ("1 game", "0")
