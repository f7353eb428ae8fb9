"""What Hydra's users expect."""

from pathlib import Path

import pytest
import yaml

import pipeline
from mnk.support.errors import InputError
from pipeline.commands.sweep import main
from tests.config.test_config import config_of
from tests.helpers import counts, write

BOT = """
import os
class Net:
    def __init__(self, Width):
        self.width = Width
class Bot:
    def __init__(self, net, side=""):
        assert net.width == 3 and os.environ.get("SIDE", "") == side
    def choose(self, state, rng):
        return state.legal_moves[0]
"""
FILES = {
    "conf/agents/quick.yaml": "kind: mcts\nsimulations: 5",
    "conf/agents/slow.yml": "\ufeffkind: mcts\r\nsimulations: ${vars.n}",
    "conf/size/small.yaml": "# @package _global_\nvars: {n: 4}",
    "conf/size/large.yaml": "# @package _global_\nvars: {n: 6}",
    "conf/paper.yaml": """
        defaults:
          - agents@agents.mine: quick
          - size: small
        boards: ${vars.n}x${vars.n}x3
        matchups: mine-vs-ai1
        """,
}
PAPER = ("--config-path", "conf", "--config-name", "paper")


def test_a_users_groups_and_keys_compose():
    write(FILES)
    config = config_of(*PAPER)
    assert (config["boards"], config["agents"]["mine"]["simulations"]) == (["4x4x3"], 5)
    config = config_of(*PAPER, "size=large", "agents@agents.mine=slow")
    assert (config["boards"], config["agents"]["mine"]["simulations"]) == (["6x6x3"], 6)
    assert config_of("-cd", "conf", "+size=large", "vars.n=5", "boards=${vars.n}x3x3")["boards"] == ["5x3x3"]
    for words, message in [("size=huge", "large, small"), ("sise=large", "no key"), ("-cn nothing", "nothing")]:
        with pytest.raises(InputError, match=message):
            config_of(*PAPER, *words.split())
    write({"conf/size/odd.yaml": "n: 3"})
    with pytest.raises(InputError, match='no key "size'):
        config_of(*PAPER, "size=odd")


def test_a_sweep_over_a_group_gives_typed_columns_and_hydras_folder(run):
    write(FILES)
    naming = "hydra.sweep.subdir=${hydra.job.override_dirname}"
    excluded = "hydra.job.config.override_dirname.exclude_keys=[engine,exact,games]"
    summary = run(*PAPER, "-m", "size=glob(*)", "games=2", naming, excluded)
    assert (list(summary["vars.n"]), summary["a.simulations"].dtype) == ([6, 4], "int64")
    assert yaml.safe_load(Path("run0/size=small/.hydra/config.yaml").read_text())["boards"] == ["4x4x3"]
    assert "size=small" in yaml.safe_load(Path("run0/size=small/.hydra/overrides.yaml").read_text())
    assert counts(pipeline.run(["resume=run0"])) == counts(summary)


def test_a_target_is_built_with_its_arguments_and_sees_env_set(run):
    write({"bot.py": BOT})
    words = "agents.mine._target_=bot.Bot", "agents.mine.net={_target_:bot.Net,Width:3}", "agents.mine.side=left"
    run(*words, "hydra.job.env_set.SIDE=left", "matchups=mine-vs-ai0", "boards=3x3x3", "games=2")
    assert not pipeline.run(["resume=run0", "games=4"]).forfeits_a[0]


def test_an_experiment_may_hold_its_sweep_and_be_named_by_its_path(run):
    write({"my/seeds.yaml": "boards: 3x3x3\ngames: 2\nhydra: {mode: MULTIRUN, sweeper: {params: {seed: '1,2'}}}"})
    assert set(run("experiment=my/seeds.yaml").seed) == {1, 2}


def test_info_and_resolve_print_and_play_nothing(capfd):
    write(FILES)
    assert main([*PAPER, "--info", "defaults"]) == main(["--cfg", "hydra", "--resolve"]) == 0
    out = capfd.readouterr().out
    assert "agents/quick" in out and "${now:" not in out and not Path("outputs").exists()
