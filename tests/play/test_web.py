"""The analysis board: its server, and the page in a real browser."""

import re
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from werkzeug.serving import make_server

from mnk import Board
from mnk.agents.registry import parse_agent
from mnk.play.cli import main
from mnk.play.web.api import Api, link_of
from mnk.play.web.server import make_app
from mnk.players.base import Limits
from pipeline.commands import replay
from tests.browser import assert_fits_a_phone, needs_browser
from tests.helpers import needs_posix

GAME = {"board": "3x3x3", "moves": "a1 b1", "opponent": "ai2", "side": "X"}
may_answer = threading.Event()


def slow(state, rng):
    may_answer.wait(100)
    return state.legal_moves[0]


@pytest.fixture
def app(monkeypatch):
    monkeypatch.setattr("mnk.agents.expert.Expert.warm_up", lambda _: None)
    opponents = {name: parse_agent(name) for name in ("ai2", "level1")} | {"mine": parse_agent(slow)}
    return make_app(Api(opponents, 1, Limits(200)), link_of([Board("connect4").start()], "level4", "X"))


@pytest.fixture
def address(app):
    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    yield f"http://127.0.0.1:{server.port}/"
    server.shutdown()


@pytest.mark.parametrize(
    "headers",
    [{"Origin": "https://example.org"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}, {"Host": "example.org"}],
)
def test_other_sites_are_refused(app, headers):
    client = app.test_client()
    assert client.post("/api/game", json=GAME, headers={"Origin": "http://localhost"}).status_code == 200
    assert client.post("/api/game", json=GAME, headers=headers).status_code in (400, 403)
    assert client.get("/", headers=headers).status_code in (400, 403)


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("reply", {"opponent": "bots.py:first_free", "side": "O"}, "not on offer"),
        ("game", {"moves": "a1 a1"}, "move 2 of this link"),
        ("game", {"board": "99x3x3"}, "1 to 64"),
        ("game", {"moves": 7}, "strings"),
        ("play", {"cell": "0"}, "a1 is taken"),
        ("hint", {"moves": "a1 b1 a2 b2 a3"}, "the game is over"),
        ("open", {"text": "a1 b2 b2"}, "move 3 (b2) is taken"),
        ("open", {"file": "A"}, "cannot be read"),
    ],
)
def test_a_bad_request_gets_its_reason(app, agents, name, change, words):
    response = app.test_client().post(f"/api/{name}", json=GAME | change)
    assert (response.status_code, words in response.json["error"]) == (400, True)


@pytest.mark.parametrize("board", ["connect4", "2x12x3-gravity", "3x30x3", "9x9x5-renju"])
def test_a_link_holds_its_game_on_any_board(app, board):
    client, link = app.test_client(), {"board": board, "opponent": "human"}
    for cell in (Board(board).size - 1, Board(board).size - 1 - Board(board).cols):
        game = client.post("/api/play", json=link | {"cell": str(cell)}).json
        link = game["link"]
        assert game["moves"][-1] == cell
    saved = client.post("/api/save", json=link).json["content"]
    assert client.post("/api/open", json={"board": "3x3x3", "text": saved}).json == game


@needs_posix
def test_the_command_prints_its_address_listens_on_loopback_and_ends_quietly():
    words = [sys.executable, "-m", "mnk.play", "--web", "--no-browser", "--port", "0", "--board", "connect4"]
    with subprocess.Popen([*words, "--position", "4453"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as server:
        first_line = server.stdout.readline().decode()
        server.stdout.readline()
        server.send_signal(signal.SIGTERM)
        assert b"Traceback" not in server.communicate()[1]
    assert re.search(r"http://127\.0\.0\.1:\d+/#board=6x7x4-gravity&moves=4\+4\+5\+3&opponent=level4", first_line)


def test_a_port_in_use_is_named(app, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["--web", "--no-browser", "--port", str(taken.getsockname()[1])]) == 1
    assert "choose another --port" in capsys.readouterr().err


def moves_on(page, count):
    page.wait_for_function(f"() => document.querySelectorAll('#moves li').length === {count}")
    return [text.split()[1] for text in page.locator("#moves li").all_inner_texts()]


@needs_browser
def test_a_game_by_keyboard_with_undo_redo_and_a_reload(address, browse):
    page = browse(address)
    assert page.get_by_label("Level 4").is_checked()
    assert_fits_a_phone(page)
    page.get_by_label("Level 1").check()
    page.get_by_role("button", name="Play").press("Enter")
    page.wait_for_selector(".discs")
    page.locator("#board").press("ArrowLeft")
    page.keyboard.press("Enter")
    played = moves_on(page, 2)
    assert played[0] == "3"
    page.keyboard.press("u")
    moves_on(page, 0)
    page.keyboard.press("r")
    assert moves_on(page, 2) == played
    page.reload()
    assert moves_on(page, 2) == played
    assert_fits_a_phone(page)


@needs_browser
def test_the_page_goes_on_while_the_opponent_thinks_and_drops_an_outdated_answer(address, browse):
    may_answer.clear()
    page = browse(f"{address}#board=3x3x3&moves=a1&opponent=mine&side=X")
    page.wait_for_selector("text=mine is thinking")
    page.click("#undo")
    moves_on(page, 0)
    page.click("#analyse")
    page.wait_for_selector(".values .draws")
    assert page.locator(".values .draws").count() == 9
    page.locator("#board").click()
    moves_on(page, 1)
    may_answer.set()
    assert moves_on(page, 2) == ["b2", "a1"]


@needs_browser
def test_a_game_is_opened_reviewed_tried_again_and_a_position_is_set_up(address, browse):
    page = browse(f"{address}#board=3x3x3&opponent=human")
    Path("game.txt").write_text("1. a1 b1\r\n2. a2 b2\r\n3. a3", encoding="utf-16")
    page.click("#open")
    page.set_input_files("[type=file]", "game.txt")
    moves_on(page, 5)
    assert page.locator(".line").count() == 3
    page.click("#ask-review")
    page.wait_for_selector("text=2. b1: MISTAKE")
    page.click("#better")
    assert page.inner_text("#moves [aria-current=true]").split() == ["2.", "b2"]
    page.click("#retry")
    assert moves_on(page, 1) == ["a1"]
    page.click("#set-up")
    page.locator("#board").click()
    page.click("#finish")
    page.wait_for_selector("text=needs as many X as O")
    page.locator("[name=brush][value='1']").check()
    page.locator("#board").click()
    page.click("#finish")
    page.wait_for_url("**position=X../.O./...*")


@needs_browser
def test_a_shared_review_needs_no_server_and_keeps_names_as_text(browse):
    Path("game.sgf").write_text("(;GM[4]RU[3x3x3]PB[</script><b>Ann];B[aa];W[ba];B[ab];W[bb];B[ac])")
    assert replay.main(["game.sgf", "--analyse", "--html", "review.html"]) == 0
    page = browse("review.html")
    assert page.inner_text("#status") == "</script><b>Ann wins"
    page.click("#next-mistake")
    page.click("#better")
    page.keyboard.press("End")
    assert page.locator("#board :is(.X, .O):visible").count() == 9
    assert_fits_a_phone(page)
