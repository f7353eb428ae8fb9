"""The analysis board: its server, and the page in a real browser."""

import random
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path
from urllib.parse import parse_qsl

import pytest
from playwright.sync_api import expect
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
    opponents = {name: parse_agent(name) for name in ("ai2", "level1", "level4")} | {"mine": parse_agent(slow)}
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
        ("game", {"moves": "a1 a1"}, "move 2 (a1) is taken"),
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


@pytest.mark.parametrize("board", ["connect4", "2x12x3-gravity", "3x30x3", "9x9x5-renju", "60x3x3"])
def test_a_link_holds_its_game_on_any_board(app, board):
    client, link = app.test_client(), {"board": board, "opponent": "human"}
    for cell in (Board(board).size - 1, Board(board).size - 1 - Board(board).cols):
        game = client.post("/api/play", json=link | {"cell": str(cell)}).json
        link = game["link"]
        assert game["moves"][-1] == cell
    saved = client.post("/api/save", json=link).json["content"]
    assert client.post("/api/open", json={"board": "3x3x3", "text": saved}).json["moves"] == link["moves"]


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
    expect(page.locator(".values .draws")).to_have_count(9)
    expect(page.locator("#best-line")).to_contain_text("Best line: ")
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
    page.wait_for_selector("text=Move 2, by O, b1: a mistake")
    page.click("#better")
    page.wait_for_selector("#moves [aria-current=true]:has-text('b2')")
    page.click("#leave-line")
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
    page.click("#better")
    page.keyboard.press("End")
    expect(page.locator("#board :is(.X, .O):visible")).to_have_count(9)
    page.click("#leave-line")
    page.keyboard.press("End")
    expect(page.locator("#status")).to_have_text("</script><b>Ann wins")
    assert_fits_a_phone(page)


LOST = "#board=3x3x3&opponent=level1&side=O&moves=a1+b1+a2+c3+a3"


def click_cell(page, row, col):
    centre = f"""() => {{
        const svg = document.querySelector("#board svg");
        const {{ x, y }} = new DOMPoint({10 * col + 5}, {10 * row + 5}).matrixTransform(svg.getScreenCTM());
        return [x, y];
    }}"""
    page.mouse.click(*page.evaluate(centre))


def state_of(page):
    return dict(parse_qsl(page.evaluate("location.hash.slice(1)")))


@needs_browser
def test_a_review_opens_on_ones_own_mistake_and_lets_one_find_the_better_move(address, browse):
    page = browse(address + LOST)
    page.set_viewport_size({"width": 390, "height": 720})
    page.click("#ask-review")
    expect(page.locator("#note")).to_contain_text("Move 2, by you (O), b1: a mistake")
    assert page.locator("#retry").bounding_box()["y"] < 680
    page.click("#hint")
    expect(page.locator("#message")).to_contain_text("Hint for you, O: b2")
    page.evaluate("scrollTo(0, 0)")
    click_cell(page, 2, 2)
    expect(page.locator("#note")).to_contain_text("Not yet: c3 leads to a loss")
    click_cell(page, 1, 1)
    expect(page.locator("#note")).to_contain_text("Yes: b2 leads to a draw")
    page.reload()
    expect(page.locator("#note")).to_contain_text("Yes: b2")
    page.click("#retry")
    assert (moves_on(page, 3)[:2], state_of(page)["side"]) == (["a1", "b2"], "O")
    page.go_back()
    page.click("#next-mistake")
    expect(page.locator("#note")).to_contain_text("You did not block a3")


def test_notes_name_whose_move_it_is_in_the_pages_words(app):
    def review(**link):
        while not (found := app.test_client().post("/api/review", json=link).json)["is_done"]:
            pass
        return found

    notes = review(board="3x3x3", opponent="level1", side="O", moves="a3 b2 a1 a2 c2 b3 c1 b1")["notes"]
    assert "level1 did not block b1" in notes[6]["text"]
    found = review(board="3x4x3-gravity", opponent="level1", side="X", moves="2")
    assert (found["summary"], "you (Red), column 2" in found["notes"][0]["text"]) == ("You made no mistake.", True)
    link = app.test_client().post("/api/open", json=GAME | {"text": "(;RU[3x3x3]PB[Ann]PW[Bo];B[aa])"}).json
    assert app.test_client().post("/api/game", json=link).json["players"] == ["Ann", "Bo"]


@pytest.fixture
def slow_address(app, address):
    app.before_request(lambda: time.sleep(0.1))
    return address


@needs_browser
@pytest.mark.parametrize("opponent", ["human", "level1"])
def test_quick_keys_lose_no_move(slow_address, browse, opponent):
    page = browse(f"{slow_address}#board=connect4&opponent={opponent}")
    page.wait_for_selector(".discs")
    page.keyboard.type("4453" if opponent == "human" else "147", delay=30)
    assert moves_on(page, 4) == list("4453") if opponent == "human" else moves_on(page, 6)[::2] == list("147")


@needs_browser
def test_undo_acts_on_what_is_on_show_and_history_keeps_each_game(address, browse):
    page = browse(f"{address}#board=connect4&opponent=human&moves=1234567&shown=3")
    page.click("#undo")
    assert moves_on(page, 2) == ["1", "2"]
    page.click("#new")
    page.get_by_label("Tic-tac-toe").check()
    page.get_by_role("button", name="Play").click()
    page.wait_for_selector(".marks")
    page.route("**/api/*", lambda route: route.abort())
    page.go_back()
    assert moves_on(page, 2) == ["1", "2"]


@needs_browser
def test_random_clicks_with_a_slow_server_and_reloads_lose_no_move_and_keep_the_side(slow_address, browse):
    page, dice = browse(f"{slow_address}#board=4x4x4-gravity&opponent=level1&side=O"), random.Random(3)
    buttons = ["#analyse", "#hint", "#ask-review", "#better", "#next-mistake", "[aria-label=Back]", "[aria-label=End]"]

    def settled():
        page.wait_for_function("""() => import("state.js").then(({ act }) => act(() => true))""")
        expect(page.locator("#status")).not_to_contain_text("thinking")
        return state_of(page), page.locator("#moves li").count()

    page.wait_for_selector("#moves li")
    for _ in range(30):
        before, column = settled()[0], dice.randrange(4)
        may_move = page.inner_text("#status").startswith("Your move")
        if (action := dice.choice(["reload", "button", "button", "move", "move"])) == "reload":
            page.reload()
            page.wait_for_selector("#moves li")
        elif action == "move" and may_move:
            page.keyboard.press(str(column + 1))
        elif (button := page.locator(dice.choice(buttons))).is_visible():
            button.click()
        after, listed = settled()
        moves = before["moves"].split()
        if action == "move" and may_move and moves.count(str(column + 1)) < 4:
            moves.append(str(column + 1))
        assert (after["moves"].split()[: len(moves)], after["side"]) == (moves, "O")
        assert action != "reload" or after == before
        assert "line" in after or listed == len(after["moves"].split())
