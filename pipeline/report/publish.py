"""Write a folder's summary, figures and reports.

The libraries for that take a second to import, so they are imported on use, or beforehand while games are played.
"""

import base64
import contextlib
import functools
import importlib
import warnings
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import jinja2

from mnk.play.web.pictures import TEMPLATES, import_map, picture
from mnk.support.outputs import OutputFolder
from mnk.support.sharing import without_paths
from mnk.support.text import fenced, markdown_text
from pipeline.analysis.results import Results
from pipeline.report.document import Block, Drawing, Figure, Paragraph, Replay, lines_of, with_texts
from pipeline.store import manifest

MOST_JOBS_WITH_FIGURES = 4  # in a larger multirun, only the combined report has any


@contextlib.contextmanager
def libraries_loading() -> Iterator[None]:
    with ThreadPoolExecutor(1) as importer:
        for module in ("pipeline.analysis.summary", "pipeline.report.contents"):
            importer.submit(importlib.import_module, module)
        yield


def _for_viewer(games: Replay | Mapping[str, Sequence[Replay]]) -> object:
    if isinstance(games, Replay):
        facts = {name: value for name, value in vars(games).items() if name not in ("board", "text", "sequel")}
        drawn = picture(games.board, [*games.moves, *games.sequel], first_label=games.first_label)
        return facts | drawn | {"marked_at": len(games.moves)}
    return {key: list(map(_for_viewer, replays)) for key, replays in games.items()}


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
    environment.globals["modules"] = import_map(
        TEMPLATES / "viewer.js", Path(__file__).with_name("templates") / "report.js"
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


def render(template: str, title: str, blocks: Sequence[Block]) -> str:
    """Every page is made here, so none shows a path above the working folder."""
    shared = with_texts({"title": title, "blocks": blocks}, without_paths)
    return _templates().get_template(template).render(shared)


def _drawn(blocks: Sequence[Block], has_figures: bool) -> Iterator[Block]:
    for block in blocks:
        if not isinstance(block, Drawing):
            yield block
        elif has_figures:
            yield from block.make()


def _report_files(results: Results, has_figures: bool, is_for_paper: bool) -> dict[str, bytes | str]:
    import matplotlib.style

    from pipeline.report.charts import STYLE
    from pipeline.report.contents import contents, title
    from pipeline.report.paper import paper_files

    style = matplotlib.style.context(["default", STYLE]) if has_figures else contextlib.nullcontext()
    with style, warnings.catch_warnings():  # whatever a notebook has set
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # a name in a script that the font lacks
        blocks = list(_drawn(contents(results), has_figures))
        files = paper_files(blocks) if is_for_paper else {}
    if not has_figures:
        blocks.insert(0, Paragraph("This job's figures are left out. mnk-report on its folder draws them."))
    files |= {f"figures/{block.name}.png": block.png for block in blocks if isinstance(block, Figure)}
    return files | {name: render(name, title(results), blocks) for name in ("report.md", "report.html")}


def publish(results: Results, outputs: OutputFolder, has_figures: bool = True, is_for_paper: bool = False) -> None:
    """A folder that has had the files for a paper keeps them up to date."""
    from pipeline.analysis.summary import summary_files

    folder, is_for_paper = results.path, is_for_paper or outputs.has_written("paper")
    has_figures = has_figures or outputs.has_written("figures")
    outputs.write(files := summary_files(results) | _report_files(results, has_figures, is_for_paper))
    outputs.remove_others("figures", files)
    outputs.remove_others("paper", files)
    if results.is_multirun:
        manifest.write(folder, replace(manifest.read(folder), complete=results.is_complete))
