"""Write a folder's summary, figures and reports.

The libraries for that take a second to import, so they are imported on use, or beforehand while games are played.
"""

import base64
import contextlib
import functools
import importlib
import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import jinja2

from mnk.play.web.pictures import TEMPLATES, picture
from mnk.support.files import FileInUse, write_whole
from mnk.support.text import fenced, markdown_text
from pipeline.analysis.results import Results
from pipeline.report.document import Block, Figure, Folded, Replay, lines_of
from pipeline.store import manifest

OUR_FIGURES = re.compile(r"(outcomes|exact|lengths|error|sprt|boards|first|ratings|curve)(-\d+)?\.png")


@contextlib.contextmanager
def libraries_loading() -> Iterator[None]:
    with ThreadPoolExecutor(1) as importer:
        for module in ("pipeline.analysis.summary", "pipeline.report.contents"):
            importer.submit(importlib.import_module, module)
        yield


def _for_viewer(games: Replay | Mapping[str, Sequence[Replay]]) -> object:
    if isinstance(games, Replay):
        facts = {name: value for name, value in vars(games).items() if name not in ("board", "text")}
        return facts | picture(games.board, games.moves, first_label=games.first_label)
    return {key: list(map(_for_viewer, own)) for key, own in games.items()}


@functools.cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([Path(__file__).with_name("templates"), TEMPLATES]),
        autoescape=jinja2.select_autoescape(["html"]),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "kind": lambda block: type(block).__name__,
        "lines": lines_of,
        "for_viewer": _for_viewer,
        "base64": lambda content: base64.b64encode(content).decode(),
        "md": markdown_text,
        "fenced": fenced,
    }
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


def render(template: str, title: str, blocks: Sequence[Block]) -> str:
    return _templates().get_template(template).render(title=title, blocks=blocks)


def _figures(blocks: Sequence[Block]) -> Iterator[Figure]:
    for block in blocks:
        if isinstance(block, Figure):
            yield block
        elif isinstance(block, Folded):
            yield from _figures(block.blocks)


def _report_files(results: Results) -> dict[str, bytes | str]:
    import matplotlib.style

    from pipeline.report.charts import STYLE
    from pipeline.report.contents import contents, title

    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():  # whatever a notebook has set
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # a name in a script that the font lacks
        blocks = contents(results)
    pages = {name: render(name, title(results), blocks) for name in ("report.md", "report.html")}
    return {**{f"figures/{figure.name}.png": figure.png for figure in _figures(blocks)}, **pages}


def publish(results: Results, note: Callable[[str], None]) -> None:
    from pipeline.analysis.summary import summary_files

    folder, written = results.path, set()
    for make_files in (summary_files, _report_files):
        for name, content in make_files(results).items():
            written.add(folder / name)
            try:
                write_whole(folder / name, content)
            except FileInUse as error:
                if name.endswith(".parquet"):  # pipeline.load trusts these
                    raise
                note(f"{error}, and run mnk-report to bring it up to date")
    for path in set((folder / "figures").glob("*.png")) - written:
        if OUR_FIGURES.fullmatch(path.name):
            path.unlink()
    if results.is_multirun:
        manifest.write(folder, replace(manifest.read(folder), complete=results.is_complete))
