import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import mnk
import pipeline
from pipeline.config.arguments import hydra_text, parse_arguments
from pipeline.config.keys import DECLARED
from tests.helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text_of(page):
    return (ROOT / "docs" / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", text_of(page), re.DOTALL)


def test_the_tutorial_runs_as_written():
    Path("bot.py").write_text(blocks("tutorial.md", "python")[0])
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    every_cell = "".join(f"{row} {col}\n" for row in "123" for col in "123")
    sweep, extended, replay, audit, play = done = [
        subprocess.run(line.strip(), shell=True, env=environment, input=every_cell, capture_output=True, text=True)
        for line in blocks("tutorial.md", "sh")
    ]
    assert [step.returncode for step in done] == [0, 0, 0, 1, 0], [step.stderr for step in done]
    assert "2,000" in sweep.stdout and "10,000" in extended.stdout
    summary = pipeline.load("outputs/first")
    assert list(summary.agent_b) == ["ai0", "ai1", "ai2"] and (summary.p_a_low > summary.p_b_high).all()
    assert "mine-vs-ai2" in Path("outputs/first/report.html").read_text(encoding="utf-8")
    assert "game 17" in replay.stdout
    assert "The right move is" in audit.stdout
    assert re.search("You win|You lose|Draw", play.stdout)


def test_the_python_example_runs(capsys):
    exec(blocks("python.md", "python")[0], {})
    assert ".../.X./... O 0" in capsys.readouterr().out


def test_the_learning_examples_run():
    environment, agent = blocks("learning.md", "python")
    exec(environment + agent, names := {})
    assert names["view"].legal.shape == (1024, 42)
    assert mnk.simulate("3x3x3", names["choose_many"], "ai0", 100).forfeits == (0, 0)


def test_the_table_of_keys_has_every_key_with_its_default():
    rows = re.findall(
        r"^\| (`.*?) \|(.*?)\|", text_of("configuration.md").split("## Keys")[1].split("##")[0], re.MULTILINE
    )
    told = {
        key.removesuffix(".NAME"): default.strip(" `") for keys, default in rows for key in re.findall("`(.*?)`", keys)
    }
    assert told.keys() - DECLARED.keys() == {"experiment", "engine", "resume", "hydra.run.dir"}
    assert {key: told.get(key) for key in DECLARED} == {
        key: hydra_text(own["default"]) for key, own in DECLARED.items()
    }


def test_every_sweep_in_the_docs_has_valid_keys():
    lines = [line for page in PAGES for block in blocks(page, "sh") for line in block.replace("\\\n", "").splitlines()]
    requests = [parse_arguments(shlex.split(line, comments=True)[1:]) for line in lines if line.startswith("mnk-sweep")]
    assert len(requests) > 10


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([^):#]*)#?([\w-]*)\)", text_of(page)):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
