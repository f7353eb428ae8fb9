"""An agent in one word: its settings, and patterns that stand for many."""

from pathlib import Path

import pytest

from mnk.agents.entrants import expand
from mnk.agents.settings import split_settings
from mnk.support import machine
from mnk.support.errors import InputError
from tests.helpers import needs_posix, write


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("layers=[[1,2],[3,4]],name=infinity", {"layers": [[1, 2], [3, 4]], "name": "infinity"}),
        (
            "a=1e-3, b = -2 ,c=True,d=null,e=1_000,f=.5,",
            {"a": 0.001, "b": -2, "c": True, "d": None, "e": 1000, "f": 0.5},
        ),
        (
            "a=010,b=no,c=1:30,d=2026-01-02,e=[x, 'y,z', 1.5]",
            {"a": "010", "b": "no", "c": "1:30", "d": "2026-01-02", "e": ["x", "y,z", 1.5]},
        ),
        (
            r"""a="C:\new,b=2",b=O'Brien,c=it's,d=runs/lr=0.1/x.pt""",
            {"a": r"C:\new,b=2", "b": "O'Brien", "c": "it's", "d": "runs/lr=0.1/x.pt"},
        ),
    ],
)
def test_settings_are_typed_as_overrides_are(text, settings):
    found = split_settings(f"bot.py:Bot:{text}")[1]
    assert (found, list(map(type, found.values()))) == (settings, list(map(type, settings.values())))


@pytest.mark.parametrize("text", ["a=1,b", "a=", "a=1,a=2", "a=[1,[2]", "a=" + "[" * 5000 + "]" * 5000])
def test_settings_that_make_no_sense_are_refused(text):
    with pytest.raises(InputError, match="Bot:depth=3"):
        split_settings(f"bot.py:Bot:{text}")


@pytest.mark.parametrize(
    ("pattern", "word"),
    [
        ("p.py:P:weights=runs/lr=0.1/*.pt", 'p.py:P:weights="runs/lr=0.1/epoch=1.pt"'),
        ("p.py:P:depth=2,weights=runs/lr=0.1/epoch=*.pt,x=1", 'p.py:P:depth=2,weights="runs/lr=0.1/epoch=1.pt",x=1'),
        ("runs/lr=0.1/*.py:P:depth=2", "runs/lr=0.1/p.py:P:depth=2"),
    ],
)
def test_a_path_may_hold_equals_signs(pattern, word):
    write({"runs/lr=0.1/epoch=1.pt": "", "runs/lr=0.1/p.py": ""})
    assert [found.replace("\\", "/") for found in expand(pattern)] == [word]


@needs_posix
def test_links_that_lead_in_a_circle_are_refused():
    write({"loop/a/bot.py": ""})
    for name in "xy":
        Path("loop/a", name).symlink_to("..")
    with pytest.raises(InputError, match="circle"):
        expand("loop/**/bot.py:choose")


@pytest.mark.parametrize(
    ("quotes", "encoding"), [("{}", "utf-8"), ('"{}"', "utf-8-sig"), ("{}", "utf-16"), ("\u201c{}\u201d", "cp1252")]
)
def test_an_experiment_file_keeps_the_apostrophe_in_a_name(run, quotes, encoding):
    quoted = quotes.format("O\u2019Brien/bot.py:choose")
    write({"O\u2019Brien/bot.py": "def choose(state, rng): return state.legal_moves[0]"})
    Path("my.yaml").write_text(f"agents:\r\n  mine:\xa0{quoted}\r\nmatchups: mine-vs-ai0", encoding)
    assert list(run("experiment=my.yaml", "boards=1x1x1", "games=1").games) == [1]


@pytest.mark.parametrize(
    ("files", "is_limited"),
    [
        ({"cpu.max": "50000 100000"}, True),
        ({"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, True),
        ({"cpu.max": "max 100000", "cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, False),
    ],
)
def test_a_containers_quota_is_heeded(monkeypatch, files, is_limited):
    monkeypatch.setattr(machine, "CGROUPS", Path())
    free = machine.usable_cores()
    write(files)
    assert machine.usable_cores() == (1 if is_limited else free)
