"""Finding the table in a text file or a spreadsheet: its delimiter, its header and its rows."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gestaltzoo.displays.checks import InputError

NUMBER = r"[-+−]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?"  # noqa: RUF001
# A cell that holds data: a number, a missing number, or a list of numbers.
DATA = re.compile(
    rf"{NUMBER}|[-+]?(?:nan|inf|infinity|na|n/a|#n/a)|[\[(][-+.\d(\[].*[\])]|{NUMBER}(?:, ?{NUMBER})+", re.I
)
DELIMITERS = ("\t", ";", ",", "|", " ")
SAMPLE = 60  # lines looked at to find the delimiter and the header
LONGEST_CELL = 2**31 - 1

type Row = tuple[int, list[str]]
"""A line's number in its file, and its cells."""


class Sheet(NamedTuple):
    """A table of text. Without a header, its columns are called "1", "2", ..."""

    names: list[str]
    columns: list[Sequence[str]]
    lines: Sequence[int]
    """The line of the file that each row came from."""
    delimiter: str = ""


def is_data(cell: str) -> bool:
    return DATA.fullmatch(cell) is not None


def read_text(path: Path) -> Sheet:
    """The table in a delimited text file."""
    text = path.read_text(encoding="utf-8-sig", errors="backslashreplace")
    if "\0" in text:
        raise InputError("It is not UTF-8 text; save it as CSV (UTF-8).")
    lines = text.split("\n")
    csv.field_size_limit(LONGEST_CELL)
    sample = [line for line in lines[: 10 * SAMPLE] if line.strip()][:SAMPLE]

    def fit(delimiter: str) -> tuple[int, float]:
        """How many rows hold two numbers or more, and the share of the cells that do."""
        marks = [[is_data(cell) for cell in cells if cell] for _, cells in _split(sample, delimiter, strict=False)]
        return sum(sum(row) >= 2 for row in marks), sum(map(sum, marks)) / (sum(map(len, marks)) or 1)

    delimiter = max(DELIMITERS, key=fit)
    return as_sheet(_split(lines, delimiter, strict=True), delimiter)


def _split(lines: list[str], delimiter: str, *, strict: bool) -> list[Row]:
    if delimiter == " ":
        quoted = re.compile(r'"[^"]*"|\S+')
        return [(i, [cell.strip('"') for cell in quoted.findall(line)]) for i, line in enumerate(lines, start=1)]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    if strict and len(rows) < len(lines) and sum(line.count('"') for line in lines) % 2:
        raise InputError("A quotation mark is never closed, so some rows would be read as one cell.")
    return rows


def as_sheet(rows: list[Row], delimiter: str = "") -> Sheet:
    """Find the header among rows of cells. Titles above it, comments and blank rows are passed over."""
    rows = [(line, cells) for line, cells in rows if any(cells)]
    start, header = _find_header(rows)
    body = [(line, cells) for line, cells in rows[start:] if not _is_comment(cells)]
    if not body:
        raise InputError("It has no dots: no row holds numbers.")
    widths = [_width(cells) for _, cells in body]
    if header and min(widths) == _width(header) + 1 and delimiter != "," and header[0]:
        header = ["", *header]  # R gives its row names no heading
    width = widths[0]
    if header:
        width = max(_width(header), min(max(widths), len(header)))
    for (line, _), found in zip(body, widths, strict=True):
        if found > width:
            raise InputError(f"Line {line} has {found} cells where {width} were expected; check its delimiters.")
    columns: list[Sequence[str]] = list(
        zip(*(cells[:width] + [""] * (width - len(cells)) for _, cells in body), strict=True)
    )
    if (
        not header
        and body[0][1] == ["0", "1"]
        and len(body) > 3
        and all("." in cell for column in columns for cell in column[1:])
    ):
        raise InputError(f"Line {body[0][0]} (0,1) could be a header or a dot; head the columns x and y.")
    names = header[:width] if header else [str(i + 1) for i in range(width)]
    return Sheet(names, columns, [line for line, _ in body], delimiter)


def _find_header(rows: list[Row]) -> tuple[int, list[str]]:
    """The index of the first row of data, and the header, which is empty if there is none."""
    texts = [_uncommented(cells) for _, cells in rows[:SAMPLE]]
    for i, cells in enumerate(texts):
        if {"x", "y"} <= {cell.lower() for cell in cells} and sum(map(is_data, cells)) < 2:
            return i + 1, cells
        if cells == ["", "0", "1"]:  # pandas, for an array with its index
            return i + 1, ["", "x", "y"]
        if all(map(is_data, filter(None, cells))) and not _is_comment(rows[i][1]):
            break
    for i, (_, cells) in enumerate(rows):
        titled = (
            sum(map(is_data, cells)) < 2
            and not is_data(cells[0])
            and i + 1 < len(rows)
            and _width(cells) != _width(rows[i + 1][1])
        )
        if any(map(is_data, cells)) and not _is_comment(cells) and not titled:
            header = _uncommented(rows[i - 1][1]) if i else []
            return i, header if _width(header) >= max(_width(cells) - 1, 2) else []
    return len(rows), []


def _is_comment(cells: list[str]) -> bool:
    return (
        cells[0].startswith(("#", "%"))
        and not is_data(cells[0])
        and not (len(cells) > 2 and all(map(is_data, cells[-2:])) and len(cells[0]) > 1)
    )


def _uncommented(cells: list[str]) -> list[str]:
    """NumPy and MATLAB write a header as a comment."""
    if not cells[0].startswith(("#", "%")):
        return cells
    return [cells[0][1:].strip(), *cells[1:]] if len(cells[0]) > 1 else cells[1:] or [""]


def _width(cells: list[str]) -> int:
    """The number of cells, less the empty ones at the end."""
    width = len(cells)
    while width and not cells[width - 1]:
        width -= 1
    return width
