import doctest
import os
import re
import shlex
import shutil
import subprocess
from importlib.metadata import entry_points
from pathlib import Path

import pytest

from pipeline.config.arguments import hydra_text, parse_arguments
from pipeline.config.keys import DECLARED
from tests.helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def text_of(page):
    return (ROOT / "docs" / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", text_of(page), re.DOTALL)


def files_of(page):
    return dict(re.findall(r'```\w+ title="(.*?)"\n(.*?)```', text_of(page), re.DOTALL))


def output_of(command, capsys):
    """mnk's commands run in this process, and without Ray, which changes no count."""
    name, *words = shlex.split(command)
    if not name.startswith("mnk-"):
        if not shutil.which(name):
            pytest.skip(f"needs {name}")
        return subprocess.run([name, *words], check=True, capture_output=True, text=True).stdout
    capsys.readouterr()
    status = entry_points(group="console_scripts")[name].load()(words + ["engine=inline"] * (name == "mnk-sweep"))
    assert status == (name == "mnk-audit")  # the docs audit only agents that go wrong
    return capsys.readouterr().out.replace(os.sep, "/")


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "console")], ids=lambda page: page.name)
def test_commands_print_what_the_docs_show(page, capsys):
    for name, content in files_of(page).items():
        Path(name).write_text(content)
    for step in re.split(r"(?m)^\$ ", "".join(blocks(page, "console")))[1:]:
        command, shown = step.split("\n", 1)
        printed = output_of(command, capsys)
        assert doctest.OutputChecker().check_output(shown, printed, LOOSELY), f"$ {command}\n{printed}"


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "pycon")], ids=lambda page: page.name)
def test_python_gives_what_the_docs_show(page):
    examples = doctest.DocTestParser().get_doctest("".join(blocks(page, "pycon")), {}, page.name, None, 0)
    assert doctest.DocTestRunner(verbose=False, optionflags=LOOSELY).run(examples).failed == 0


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
    Path("my/agents").mkdir(parents=True)  # the folder of configs that some of them name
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
