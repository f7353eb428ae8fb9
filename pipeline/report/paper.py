"""A report's figures as PDF with their data as CSV, and its tables as LaTeX that needs no package."""

import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from mnk.support.sharing import without_paths
from mnk.support.tables import csv_text
from mnk.support.text import spreadsheet_text
from pipeline.report.document import Block, Cell, Figure, Folded, Heading, Opens, Table, lines_of

SPECIAL = {char: f"\\{char}" for char in "#$%&_{}"} | {char: f"{{{char}}}" for char in "[]*"}
SPECIAL |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
SPECIAL |= {
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    '"': "''",
    "`": r"\`{}",
    "–": "--",
    "−": "$-$",
    "×": r"$\times$",
}


def latex_text(text: str) -> str:
    plain = re.sub("-(?=-)", "-\0", " ".join(without_paths(text).split()))  # two hyphens would become a dash
    return "".join(SPECIAL.get(char, char) for char in plain).replace("\0", "{}")


def _latex_cell(cell: Cell | Opens, alignment: str) -> str:
    lines = list(map(latex_text, lines_of(cell)))
    if len(lines) == 1:
        return lines[0]
    stacked = r" \\ ".join([lines[0], *(rf"{{\footnotesize {line}}}" for line in lines[1:])])
    return rf"\begin{{tabular}}[t]{{@{{}}{alignment}@{{}}}}{stacked}\end{{tabular}}"


def latex_table(table: Table) -> str:
    alignments = ["l" if column in table.text_columns else "r" for column in range(len(table.heads))]
    head, *rows = (" & ".join(map(_latex_cell, row, alignments)) + r" \\" for row in (table.heads, *table.rows))
    lines = [rf"\begin{{tabular}}{{{''.join(alignments)}}}", r"\hline", head, r"\hline", *rows, r"\hline"]
    return "\n".join([*lines, r"\end{tabular}", ""])


def _tables(blocks: Sequence[Block], heading: str = "") -> Iterator[tuple[str, Table]]:
    """Each with the heading that it stands under."""
    for block in blocks:
        match block:
            case Heading(text=text, level=2):
                heading = text
            case Folded(blocks=inner):
                yield from _tables(inner, heading)
            case Table():
                yield heading, block


def paper_files(blocks: Sequence[Block]) -> dict[str, bytes | str]:
    files: dict[str, bytes | str] = {}
    for figure in (block for block in blocks if isinstance(block, Figure)):
        figure.canvas.savefig(pdf := io.BytesIO(), format="pdf", metadata={"CreationDate": None})
        rows = [
            {
                spreadsheet_text(key): spreadsheet_text(without_paths(cell)) if isinstance(cell, str) else cell
                for key, cell in row.items()
            }
            for row in figure.data
        ]
        files |= {f"paper/{figure.name}.pdf": pdf.getvalue(), f"paper/{figure.name}.csv": csv_text(rows)}
    numbers = Counter[str]()
    for heading, table in _tables(blocks):
        numbers[name := "-".join(re.findall("[a-z0-9]+", heading.lower())[:6])] += 1
        files[f"paper/{name}{f'-{numbers[name]}' if numbers[name] > 1 else ''}.tex"] = latex_table(table)
    return files
