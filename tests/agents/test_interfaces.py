"""Files play as people have written them, and a wrong interface is refused with its mend."""

import io
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mnk
import pipeline
from mnk.agents.external.calls import Call, Layout, parse_call
from mnk.cli import engine
from mnk.support.errors import InputError
from tests.helpers import any_boards, documented, needs_sandbox, recorded, report_of, states, write

pytestmark = pytest.mark.filterwarnings("ignore:agent . forfeited")
# Each takes the rightmost column whose top stone is its own, and else the leftmost free one.
CHOOSE = """
    def choose(state, rng):
        own = [col for row, col in state.legal_moves if row < 5 and state[row + 1, col] == state.to_move]
        return max(own) if own else min(col for _, col in state.legal_moves)
"""
PICK = """
    def pick(rows, me, free=0):
        columns = [[row[col] for row in rows if row[col] != free] for col in range(7)]
        own = [col for col in range(7) if 0 < len(columns[col]) < 6 and columns[col][0] == me]
        return max(own) if own else min(col for col in range(7) if len(columns[col]) < 6)
"""
WAYS = {
    "bot.py": CHOOSE,
    "bot.py:get_move(board,player)": f"""{PICK}
    def get_move(board, player):
        column, board[5][:] = pick(board, player), [9] * 7
        return column
    """,
    "bot.py:AIPlayer(player).get_alpha_beta_move(array)": f"""{PICK}
    import numpy as np
    class AIPlayer:
        def __init__(self, player_number):
            self.number, self.moves = player_number, 0
        def get_alpha_beta_move(self, board):
            assert board.shape == (6, 7) and self.moves == (board == self.number).sum()
            self.moves += 1
            return np.int64(pick(board, self.number))
    """,
    'bot.py:Minimax(board).bestMove(4, board, player)[0]:marks=[" ","x","o"],bottom_up=true': f"""{PICK}
    class Minimax:
        def __init__(self, board): pass
        def bestMove(self, depth, state, curr_player):
            return pick(state[::-1], curr_player, " "), depth
    """,
    "bot.py:Game(board).best(player, alpha=-math.inf)": f"""{PICK}
    class Game:
        def __init__(self, board): self.board = board
        def best(self, me, alpha): return pick(self.board, me) if alpha < -1e9 else None
    """,
    "kaggle.py": f"""{PICK}
    turns = 0
    def my_agent(obs, config):
        global turns
        assert (config.columns, config["rows"], config.inarow, obs["step"] // 2) == (7, 6, 4, turns)
        turns += 1
        return pick([obs.board[start : start + 7] for start in range(0, 42, 7)], obs.mark)
    """,
    "one.py": f"""{PICK}
    act = lambda observation: pick([observation["board"][at : at + 7] for at in range(0, 42, 7)], observation["mark"])
    """,
}


@pytest.mark.parametrize("word", WAYS)
def test_every_way_in_plays_the_same_games(run, word):
    write({"plain/bot.py": CHOOSE, word.partition(":")[0]: WAYS[word]})
    words = ("boards=connect4", "games=2", "first=alternate", "record=all", "agents.plain=plain/bot.py:choose")
    summary = run(*words, f"agents.mine={word}", "matchups=[mine-vs-plain,plain-vs-plain]")
    assert summary.forfeits_a.sum() == 0, report_of("run0")
    assert recorded("run0").groupby("game").moves.agg(lambda own: len(set(map(tuple, own)))).tolist() == [1, 1]
    assert pipeline.run(["resume=run0", "games=4"]).forfeits_a.sum() == 0


def test_a_call_as_keys_plays_gomoku_with_its_own_marks_and_rows(run):
    bot = """
        import numpy as np
        class AI:
            def __init__(self, size, color, time_out): self.color = color
            def go(self, board):
                assert board.sum() == (0 if self.color == -1 else -1)
                return np.argwhere(board == 0)[0]
    """
    write({"bot.py": bot})
    keys = ("python=bot.py", "call=AI(rows, player, 5).go(array)", "marks=[0,-1,1]", "bottom_up=true")
    run(
        *(f"agents.mine.{key}" for key in keys),
        "boards=9x9x5",
        "matchups=mine-vs-ai0",
        "games=2",
        "first=alternate",
        "record=all",
    )
    assert (recorded("run0").forfeited.any(), recorded("run0").moves[0][0]) == (False, 72)


@given(states(any_boards()), st.booleans())
def test_a_call_is_shown_the_position_in_the_files_own_terms(state, bottom_up):
    shown = Call("tuple([board, player, opponent, rows, cols, k])", sys, Layout((".", "X", "O"), bottom_up))(
        state, None
    )
    assert "/".join(map("".join, shown[0][:: -1 if bottom_up else 1])) == str(state)
    assert shown[1:] == (state.to_move, state.waiting, state.board.rows, state.board.cols, state.board.k)


@pytest.mark.parametrize(
    "text", ["f", "f(", "__import__('os')", "f(x.__class__)", "f(1 + 1)", "f(*a)", "f(lambda: 1)", "(" * 999]
)
def test_a_call_is_no_free_text(text):
    with pytest.raises(InputError, match=r"get_move\(board, player\)"):
        parse_call("call", text)


@pytest.mark.parametrize(
    "line",
    [
        "from src.util import x",
        "from .util import x",
        "from . import util; x = util.x",
        "import src.util; x = src.util.x",
    ],
)
@pytest.mark.parametrize("more", [(), pytest.param(("sandbox=true",), marks=needs_sandbox)])
def test_a_file_inside_a_package_loads(run, line, more):
    for name, index in (("ann", 0), ("bob", -1)):
        write({f"subs/{name}/src/bot.py": f"{line}\ndef choose(state, rng): return state.legal_moves[x]"})
        write({f"subs/{name}/src/util.py": f"x = {index}"})
    run("entrants=subs/*/src/bot.py", "boards=3x3x3", "games=1", "first=b", "record=1", *more)
    assert list(recorded("run0").moves[0]) == [0, 8, 1, 7, 2]
    assert mnk.simulate("3x3x3", "subs/ann/src/bot.py", "ai0", 1).forfeits == (0, 0)


@pytest.mark.parametrize(
    ("word", "source", "message"),
    [
        (
            "bot.py",
            "def helper(x): pass\ndef get_move(grid, piece): pass",
            r"'bot.py:get_move\(board,player\)'.*helper\(x\)",
        ),
        (
            "bot.py",
            "def choose(state, rng): return 3 if state[1][1] else 4",
            r"list of rows; read state\[row, column\]",
        ),
        ("bot.py:f", "def f(board, player): return g(board)\ndef g(b): return b[0][0]", r"'bot.py:f\(board,player\)'"),
        ("bot.py:f", "def f(board, player): return board.shape", r"'bot.py:f\(array,player\)'"),
        ("bot.py:f", "def f(board): pass", r"'bot.py:f\(board\)'"),
        (
            "bot.py:Bot",
            "class Bot:\n  def get_move(self, board): pass",
            r"no method choose.*'bot.py:Bot\(\).get_move\(board\)'",
        ),
        ("bot.py:get_mov(board)", "def get_move(board): pass", 'did you mean "get_move"'),
        ("bot.py:f(board)", "def f(board, depth): pass", r"the file has f\(board, depth\)"),
        (
            "bot.py:B(player).go(board)",
            "class B:\n  def __init__(self, p): pass\n  def move(self, b): pass",
            'no method "go"',
        ),
        ("bot.py:f(board)", "def f(board): return 3, 0.5", r"first answers all fail.*\(3, 0.5\).*a column"),
        ("bot.py:f(board)", "def f(board): return board.shape", "AttributeError.*line 1 of bot.py"),
        ("bot.py", "def agent(obs, conf): return 0\ndef helper(a, b, c): pass", "last function, here helper"),
        ("bot.py", "def choose(state, rng): pass\nwhile True:\n  pass", "game of its own at line 2.*__main__"),
        (
            "bot.py",
            "def choose(s, r): pass\ndef main():\n  while not over: input()\nmain()",
            "game of its own at line 4",
        ),
        ("bot.py", "def choose(state, rng): pass\nname = input()", r"waits for input\(\).*__main__"),
        ("bot.py:choose:marks=[0,1,2]", "def choose(state, rng): pass", "marks"),
        ("subs.zip", "", "mnk-grade"),
    ],
)
def test_a_wrong_interface_is_refused_with_its_mend(word, source, message):
    write({word.partition(":")[0]: source})
    with pytest.raises(InputError, match=message):
        mnk.simulate("connect4", word, "ai0", 1)


def test_a_full_column_is_an_illegal_move():
    tally = mnk.simulate("connect4", lambda state, rng: 3, lambda state, rng: 3, 1)
    assert tally.examples[0].cause == "illegal move: column 3 is full (counted from 0)"


def test_an_agent_that_always_raises_is_audited_without_labelling_a_set(monkeypatch):
    monkeypatch.setattr("mnk.analysis.fixed_sets._kept", None)
    found = mnk.audit(lambda state, rng: 1 / 0, "15x15x5")
    assert (found.mistake_rate, found.accuracy, "ZeroDivisionError" in found.first_fault) == (1, 0, True)


def test_students_behind_an_adapter_are_not_called_checkpoints(run):
    write({"adapter.py": "def choose(state, rng, folder): return state.legal_moves[0]", "subs/1/x": "", "subs/2/x": ""})
    run("entrants=adapter.py:choose:folder=subs/*", "boards=3x3x3", "games=2")
    assert "checkpoint" not in report_of("run0")


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_the_c_bot_of_the_docs_plays_any_board_at_random_and_the_same_again(run):
    write({"bot.c": documented("c")})
    subprocess.run(["cc", "-O2", "-Wall", "-Werror", "-o", "bot", "bot.c"], check=True)
    words = (
        "agents.mine=./bot:protocol=line,log=talk.txt",
        "matchups=mine-vs-ai0",
        "boards=[connect4,3x5x3,9x9x4-exactly]",
    )
    summary = run(*words, "games=200", "record=all")
    assert (summary.forfeits_a.sum(), all(abs(summary.score_a - 0.5) < 0.12)) == (0, True)
    assert re.search(r"> 3 5 3 free ...../...../..... X 500 \d+\n.*< \d \d\n", Path("talk.txt").read_text())
    run(*words, "games=200", "record=all", "batch_size=7")
    assert recorded("run0").moves.map(tuple).equals(recorded("run1").moves.map(tuple))
    assert recorded("run0").moves.map(tuple).nunique() == 600


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_the_javascript_bot_of_the_docs_plays(run):
    write({"bot.js": documented("js")})
    words = ("agents.mine.command=[node,bot.js]", "agents.mine.protocol=line", "matchups=mine-vs-ai0")
    assert run(*words, "boards=[connect4,3x5x3]", "games=20").forfeits_a.sum() == 0


@pytest.mark.parametrize(
    ("code", "terms", "cause"),
    [
        ("print('thinking', flush=True)", (), "standard error"),
        ("os.write(1, b'0 0')", (), "flush it"),
        (
            "time.sleep(0.3); print(*divmod(line.split()[4].index('.'), 4), flush=True)",
            ("agents.mine.match_time=0.1",),
            "lost on time",
        ),
    ],
)
def test_a_program_that_fails_is_told_why(run, code, terms, cause):
    write({"bot.py": f"import os, sys, time\nfor line in sys.stdin: {code}"})
    words = (
        f"agents.mine.command=[{sys.executable},bot.py]",
        "agents.mine.protocol=line",
        "matchups=mine-vs-ai0",
        *terms,
    )
    try:
        run(*words, "boards=3x3x3", "games=1", "move_timeout=1")
        text = report_of("run0")
    except InputError as error:
        text = str(error)
    assert cause in text


def test_mnk_engine_serves_the_line_protocol(monkeypatch, capsys):
    lines = ["3 3 3 free XX./OO./... X 1000 1", "2 3 2 gravity .../XO. X 0 5", "3 3 3 free XX./OO./... O 1 1", "3 3"]
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(lines)))
    assert engine.main(["ai1"]) == 0
    replies = capsys.readouterr().out.splitlines()
    assert (replies[0], replies[1] in "01", [reply[:5] for reply in replies[2:]]) == ("0 2", True, ["ERROR"] * 2)


def test_a_gomocup_engine_plays_another_k_and_gravity_only_if_it_is_told(run):
    serve = "import sys; from mnk.cli.engine import main; sys.exit(main())"
    words = (
        "boards=connect4",
        f"agents.mine.command=[{sys.executable},'-c','{serve}',ai2]",
        "matchups=mine-vs-ai0",
        "games=10",
    )
    with pytest.raises(InputError, match=r"protocol=line.*info.k=4,info.gravity=1"):
        run(*words)
    summary = run(*words, "agents.mine.info.k=4", "agents.mine.info.gravity=1")
    assert (summary.forfeits_a[0], summary.wins_a[0] > 7) == (0, True)


def test_a_function_of_a_notebook_gets_a_report_and_its_games_can_be_extended(run, monkeypatch):
    cell = {"__name__": "__main__"}
    exec("INDEX = -1\ndef last(state, rng): return state.legal_moves[INDEX]", cell)
    monkeypatch.setattr(sys.modules["__main__"], "last", cell["last"], raising=False)
    run("agents.mine=__main__:last", "matchups=mine-vs-ai2", "boards=3x3x3", "games=2", "first=a")
    cell["INDEX"] = 0
    assert pipeline.run(["resume=run0", "games=4", "record=all"]).forfeits_a[0] == 0
    assert [moves[0] for moves in recorded("run0").moves] == [8] * 4


def test_a_notebook_draws_positions_and_results():
    state = mnk.Board(3, 3, 3).parse("XO./.X./...")
    assert (state._repr_svg_().count(">X<"), state._repr_svg_().count(">O<")) == (2, 1)
    assert "<td>10<td>100.0%" in mnk.simulate("3x3x3", "perfect", "perfect", 10)._repr_html_()
    assert (repr(mnk.audit("ai0", "2x2x2")).startswith("PASS"), dir(mnk)) == (True, sorted(mnk.__all__))
