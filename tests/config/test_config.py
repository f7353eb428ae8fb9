import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mnk.support.errors import InputError
from mnk.support.machine import usable_cores
from pipeline.commands.sweep import main
from pipeline.config.arguments import hydra_text, parse_arguments
from pipeline.config.compose import Composer
from pipeline.config.keys import as_plain
from pipeline.config.source import CONF
from pipeline.running.plan import make_plan

EXPERIMENT = "boards: [5x5x4]\nmatchups: ai2-vs-ai1\ngames: 1e3\nprecision:\n  relative: 0.1\nengine: inline\n"
THE_SAME = ("boards=5x5x4", "matchups=ai2-vs-ai1", "games=1000", "precision.relative=0.1", "engine=inline")


def settings_of(*words):
    return make_plan(parse_arguments(words)).jobs[0].settings


def config_of(*words):
    return as_plain(settings_of(*words).config)


def from_file(content, *words, name="mine.yaml"):
    Path("own/experiment").mkdir(parents=True, exist_ok=True)
    Path("own/experiment", name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return settings_of("--config-dir", "own", f"experiment={Path(name).stem}", *words)


@pytest.mark.parametrize("path", sorted(CONF.glob("*/*.yaml")), ids=lambda path: path.stem)
def test_every_preset_composes(path, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", "127.0.0.1:6379")
    assert settings_of(f"{path.parent.name}={path.stem}").scenarios()


def test_the_defaults_are_the_standard_study():
    config = config_of()
    assert config["boards"] == ["3x3x3", "4x4x4", "4x3x3"]
    assert config["matchups"] == config_of("matchups=all")["matchups"] == ["ai1-vs-ai0", "ai2-vs-ai0", "ai2-vs-ai1"]
    assert (config["max_time"], config["engine"]["kind"], settings_of("games=5").max_time) == (600, "local", None)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("boards=3x3", "three numbers"),
        ("boards=0x3x3", "1 to 64"),
        ("boards=999x999x5", "1 to 64"),
        ("boards=[]", "empty"),
        ("boards=[3x3x3", "bracket"),
        ("matchups=ai9-vs-ai0", '"ai9"'),
        ("matchups=ai2", "two agents"),
        ("games=-1", "whole"),
        ("games=1.5", "whole"),
        ("games=true", "games"),
        ("games=1e30", "whole"),
        ("games=1,000", "commas"),
        ("games=", "value"),
        ("precision.relative=5", "0.05 for 5%"),
        ("precision.relative=1e-200", "above 1e-15"),
        ("precision=0.1", "precision.relative"),
        ("gmaes=5", '"games"'),
        ("+gmaes=5", '"games"'),
        ("relative=0.1", '"precision.relative"'),
        ("precision.relativ=1", '"precision.relative"'),
        ("--games 5", "key=value"),
        ("3x3x3", "key=value"),
        ("engine=ray", "inline"),
        ("engine.workers=0", "whole"),
        ("engine=cluster", "HOST:PORT"),
        ("engine=local engine.address=a:1", "engine=cluster"),
        ("experiment=studdy", '"study"'),
        ("first=x", "first"),
        ("seed=-1", "seed"),
        ("max_time=0", "above zero"),
        ("exact=maybe", "auto"),
        ("record=some", "all"),
        ("agents.mcts.simulation=5", '"simulations"'),
        ("agents.mtcs.simulations=5", '"mcts"'),
        ("agents.ai2.kind=mcts", "built-in"),
        ("agents.mine=bot.py", "agents.mine."),
        ("boards=5x5x4 matchups=perfect-vs-ai2", "mcts"),
        ("boards=6x6x4 exact=true", "GB"),
        ("opening_moves=9", "fewer"),
        ("opening_moves=2 games=5", "games=6"),
        ("boards=2x2x2 opening_moves=3", "fewer"),
        ("sprt.elo1=5", "both"),
        ("sprt.elo0=5 sprt.elo1=0", "above"),
        ("anchor=mcts", "anchor"),
        ("resume=nowhere", "run folder"),
        ("hydra.run.dir=/proc/mnk", "cannot write"),
        ("hydra.run.dri=x", "dri"),
        ("hydra/launcher=joblib", "add -m"),
        ("-m hydra/launcher=nowhere", "plug-in"),
        ("-m seed=interval(1,2)", "optuna"),
        ("-m seed=glob(*)", "experiments"),
        ("experiment=glob(*)", "-m"),
        (f"boards={'[' * 2000}", "deep"),
        ("boards=8-3x3x3", "low to high"),
        ("boards=1-999999999x1-64x1-64", "10,000"),
        ("boards=3x3x3-gravty", '"gravity"'),
        ("boards=15x15x4-renju", "K = 5"),
        ("boards=3x5x5-renju matchups=perfect-vs-ai2", "renju"),
        ("boards=3x5x5-renju exact=true", "renju"),
        ("record=all games=1e15", "GB are free"),
        ("entrants=nowhere/*.py", "no file matches"),
        ("openings=nowhere.txt", "nowhere.txt"),
        ("openings=balanced games=3", "games=4"),
        ("~gmaes", '"games"'),
        ("seed=${nothing}", "nothing"),
        ("-m seed=1,2 games=5,-5", "whole"),
        ("-m seed=range(999)", "jobs"),
    ],
)
def test_bad_input_gets_one_line_and_status_2_and_starts_nothing(words, message, capsys, monkeypatch):
    monkeypatch.setattr("pipeline.engine.pool.EnginePool.get", None)
    assert main(words.split()) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n"), err.startswith("error: ")) == ("", 1, True)
    assert message in err
    assert not any(Path().iterdir())


@pytest.mark.parametrize(
    "words",
    [
        ["boards=[3X3x3, 4 x 4 x 4]"],
        ["boards=[3x3x3,", "4x4x4]"],
        ["boards=3x3x3,4x4x4"],
        ["boards=3x3x3", "4x4x4"],
        ["boards=[3×3×3,4x4x4,3x3x3]"],
        ["Boards", "=", "'3x3x3; 4x4x4'"],
        ["matchups=AI2 vs Ai1"],
        ["matchups= ai2 - VS - ai1"],
        ["matchups=ai2_vs_ai1"],
        ["games=1e6"],
        ["+games=1_000_000"],
        ["first=RANDOM"],
        ["precision.relative=5%"],
        ["engine=Local"],
    ],
)
def test_ordinary_variants_give_the_clean_result(words):
    clean = ["boards=[3x3x3,4x4x4]", "matchups=ai2-vs-ai1", "games=1000000"]
    assert settings_of(*clean, *words) == settings_of(*clean)


@pytest.mark.parametrize(
    "content",
    [
        EXPERIMENT,
        f"# @package _global_\n{EXPERIMENT}",
        f"\ufeff# @package _global_\n{EXPERIMENT}",
        EXPERIMENT.encode("utf-16"),
        f"# mine\n# @package _global_\n---\n{EXPERIMENT}".replace("\n", "\r\n"),
        f"# café\n{EXPERIMENT}".encode("cp1252"),
        EXPERIMENT.replace("  ", "\t"),
        EXPERIMENT.upper(),
        EXPERIMENT.replace(":\n  ", "."),
        EXPERIMENT.replace("1e3", "01000"),
        EXPERIMENT.replace("engine: inline", "defaults:\n  - study\n  - override /engine: inline\n  - _self_"),
    ],
)
def test_an_experiment_file_means_the_same_however_it_was_saved(content):
    assert from_file(content) == settings_of(*THE_SAME)


@pytest.mark.parametrize("name", ["study.yaml", "mine.yml"])
def test_a_users_file_is_found_before_ours_and_overrides_come_last(name):
    assert from_file(EXPERIMENT, "engine=local", "games=5", name=name) == settings_of(
        *THE_SAME, "engine=local", "games=5"
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n", "empty"),
        ("gmaes: 5", '"games"'),
        ("games: 5\ngames: 6", "twice"),
        ("games: 5\nGames: 6", "twice"),
        ("games:5", "space after"),
        ("boards: [3x3x3\ngames: 5", "line 2"),
        ("precision: 0.1", "precision.relative"),
        ("games: yes", "games"),
        ("games: 5\n---\nseed: 1", "one set"),
        ("games: [1, 2]", "one value"),
        pytest.param(f"boards: {'[' * 2000}{']' * 2000}", "20 levels", id="deep"),
        pytest.param("# comment\n" * 10**6, "256 KiB", id="long"),
        pytest.param(
            "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            "values",
            id="aliases",
        ),
        ("boards: &a [*a]", "inside"),
    ],
)
def test_a_faulty_file_is_named_with_its_fault(content, message):
    with pytest.raises(InputError, match=f"mine.yaml.*{message}"):
        from_file(content)


def test_defaults_that_lead_back_to_themselves_are_refused():
    with pytest.raises(InputError, match="itself"):
        from_file("defaults: [mine]")


def test_one_kind_plays_itself_at_two_settings():
    words = [
        "+agents.quick.kind=mcts",
        "+agents.quick.simulations=10",
        "agents.mcts.simulations=99",
        "matchups=quick-vs-mcts",
    ]
    assert [agent.simulations for agent in settings_of(*words).lineup.matchups[0]] == [10, 99]


def test_one_against_the_rest():
    settings = settings_of("players=[ai0,ai2,mcts]", "matchups=ai2-vs-all")
    assert (settings.config.matchups, settings.config.anchor) == (("ai2-vs-ai0", "ai2-vs-mcts"), "ai0")


def test_a_key_without_effect_is_noted():
    assert "plays in no matchup" in settings_of("agents.mcts.simulations=5").notes[0]
    assert "plays in no matchup" in settings_of("players=[ai0,mcts]").notes[0]
    assert "first has no effect" in settings_of("opening_moves=2", "first=a").notes[0]


@pytest.mark.parametrize("folder", ["josé/x y", "1.10", "a,b", "[x]", "it's"])
def test_a_folder_name_stays_text(folder):
    assert make_plan(parse_arguments([f"hydra.run.dir={folder}"])).folder == Path(folder)
    assert parse_arguments([f"resume={folder}"]).resume == Path(folder)


@settings(max_examples=25)
@given(st.lists(st.text("a1 .,'\"[é-=:", min_size=1) | st.integers() | st.booleans() | st.floats(-9, 9), max_size=3))
def test_a_value_written_for_the_command_line_is_read_back(value):
    request = parse_arguments([f"agents.x.settings.v={hydra_text(value)}"])
    assert Composer(request).compose(request.overrides).keys["agents"]["x"]["settings"]["v"] == value


def test_a_removed_key_has_its_default():
    assert config_of("experiment=tournament", "~games", "~agents.mcts")["games"] is None
    assert config_of("experiment=tournament", "~agents.mcts")["agents"]["mcts"]["simulations"] == 30_000


def test_a_glob_sweeps_over_the_presets():
    jobs = make_plan(parse_arguments(["-m", "experiment=glob(*,exclude=study)"])).jobs
    assert [job.overrides for job in jobs] == [
        f"experiment={name}" for name in ("boards", "rating", "rules", "tournament")
    ]


def test_ranges_of_boards():
    assert config_of("boards=3-4x5x3-4-gravity")["boards"] == [f"{r}x5x{k}-gravity" for r in (3, 4) for k in (3, 4)]
    assert len(config_of("boards=3-8x3-8x3-5")["boards"]) == 108
    assert config_of("boards=Connect4", "15x15x5-Renju", "3x3x3")["boards"] == [
        "6x7x4-gravity",
        "15x15x5-renju",
        "3x3x3",
    ]


def test_the_printed_config_has_every_key_and_makes_the_same_run(capsys):
    assert main(["experiment=tournament", "--cfg", "job"]) == 0
    text = capsys.readouterr().out
    assert all(f"{key}:" in text for key in ("players", "alpha", "entrants", "openings"))
    assert from_file(text) == settings_of("experiment=tournament")


def test_an_agent_in_one_word_is_the_same_agent(agents):
    long = ["agents.mine.python=bots.py:sometimes", "agents.mine.settings.fault=none", "matchups=mine-vs-ai0"]
    for short in ("agents.mine=bots.py:sometimes:fault=none", "agents.mine.python=bots.py:sometimes:fault=none"):
        assert settings_of(short, long[2]) == settings_of(*long)


@pytest.mark.parametrize(("line", "offered"), [("prec", "precision."), ("experiment=t", "experiment=tournament")])
def test_tab_completion(line, offered, capsys, monkeypatch):
    monkeypatch.setenv("COMP_LINE", f"mnk-sweep {line}")
    assert main(["-sc", "query=bash"]) == 0
    assert capsys.readouterr().out.split() == [offered]


def test_without_ray_the_default_engine_is_inline(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "ray", None)
    assert (main(["--cfg", "job"]), main(["engine=local"])) == (0, 2)
    out, err = capsys.readouterr()
    assert ("kind: inline" in out, "needs Ray" in err) == (True, True)


@pytest.mark.skipif(sys.platform != "linux", reason="needs CPU affinity")
def test_only_the_cores_that_a_job_may_use_are_counted(monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {3})
    assert usable_cores() == 1
    monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(64)))
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    assert usable_cores() == 1
