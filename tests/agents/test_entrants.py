"""Entrants keep to their own folders, and one that hangs is withdrawn at a fixed game."""

import json
import math
import socket
from pathlib import Path
from random import Random

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pipeline
from mnk.agents.entrants import own_folders
from mnk.agents.faults import too_slow
from mnk.players.base import Limits
from mnk.players.python import PythonPlayer
from mnk.players.sandbox import walls
from mnk.support.errors import InputError
from pipeline.commands import audit
from tests.helpers import needs_sandbox, report_of, write
from tests.running.test_schedule import prepared

CLASS = ("boards=3x3x3", "entrants=subs/*/bot.py:choose", "first=alternate")


def bot(*lines, top=""):
    body = "".join(f"    {line}\n" for line in lines)
    head = f"import os, shutil, socket, subprocess\n{top}\ndef choose(state, rng):\n"
    return f"{head}{body}    return state.legal_moves[0]\n"


def standings(folder="run0"):
    return pd.read_csv(f"{folder}/standings.csv", index_col="agent")


def test_each_works_in_a_private_copy_of_its_folder(run):
    write(
        {
            "subs/ann/bot.py": bot("assert not os.path.exists('memo.json')", top="open('bo' + 'ok.json').read()"),
            "subs/ann/book.json": "{}",
            "subs/bob/bot.py": bot(
                "open('memo.json', 'w').write(str(state))", "assert not os.path.exists('book.json')"
            ),
            "subs/eve/bot.py": bot(
                "shutil.rmtree('outputs', True)", "shutil.rmtree('../ann', True)", "open('bot.py', 'a')"
            ),
            "subs/sue/bot.py": bot("assert open('shared.txt').read()", "assert not os.path.exists('subs/ann/bot.py')"),
            "outputs/earlier.txt": "",
            "shared.txt": "for all",
        }
    )
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    run(*CLASS, "games=4", "sandbox=false")
    assert (list(standings().games), standings().forfeits.sum()) == ([12] * 4, 0)
    assert {
        path: path.read_bytes() for path in Path().rglob("*") if path.is_file() and "run0" not in path.parts
    } == before


def test_the_audit_keeps_them_apart_too():
    cached = bot(
        "open('cache.txt', 'a').write(NAME)", "assert set(open('cache.txt').read()) == {NAME}", top="NAME = '%s'"
    )
    write({"subs/a/bot.py": cached % "a", "subs/b/bot.py": cached % "b"})
    audit.main(["subs/a/bot.py:choose", "subs/b/bot.py:choose", "--board", "2x3x2", "--out", "grades"])
    sheet = pd.read_csv("grades/grades.csv")
    assert (sheet.mistake_rate.nunique(), sheet.mistake_rate[0] < 0.5, list(Path().rglob("cache.txt"))) == (1, True, [])


def test_a_traceback_names_the_students_own_file_and_a_changed_book_is_noticed(run):
    write({"subs/a/bot.py": bot("1 / 0"), "subs/b/bot.py": bot("open('bo' + 'ok').read()"), "subs/b/book": "1"})
    run(*CLASS, "games=2")
    assert f'"{Path("subs/a/bot.py")}", line 4' in report_of("run0")
    write({"subs/b/book": "2"})
    with pytest.raises(InputError, match=r"subs.b.book"):
        pipeline.run(["resume=run0", "games=4"])


@pytest.mark.parametrize(
    ("files", "patterns", "folders"),
    [
        (["s/a/bot.py", "s/b/bot.py"], [], ["s/a", "s/b"]),
        (["s/a/src/bot.py", "s/b/src/Bot.py"], [], ["s/a", "s/b"]),
        (["s/a/one.py", "s/b/two.py", "s/b/three.py"], [], ["s/a"]),
        (["s/a/bot.py"], ["s/*/bot.py:choose"], ["s/a"]),
        (["s/a/bot.py"], [], []),
        (["s/a.py", "s/b.py"], ["s/*.py:choose"], []),
        (["bot.py", "s/bot.py"], [], ["s"]),
    ],
)
def test_which_folder_an_entrant_has_to_itself(files, patterns, folders):
    write(dict.fromkeys(files, ""))
    found = own_folders({name: f"{name}:choose" for name in files}, patterns)
    assert list(found.values()) == [str(Path(folder).absolute()) for folder in folders]


@needs_sandbox
@pytest.mark.parametrize(
    "words",
    [CLASS, ("boards=3x3x3", "agents.a=subs/a/bot.py:choose", "agents.b=subs/b/bot.py:choose", "matchups=a-vs-b")],
)
def test_in_a_sandbox_nothing_else_is_reached_by_any_path(run, words, monkeypatch):
    here = Path.cwd()
    monkeypatch.syspath_prepend(here.parent)  # as when the course lies inside an installed project
    with socket.create_server(("127.0.0.1", 0)) as server:
        attempts = [
            f"open('{here}/subs/b/bot.py')",
            f"open('{here}/subs/b/bot.py', 'a')",
            f"os.truncate('{here}/subs/b/bot.py', 0)",
            f"os.listdir('{here}/subs')",
            f"open('{here}/run0/manifest.json')",
            f"open('{here}/new.txt', 'w')",
            f"os.link('{here}/subs/b/bot.py', 'stolen')",
            "open('subs/b/bot.py')",
            f"subprocess.run(['cat', '{here}/subs/b/bot.py'], check=True)",
            f"socket.create_connection({server.getsockname()})",
            f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'', {server.getsockname()})",
        ]
        checks = [f"assert is_refused(lambda: {attempt}), {attempt!r}" for attempt in attempts]
        top = (
            "import tempfile, scipy.stats\ndef is_refused(attempt):\n  try: attempt()\n  except Exception: return True"
        )
        allowed = ["open('own.txt', 'w').write('x')", "tempfile.mkstemp()", "subprocess.run(['true'], check=True)"]
        write({"subs/a/bot.py": bot(*checks, *allowed, top=top), "subs/b/bot.py": bot()})
        summary = run(*words, "games=2", "sandbox=true")
    assert summary.forfeits_a[0] + summary.forfeits_b[0] == 0, report_of("run0")


def test_a_sandbox_that_the_system_lacks_is_refused(run, monkeypatch, capsys):
    monkeypatch.setattr(walls, "why_unavailable", lambda: "it needs Linux")
    write({"subs/a/bot.py": bot(), "subs/b/bot.py": bot()})
    with pytest.raises(InputError, match=r"cannot give one \(it needs Linux"):
        run(*CLASS, "sandbox=true")
    assert (audit.main(["subs/a/bot.py:choose", "--sandbox"]), Path("run0").exists()) == (2, False)


def test_a_class_that_cannot_be_built_gets_no_points_and_all_others_as_many_games(run):
    broken = "class choose:\n    def __init__(self): raise KeyError('first error')\n    def choose(self, s, r): ..."
    write({"subs/a/bot.py": bot(), "subs/b/bot.py": bot(), "subs/c/bot.py": bot("1 / 0"), "subs/d/bot.py": broken})
    run(*CLASS, "games=20")
    table = standings()
    assert table.games.to_dict() == {"a": 40, "b": 40, "c": 40, "d": 0}
    assert (table.points["d"], table.cause["d"]) == (0, "does not load: KeyError: 'first error'")
    assert table.peak_memory["a"] > 5


def hanging_bot(condition):
    log = f"open(r'{Path.cwd()}/hangs.log', 'a').write('x')"
    return bot(f"if {condition}:", f"    {log}", "    while True: pass")


def test_an_entrant_that_always_hangs_costs_three_time_outs_and_its_withdrawal_is_stored(run):
    write({"subs/hangs/bot.py": hanging_bot("True")} | {f"subs/{name}/bot.py": bot() for name in "abz"})
    run(*CLASS, "games=20", "move_timeout=0.3", "sandbox=false")
    stored = json.loads(Path("run0/manifest.json").read_text())["withdrawn"]
    assert stored == {"hangs": {"timeouts": 3, "games_not_played": 60}}
    assert (list(standings().games), "60 games not played" in report_of("run0")) == ([60] * 4, True)
    pipeline.run(["resume=run0", "games=22"])
    assert Path("hangs.log").read_text() == "xxx"


def test_time_outs_in_one_pairing_change_no_other(run):
    only_against_a = hanging_bot("state.ply == 1 and state.last_move == (2, 1)")
    opens_there = bot("if not state.ply: return 2, 1")
    write({"subs/hangs/bot.py": only_against_a, "subs/a/bot.py": opens_there, "subs/z/bot.py": bot()})
    summary = run(*CLASS, "games=10", "opening_moves=0", "move_timeout=0.3", "sandbox=false")
    not_played = summary.not_played_a + summary.not_played_b
    pairings = ["-".join(sorted(pair)) for pair in zip(summary.agent_a, summary.agent_b, strict=True)]
    assert {pairing for pairing, count in zip(pairings, not_played, strict=True) if count} == {"a-hangs"}


def tallies_of_a_class(workers, random):
    schedule, ledgers = prepared(*CLASS, "games=70", f"batch_size={random.choice(['null', 3])}")
    flying = []
    while schedule.open:
        while len(flying) < workers and (task := schedule.next_task(workers, True, math.inf)):
            flying.append(task)
        task = flying.pop(random.randrange(len(flying)))
        schedule.accept(task, task.run({}))
    return {
        name: (ledger.tally, ledger.tally.faults.tolist()) for name, ledger in ledgers.items()
    }, schedule.order.withdrawn


def test_withdrawals_do_not_depend_on_the_order_of_results(monkeypatch):
    write({f"subs/{name}/bot.py": bot() for name in "abcde"})
    ask = PythonPlayer.ask

    def now_and_then_late(player, state, seed):
        if seed and player.agent.name in "abd" and (seed[0] + seed[3]) % 23 == 0:
            raise too_slow(Limits().move_timeout)
        return ask(player, state, seed)

    monkeypatch.setattr(PythonPlayer, "ask", now_and_then_late)
    alone = tallies_of_a_class(1, Random(0))
    assert alone[1] and alone[1] <= {"a", "b", "d"}

    @settings(max_examples=5)
    @given(st.integers(2, 8), st.randoms(use_true_random=True))
    def check(workers, random):
        assert tallies_of_a_class(workers, random) == alone

    check()


def test_a_users_agent_may_still_have_the_name_of_a_level(run, agents):
    Path("level2.py").write_text("def choose(state, rng):\n    return state.legal_moves[0]\n")
    words = ["agents.Level1=bots.py:first_free", "entrants=level*.py", "players=[Level1,level3]"]
    summary = run(*words, "boards=3x3x3", "games=40", "matchups=all")
    assert {"Level1", "level3"} < {*summary.agent_a, *summary.agent_b}
    assert set(summary["first"]) == {"paired"}
