import errno
import json
import os
import random
import shutil
import signal
import time
from pathlib import Path

import pandas as pd
import pytest

import pipeline
from mnk.support.errors import InputError, RunError
from pipeline.commands import replay, report
from pipeline.store.folder import locked
from tests.helpers import (
    DATA,
    Command,
    assert_batches_sum_to,
    counts,
    has_batches,
    needs_posix,
    recorded,
    report_of,
    sweep_command,
    wait_for,
    write,
)

ONE = ("boards=3x3x3", "matchups=ai2-vs-ai1")


def resume(*words, folder="run0"):
    return pipeline.run([f"resume={folder}", *words])


def assert_whole(summary, folder, kept):
    assert_batches_sum_to(summary, folder)
    games = pd.read_parquet(f"{folder}/games")
    for row in summary.itertuples():
        assert sorted(games[games.scenario_id == row.scenario_id].game) == list(range(min(kept, row.games)))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (["games=1001"], ["games=5000"]),
        (["games=1001"], ["precision.relative=0.1"]),
        ([], ["precision.relative=0.02"]),
        ([], ["games=1e6"]),
        (["games=20"], ["sprt.elo0=0", "sprt.elo1=2"]),
    ],
)
def test_an_extended_run_equals_an_undisturbed_one(run, before, after):
    run(*ONE, *before)
    extended = resume(*after, "record=3000")
    assert counts(extended) == counts(run(*ONE, *after)) == counts(resume())
    assert_whole(extended, "run0", 3000)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("seed=1", "seed"),
        ("first=a", "first"),
        ("memory_limit=1GB", "memory_limit"),
        ("agents.mcts.simulations=6", '"mcts".*simulations'),
        ("games=50", "only extends"),
        ("precision.absolute=0.4", "only extends"),
        ("opening_moves=2", "opening_moves"),
    ],
)
def test_a_change_that_would_mix_or_drop_games_is_refused_by_name(run, change, message):
    summary = run("boards=3x3x3", "matchups=mcts-vs-ai1", "agents.mcts.simulations=5", "games=100")
    with pytest.raises(InputError, match=message):
        resume(change)
    assert counts(pipeline.load("run0")) == counts(summary)


@pytest.mark.parametrize("boards", ["4x3x3", "[4x3x3,3x3x3]"])
def test_a_run_takes_new_boards_and_matchups_and_keeps_what_it_has(run, boards):
    run(*ONE, "games=100")
    grown = resume(f"boards={boards}", "matchups=ai1-vs-ai0")
    assert counts(grown) == counts(run("boards=[3x3x3,4x3x3]", "matchups=[ai2-vs-ai1,ai1-vs-ai0]", "games=100"))
    assert_batches_sum_to(grown, "run0")


@pytest.mark.parametrize("late", ["subs/*/bot.py:choose", "subs/ann/bot.py:choose"])
def test_a_late_entrant_and_a_mended_one_join_and_the_stored_games_stay(run, late):
    bot = "def choose(state, rng): return state.legal_moves[rng.integers(len(state.legal_moves))]"
    write({"subs/bob/bot.py": bot, "subs/cy/bot.py": bot, "subs/di/bot.py": "def"})
    before = run("entrants=subs/*/bot.py:choose", "boards=3x3x3", "games=30")
    files = list(Path("run0/batches").iterdir())
    write({"subs/ann/bot.py": bot, "subs/di/bot.py": bot})
    assert counts(resume(f"entrants={late}"))[0] == counts(before)[0]
    games = pd.read_csv("run0/standings.csv", index_col="agent").games.to_dict()
    assert games == (
        dict.fromkeys(["ann", "bob", "cy", "di"], 90) if "*" in late else {"ann": 60, "bob": 60, "cy": 60, "di": 0}
    )
    assert (
        all(map(Path.exists, files)),
        "ann" in json.loads(Path("run0/manifest.json").read_text())["entrants"]["own_folders"],
    ) == (True, True)


def test_an_agent_is_found_from_any_folder_and_refused_once_it_has_changed(run, agents, monkeypatch, capsys):
    Path("top.py").write_text("from bots import at_random as choose")
    run("boards=3x3x3", "agents.mine.python=top:choose", "matchups=mine-vs-ai1", "games=50")
    monkeypatch.chdir("run0")
    assert resume("games=60", folder=".").games[0] == 60
    Path("../bots.py").write_text(Path("../bots.py").read_text() + "\n")
    with pytest.raises(InputError, match='agent "mine" has changed'):
        resume("games=70", folder=".")
    assert (report.main(["."]), replay.main([".", "--game", "55"])) == (0, 0)


@pytest.mark.parametrize("folder", ["batches", "games"])
@pytest.mark.parametrize(
    "damage", [lambda data: data[:100], lambda data: b"", lambda data: data[:60] + b"?" + data[61:]]
)
def test_a_damaged_file_is_named_and_played_again(run, folder, damage, capsys):
    run(*ONE, "games=500", "record=all")
    whole = resume("games=900")
    victim = min(Path("run0", folder).iterdir())
    victim.write_bytes(damage(victim.read_bytes()))
    assert report.main(["run0"]) == (folder == "batches")
    assert counts(resume()) == counts(whole)
    assert victim.name in capsys.readouterr().err
    assert_whole(whole, "run0", 900)


def test_a_missing_file_never_shrinks_a_finished_summary(run):
    whole = run(*ONE, "games=500")
    shutil.rmtree("run0/batches")
    assert report.main(["run0"]) == 1
    assert counts(pipeline.load("run0")) == counts(resume()) == counts(whole)


class Killed(BaseException):
    pass


def test_dying_at_any_file_operation_loses_nothing_and_doubles_nothing(run, monkeypatch):
    """Each attempt dies at a random rename or removal: in writes, in merges, and in the tidying of the last resume."""
    words = ["boards=[3x3x3,4x3x3]", "matchups=ai1-vs-ai0", "precision.relative=0.2", "record=1000", "batch_size=100"]
    whole, dice, deaths = run(*words), random.Random(0), 0
    monkeypatch.setattr("pipeline.store.run.FLUSH_SECONDS", 0)
    monkeypatch.setattr("pipeline.running.schedule.MAX_BATCHES_A_TASK", 3)

    def dying(operation):
        def fused(path, *arguments, **keywords):
            nonlocal fuse
            fuse -= "run1" in str(path)
            if fuse < 0 and "run1" in str(path):
                raise Killed
            return operation(path, *arguments, **keywords)

        return fused

    monkeypatch.setattr(Path, "replace", dying(Path.replace))
    monkeypatch.setattr(Path, "unlink", dying(Path.unlink))
    while True:
        fuse = dice.randint(1, 25)
        try:
            summary = resume(folder="run1") if deaths else run(*words)
            break
        except Killed:
            deaths += 1
    assert (counts(summary), deaths > 3) == (counts(whole), True)
    assert_whole(summary, "run1", 1000)
    assert len(list(Path("run1/batches").iterdir())) < 24


def test_a_full_disk_is_told_with_the_way_on(run, monkeypatch):
    whole, fsync = run(*ONE, "games=1e5"), os.fsync

    def full(descriptor):
        if Path("run1/manifest.json").exists():
            raise OSError(errno.ENOSPC, "No space left on device")
        fsync(descriptor)

    with monkeypatch.context() as patch, pytest.raises(RunError, match=r"No space left.*mnk-sweep resume=run1"):
        patch.setattr(os, "fsync", full)
        run(*ONE, "games=1e5")
    assert counts(resume(folder="run1")) == counts(whole)


@needs_posix
def test_signals_at_random_moments_lose_nothing(run, agents, monkeypatch):
    words = ["boards=3x3x3", "agents.mine.python=bots.py:slow", "matchups=mine-vs-ai2", "games=1600", "engine=inline"]
    dice = random.Random(0)
    for attempt, ending in enumerate([signal.SIGINT, signal.SIGKILL, signal.SIGTERM]):
        files = len(list(Path("killed").glob("batches/*")))
        with sweep_command(*(["resume=killed"] if attempt else [*words, "hydra.run.dir=killed"])) as command:
            wait_for(lambda files=files: has_batches("killed", files + 1))
            time.sleep(dice.random() / 2)
            command.process.send_signal(ending)
            status = command.finish()
        partial = pipeline.load("killed")
        assert (partial.stop_reason[0], partial.games[0] > 0) == ("interrupted", True)
        if ending != signal.SIGKILL:
            assert (status, command.err.strip()) == (130, "")
            assert "To go on: mnk-sweep resume=killed" in command.out
            assert "(partial)" in report_of("killed")
    monkeypatch.setenv("HURRY", "1")
    summary = resume(folder="killed")
    assert counts(summary) == counts(run(*words))
    assert_batches_sum_to(summary, "killed")


def test_a_run_that_fails_at_once_prints_only_its_error():
    code = (
        "import sys; from pipeline.running import driver; from pipeline.commands.sweep import main\n"
        "def fail(*_): raise OSError('broken')\n"
        "driver.Driver.run = fail; sys.exit(main(['engine=inline']))"
    )
    with Command("-c", code) as command:
        assert (command.finish(), command.err.count("\n")) == (1, 1), command.err


def test_a_second_driver_is_refused(run):
    run(*ONE, "games=10")
    with locked(Path("run0")), sweep_command("resume=run0", "games=20") as second:
        assert second.finish() == 2
    assert "in use" in second.err


def test_a_multirun_is_resumed_and_reported_as_a_whole(run):
    first = run("-m", *ONE, "seed=1,2", "games=100")
    assert (list(first.seed), list(first.overrides)) == ([1, 2], ["seed=1", "seed=2"])
    assert counts(resume("games=300")) == counts(run("-m", *ONE, "seed=1,2", "games=300"))
    for path in [*Path("run0").rglob("report.*"), *Path("run0").rglob("summary.*")]:
        path.unlink()
    assert report.main(["run0"]) == 0
    assert list(pd.read_parquet("run0/summary.parquet").games) == [300, 300]
    assert Path("run0/1/report.html").is_file()


@pytest.mark.parametrize(("key", "opens"), [("format_version", False), ("stream_version", True)])
def test_a_newer_version_is_refused_clearly(run, key, opens, capsys):
    run(*ONE, "games=10")
    manifest = Path("run0/manifest.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {key: 99}))
    with pytest.raises(InputError, match=f"{key} 99"):
        resume()
    assert report.main(["run0"]) == (0 if opens else 2)


def games_in(folder):
    return {(game.scenario_id, game.game): list(game.moves) for game in recorded(folder).itertuples()}


@pytest.mark.parametrize("name", ["format-1", "format-2", "format-3", "format-4"])
def test_a_stored_run_opens_whole(name):
    shutil.copytree(DATA / name, "old")
    stored = pd.read_parquet("old/summary.parquet")
    assert counts(pipeline.load("old")) == counts(stored)
    assert report.main(["old"]) == 0
    pd.testing.assert_frame_equal(pd.read_parquet("old/summary.parquet")[list(stored)], stored, check_dtype=False)
    assert name != "format-1" or set(pipeline.load("old").rule) == {"free"}


@pytest.mark.parametrize("job", ["format-1/0", "format-2", "format-3", "format-4"])
def test_a_stored_run_extends_and_its_games_come_out_the_same_again(job):
    for folder in ("old", "again"):
        shutil.copytree(DATA / job, folder)
    shutil.rmtree("again/batches")
    assert counts(resume(folder="again")) == counts(pipeline.load("old"))
    assert games_in("again") == games_in("old")
    assert_whole(resume("games=30", folder="old"), "old", 30)


def test_only_a_run_with_an_agent_that_has_been_revised_is_not_extended():
    shutil.copytree(DATA / "format-1", "old")
    with pytest.raises(InputError, match=r'"mcts" was at revision 1.*job 1'):
        resume("games=30", folder="old")
