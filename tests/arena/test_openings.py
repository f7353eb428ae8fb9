from pathlib import Path

import pytest

import pipeline
from mnk import Board
from mnk.arena.openings import read_book
from mnk.support.errors import InputError
from tests.helpers import recorded, report_of, write

GOMOKU = Board(15, 15, 5)
BOOK = ("boards=15x15x5", "openings=book.txt", "record=all")


@pytest.mark.parametrize(
    "content",
    [
        b"h8i9j7\na1\n",
        b"0,0, 1,1, 2,-1\n-7,-7",
        b"\xef\xbb\xbf# mine\r\n H8 I9 J7 \r\n\r\nA1 // corner\r\nh8,i9,j7",
        "0,0,1,1,2,-1,\r-7 , -7,".encode("utf-16"),
    ],
)
def test_a_book_means_the_same_however_it_was_saved(content):
    Path("book.txt").write_bytes(content)
    assert read_book(Path("book.txt"), GOMOKU).lines == ((7 * 15 + 7, 8 * 15 + 8, 6 * 15 + 9), (0,))


@pytest.mark.parametrize(
    ("line", "cause"),
    [("8,-3", "off the"), ("e5e5", "taken"), ("1,2,3", "lacks a second number"), ("a1b1a2b2a3b3a4b4a5", "over")],
)
def test_a_bad_line_is_refused_by_its_number_before_play(run, line, cause):
    write({"book.txt": f"e5\n\n{line}\n"})
    with pytest.raises(InputError, match=f"line 3: .*{cause}"):
        run("boards=9x9x5", "openings=book.txt")
    assert not Path("run0").exists()


def test_every_matchup_gets_the_book_in_order_and_an_edit_bars_a_resume(run):
    write({"book.txt": "a1b2\nc3\nd4e5f6"})
    run(*BOOK, "matchups=[ai2-vs-ai1,heuristic-vs-ai0]", "games=8")
    assert [moves[0] for moves in recorded("run0").moves] == [0, 0, 32, 32, 48, 48, 0, 0] * 2
    write({"book.txt": "a1b2\nc3\nd4e5f7"})
    with pytest.raises(InputError, match=r"book\.txt"):
        pipeline.run(["resume=run0", "games=10"])


def test_a_short_book_adds_no_evidence_by_being_repeated(run):
    write({"book.txt": "\n".join(f"h8 a{row}" for row in range(1, 11))})
    once, often = (run(*BOOK, "matchups=ai1-vs-ai1", *games) for games in ([], ["games=2000"]))
    assert (once.games[0], once.stop_reason[0], often.games[0]) == (20, "book", 2000)
    assert often.p_a_high[0] - often.p_a_low[0] > 0.6
    assert "A short book" in report_of("run1")


def test_balanced_openings_come_from_the_seed_and_lie_near_the_centre(run):
    words = ("boards=15x15x5", "games=20", "record=all")
    run(*words, "openings=balanced", "matchups=[heuristic-vs-ai0,ai2-vs-ai1]")
    one, other = ([tuple(moves[:5]) for moves in own.moves] for _, own in recorded("run0").groupby("scenario_id"))
    assert (one == other, len(set(one))) == (True, 10)
    assert max(abs(place - 7) for line in one for cell in line for place in divmod(cell, 15)) <= 3
    run(*words, "openings=balanced", "matchups=ai2-vs-ai1", "seed=1")
    assert not {tuple(moves[:5]) for moves in recorded("run1").moves} & set(one)
