"""The pages in a real browser."""

import re
import signal
from pathlib import Path

import pytest

import pipeline
from mnk.support.text import counted, percent
from pipeline.report.words import elo
from tests.browser import STICKING_OUT, assert_fits_a_phone, needs_browser
from tests.grading.helpers import LEFTMOST, RANDOM, grade
from tests.helpers import DATA, has_batches, needs_posix, sweep_command, wait_for


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder, broken = tmp_path_factory.mktemp("report"), f"agents.broken={DATA / 'agents' / 'bots.py'}:raises"
    words = ["boards=15x15x5", broken, "players=[ai0,ai1,ai2,heuristic,broken]", "matchups=all", "opening_moves=2"]
    pipeline.run([*words, "games=20", "engine=inline", f"hydra.run.dir={folder}"])
    return folder / "report.html"


@pytest.fixture
def page(report, browse):
    return browse(report)


@needs_browser
def test_on_a_phone_nothing_is_cut_and_a_scrolled_table_keeps_its_names(page):
    assert_fits_a_phone(page)
    assert page.locator("nav a").first.is_visible()
    assert page.evaluate("Math.min(...[...document.images].map((image) => image.width / image.naturalWidth))") > 0.45
    page.locator(".grid").first.evaluate("(table) => (table.scrollLeft = 999)")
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
def test_a_game_opens_at_its_start_and_is_stepped_through_with_keys_and_the_slider(page):
    replay = page.locator(".replay:visible:has-text('move 0 of')").first.element_handle()
    assert not replay.query_selector_all(".X:visible, .O:visible")
    replay.press("End")
    moves = len(replay.query_selector_all(".X:visible, .O:visible"))
    replay.press("Alt+ArrowLeft")
    replay.press("ArrowLeft")
    assert replay.query_selector(".last").text_content() == str(moves - 1)
    replay.query_selector("input").fill("3")
    corners = [stone.get_attribute("rx") for stone in replay.query_selector_all(":is(.X, .O) rect:visible")]
    assert corners == ["0", "0", "4"]
    assert replay.query_selector("button").bounding_box()["height"] >= 40


@needs_browser
def test_a_cell_of_the_cross_table_opens_that_pairs_games(page):
    page.locator("tr:has(th:has-text('heuristic')) [data-opens]").first.click()
    assert "heuristic" in page.locator("dialog .replay p").first.inner_text()
    page.get_by_role("button", name="Close").click()
    page.wait_for_selector("dialog", state="detached")


@needs_browser
def test_a_long_game_on_a_large_board_keeps_its_numbers_inside_the_stones(run, browse):
    run("boards=15x15x15", "matchups=ai2-vs-ai2", "games=2")
    page = browse("run0/report.html")
    assert_fits_a_phone(page)
    page.get_by_role("button", name="End").first.click()
    last = page.locator(".last").first
    assert int(last.text_content()) > 200
    assert last.locator("text").bounding_box()["width"] < last.locator("rect").bounding_box()["width"]


@needs_browser
@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["matchups=ai2-vs-ai1"], r"H1 accepted.* a lead of \+\d+ Elo \(\+\d+ to \+\d+"),
        (["matchups=ai1-vs-ai2"], r"H0 accepted.* a lead of -\d+ Elo"),
        (["matchups=ai1-vs-ai1", "sprt.elo1=1", "games=100"], "(?i)no verdict"),
    ],
)
def test_a_sequential_test_says_what_it_found(run, browse, words, expected):
    run("boards=3x3x3", "sprt.elo0=0", "sprt.elo1=20", *words)
    page = browse("run0/report.html")
    assert_fits_a_phone(page)
    assert re.search(expected, page.inner_text("body"))


@needs_browser
def test_a_tied_curve_marks_every_value(run, browse):
    run("-m", "agents.alphabeta.depth=7,8,9", "matchups=alphabeta-vs-perfect", "boards=3x3x3", "games=10")
    page = browse("run0/report.html")
    assert_fits_a_phone(page)
    assert "These cannot be told from it: 8, 9" in page.inner_text("body")
    page.get_by_role("link", name="The report of depth=8").first.click()
    assert page.url.endswith("1/report.html")


@needs_browser
@needs_posix
def test_a_partial_run_says_so_and_how_to_go_on(browse):
    with sweep_command(
        "boards=9x9x5", "matchups=ai2-vs-ai1", "games=1e12", "engine=inline", "hydra.run.dir=run"
    ) as sweep:
        wait_for(lambda: has_batches("run"))
        sweep.process.send_signal(signal.SIGINT)
        assert sweep.finish() == 130
    page = browse("run/report.html")
    assert_fits_a_phone(page)
    assert "(partial)" in page.inner_text("h1") and page.get_by_text("mnk-sweep resume=run").first.is_visible()


@needs_browser
def test_the_pages_of_a_class(browse):
    grade({"ann_1_1_bot.py": RANDOM, "bo_2_2_bot.py": LEFTMOST}, "--no-aliases")
    page = browse("grades/feedback/ann.html")
    assert_fits_a_phone(page)
    mistake = page.locator(".replay").first
    assert mistake.locator(".right").first.is_visible() and mistake.locator(".wrong").is_visible()
    assert "you could have won in column" in mistake.inner_text()
    page = browse("grades/class.html")
    page.locator("[data-opens]").first.click()
    titles = sorted(title.split(",")[0] for title in page.locator("dialog .replay p").all_inner_texts())
    assert titles == ["ann is X (dark)", "bo is X (dark)"]


def test_the_answer_comes_first_under_the_runs_own_title(report):
    text = Path(report).with_suffix(".md").read_text(encoding="utf-8")
    assert re.match(rf"# {report.parent.name}: 5 agents on 15x15x5\s+## Standings", text)
    assert all(path.stat().st_size > 5000 for path in report.parent.glob("figures/*"))
    assert not re.search(r"\b1 games|-0\b(?!\.)|\d ns", text)


def test_numbers_in_words():
    assert (percent(0.997, 0.5), percent(1), percent(0.25)) == ("99.7%", "100%", "25.0%")
    assert (counted(1, "game"), elo(-0.2)) == ("1 game", "0")
