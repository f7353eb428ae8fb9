"""Tables as CSV, in which people add columns and rows, and overrule cells."""

import contextlib
import csv
import io
from collections.abc import Iterable, Mapping, Sequence

Row = dict[str, str]


def read_rows(text: str) -> list[Row]:
    """A spreadsheet may have saved it with semicolons or tabs. A short row lacks its last columns."""
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    heads, *lines = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)) or [[]]
    width = max(map(len, [heads, *lines]))
    heads = [*heads, *[""] * (width - len(heads))]
    names = [
        head if head and head not in heads[:place] else f"{head or 'column'} {place + 1}"
        for place, head in enumerate(heads)
    ]
    return [dict(zip(names, line, strict=False)) for line in lines if any(line)]


def csv_text(rows: Sequence[Mapping[str, object]], first_columns: Iterable[str] = ()) -> str:
    """Excel reads letters outside ASCII only after a byte-order mark."""
    text = io.StringIO()
    columns = dict.fromkeys([*first_columns, *(column for row in rows for column in row)])
    writer = csv.DictWriter(text, list(columns), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue() if text.getvalue().isascii() else f"\ufeff{text.getvalue()}"


def plain_cell(cell: str) -> str | float:
    """What stays the same when a spreadsheet saves True as TRUE, or 0.50 as 0,5."""
    with contextlib.suppress(ValueError):
        return round(float(cell.replace(",", ".")), 6)
    return cell.strip().lstrip("'").casefold()


def merged(written: list[Row], found: list[Row], new: list[Row], key: Sequence[str]) -> tuple[list[Row], bool]:
    """The `new` rows, with what a person did to the `written` ones to make those `found`; and whether all of that fits.

    A cell that was overruled stays so until the value that it overruled changes.
    """

    def key_of(row: Row) -> tuple[str | float, ...]:
        return tuple(plain_cell(row.get(column, "")) for column in key)

    rows, before = {key_of(row): dict(row) for row in new}, {key_of(row): row for row in written}
    added, is_whole = [], True
    for row in found:
        if (was := before.pop(key_of(row), None)) is None:
            added.append(row)
            continue
        now = rows.get(key_of(row))
        for column, cell in row.items():
            if column in was and plain_cell(cell) == plain_cell(was[column]):
                continue
            if now is not None and now.get(column) == was.get(column):
                now[column] = cell
            elif cell:
                is_whole = False
    return [*rows.values(), *added], is_whole
