from pathlib import Path

import pytest
from sgfmill import sgf, sgf_grammar

from pipeline.commands import replay, report
from tests.helpers import recorded


@pytest.fixture
def games(run):
    run("boards=9x9x5", "matchups=ai1-vs-ai0", "games=40", "record=all")
    return recorded("run0")


def test_a_game_is_one_numbered_diagram_unless_each_move_is_asked_for(games, capsys):
    assert replay.main(["run0", "--game", "3"]) == 0
    short = capsys.readouterr().out
    assert (short.count("\n") < 20, f"{len(games.moves[3])}*" in short) == (True, True)
    assert replay.main(["run0", "--game", "3", "--each-move"]) == 0
    assert capsys.readouterr().out.count("\n") > 10 * len(games.moves[3])


def test_another_programs_reader_opens_the_lost_games(games):
    assert replay.main(["run0", "--lost-by", "AI1", "--export", "lost.sgf"]) == 0
    trees, lost = sgf_grammar.parse_sgf_collection(Path("lost.sgf").read_bytes()), games[games.outcome == "b"]
    assert len(trees) == len(lost) > 1
    for tree, game in zip(map(sgf.Sgf_game.from_coarse_game_tree, trees), lost.itertuples(), strict=True):
        points = [node.get_move()[1] for node in tree.get_main_sequence()[1:]]
        assert [(8 - up) * 9 + col for up, col in points] == list(game.moves)
        assert tree.get_player_name(tree.get_winner()) == "ai0"


def test_psq_counts_columns_first_and_from_one(games):
    assert replay.main(["run0", "--game", "0", "--export", "one.psq"]) == 0
    head, *lines = Path("one.psq").read_text().splitlines()
    assert head.startswith("Piskvorky 9x9,")
    assert lines[:-3] == [f"{cell % 9 + 1},{cell // 9 + 1},0" for cell in games.moves[0]]


def test_analysis_marks_a_mistake(run, capsys):
    run("boards=5x5x4", "matchups=ai1-vs-ai0", "games=40")
    assert replay.main(["run0", "--lost-by", "ai1", "--analyse"]) == 0
    assert "MISTAKE" in capsys.readouterr().out


@pytest.mark.parametrize("words", [["--lost-by", "ai7"], ["--export", "games.txt"], ["--game", "40"]])
def test_bad_choices_are_refused(games, words):
    assert replay.main(["run0", *words]) == 2


def test_the_report_tells_of_missing_records(games, capsys):
    next(Path("run0/games").iterdir()).unlink()
    assert report.main(["run0"]) == 0
    assert "A part of games/ is missing" in capsys.readouterr().out


def test_of_more_games_than_one_export_holds_the_first_are_taken(games, monkeypatch, capsys):
    monkeypatch.setattr(replay, "MAX_GAMES", 3)
    assert (replay.main(["run0", "--lost-by", "ai0"]), replay.main(["run0", "--export", "all.sgf"])) == (0, 0)
    assert f"game {games[games.outcome == 'a'].game.min()}:" in capsys.readouterr().out
    assert len(sgf_grammar.parse_sgf_collection(Path("all.sgf").read_bytes())) == 3


@pytest.mark.parametrize(
    ("content", "flags"),
    [("(;GM[4]SZ[3]RU[3x3x3];B[aa];W[ba];B[ab];W[bb];B[ac])", []), ("1. a1 b1 2. a2 b2 3. a3", ["--board", "3x3x3"])],
)
def test_a_game_file_stands_in_for_a_run(content, flags, capsys):
    Path("game").write_text(content)
    assert replay.main(["game", *flags, "--analyse"]) == 0
    out = capsys.readouterr().out
    assert "player 1 wins." in out
    assert "2. O (player 2) b1: MISTAKE" in out
