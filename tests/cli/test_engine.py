import io
import sys

import pytest

from mnk.cli.engine import main


@pytest.fixture
def talk(monkeypatch, capsys):
    def talk(agent, *lines):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\r\n" for line in lines)))
        assert main([agent, "--seed", "1"]) == 0
        return capsys.readouterr().out.splitlines()

    return talk


def test_it_answers_column_first_and_ends_on_request(talk, agents):
    lines = [
        "rectstart 9,6",
        "INFO timeout_turn 5",
        "BEGIN",
        "TURN 1,0",
        "TAKEBACK 2,0",
        "RESTART",
        "TURN 0,0",
        "END",
        "BEGIN",
    ]
    assert talk("bots.py:first_free", *lines) == ["OK", "0,0", "2,0", "OK", "OK", "1,0"]


@pytest.mark.parametrize(("rule", "wins"), [(0, True), (1, False), (4, False)])
def test_it_plays_by_the_rule_that_it_is_told(talk, rule, wins):
    stones = [f"{col},7,1" for col in (1, 2, 3, 5, 6)] + [f"{col},0,2" for col in (0, 2, 4, 6, 8)]
    assert (talk("ai1", "START 15", f"INFO rule {rule}", "BOARD", *stones, "DONE")[1] == "4,7") == wins


def test_bad_lines_and_an_agents_fault_are_answered_and_it_goes_on(talk, agents):
    replies = talk("bots.py:raises", "BEGIN", "START 99", "START 15", "TURN 20,1", "TURN x", "BEGIN", "SING", "ABOUT")
    assert [reply.split()[0][:5] for reply in replies] == ["ERROR"] * 2 + ["OK"] + ["ERROR"] * 3 + ["UNKNO", "name="]
    assert "ZeroDivisionError" in replies[5]


def test_blank_lines_a_refused_start_and_unknown_blocks_change_nothing(talk, agents):
    lines = ["START 15", "BEGIN", "\f", "\xa0", "START 100", "SWAP2BOARD", "1,1", "2,2", "3,3", "DONE", "TURN 1,0"]
    assert [reply.split()[0] for reply in talk("bots.py:first_free", *lines)] == [
        "OK",
        "0,0",
        "ERROR",
        "UNKNOWN",
        "2,0",
    ]


@pytest.mark.parametrize(
    "lines",
    [
        ["START 15", "INFO timeout_turn 50", "TURN 7,7"],
        ["START 15", "INFO timeout_turn 30000000", "INFO time_left 900", "TURN 7,7"],
        ["9 9 5 free e5 O 50 1"],
    ],
)
def test_a_timed_agent_answers_by_the_managers_clock_and_not_in_its_own_hours(talk, lines):
    assert talk("expert:seconds=2h", *lines)[-1][0].isdigit()


def test_it_enters_our_own_manager(run):
    serve = "import sys; from mnk.cli.engine import main; sys.exit(main())"
    command = f"agents.mine.command=[{sys.executable},'-c','{serve}',ai2]"
    summary = run("boards=[8x11x5,9x9x5-renju]", command, "matchups=mine-vs-ai0", "games=20", "opening_moves=3")
    assert (summary.forfeits_a.sum(), summary.wins_a.sum() > 30) == (0, True)
