"""Write a folder's summary, figures and reports."""

import base64
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import jinja2
import matplotlib.style

from pipeline.analysis.results import Results
from pipeline.analysis.summary import read_whole, write_summary
from pipeline.report.contents import contents
from pipeline.report.document import Block, Figure, Folded
from pipeline.store import manifest
from pipeline.store.files import write_whole

OUR_FIGURES = re.compile(r"(outcomes|lengths|error|sprt|boards)(-\d+)?\.png")


def markdown_text(text: str) -> str:
    """`text` as one line in which nothing is markup. An underscore inside a word never is."""
    escaped = re.sub(r"[\\`*\[\]|#~$]|(?<!\w)_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"


def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=jinja2.select_autoescape(["html"]),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "kind": lambda block: type(block).__name__,
        "lines": lambda cell: [cell] if isinstance(cell, str) else cell,
        "base64": lambda content: base64.b64encode(content).decode(),
        "md": markdown_text,
        "fenced": _fenced,
    }
    return environment


def _figures(blocks: Sequence[Block]) -> Iterator[Figure]:
    for block in blocks:
        if isinstance(block, Figure):
            yield block
        elif isinstance(block, Folded):
            yield from _figures(block.blocks)


def publish(folder: Path) -> Results:
    results = read_whole(folder)
    write_summary(results)
    with matplotlib.style.context("default"):  # whatever a notebook or a matplotlibrc has set
        blocks = contents(results)
    figures = {f"{figure.name}.png": figure.png for figure in _figures(blocks)}
    for name, png in figures.items():
        write_whole(folder / "figures" / name, png)
    for path in (folder / "figures").glob("*.png"):
        if path.name not in figures and OUR_FIGURES.fullmatch(path.name):
            path.unlink()
    title, templates = "How often does each side win?" + ("" if results.is_complete else " (partial)"), _templates()
    for name in ("report.md", "report.html"):
        write_whole(folder / name, templates.get_template(name).render(title=title, blocks=blocks))
    if results.is_multirun:
        manifest.write(folder, manifest.read(folder) | {"complete": results.is_complete})
    return results
