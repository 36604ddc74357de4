"""Finding the table in a text file or a spreadsheet: its delimiter, its header and its rows."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, chain, islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gestaltzoo.displays.checks import InputError

NUMBER = r"[-+−]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?"  # noqa: RUF001
SPREADSHEET_ERROR = r"#(?:n/a|div/0!|value!|ref!|num!|null!|name\?|spill!|calc!)"
# A cell that holds data: a number, a missing number, or a list of numbers.
DATA = re.compile(
    rf"{NUMBER}|[-+]?(?:nan|inf|infinity|na|n/a)|{SPREADSHEET_ERROR}|[\[(][-+.\d(\[].*[\])]|{NUMBER}(?:, ?{NUMBER})+",
    re.I,
)
DELIMITERS = ("\t", ";", ",", "|", " ")
SAMPLE = 60  # lines looked at to find the delimiter and the header
BLOCK = 2000  # rows
TEXT = np.dtypes.StringDType()
LONGEST_CELL = 2**31 - 1

type Row = tuple[int, list[str]]
"""A line's number in its file, and its cells."""


class Sheet(NamedTuple):
    """A table of text. Without a header, its columns are called "1", "2", ..."""

    names: list[str]
    columns: list[Sequence[str]]
    lines: Sequence[int] | NDArray[np.int64]
    """The line of the file that each row came from."""
    delimiter: str = ""


def is_data(cell: str) -> bool:
    return DATA.fullmatch(cell) is not None


def read_text(path: Path) -> Sheet:
    """The table in a delimited text file."""
    text = path.read_text(encoding="utf-8-sig", errors="backslashreplace")
    if "\0" in text:
        raise InputError("It is not UTF-8 text; save it as CSV (UTF-8).")
    csv.field_size_limit(LONGEST_CELL)
    sample = [line for line in text.split("\n", 10 * SAMPLE)[: 10 * SAMPLE] if line.strip()][:SAMPLE]

    def fit(delimiter: str) -> tuple[int, float]:
        """How many rows hold two numbers or more, and the share of the cells that do."""
        marks = [[is_data(cell) for cell in cells if cell] for _, cells in split_lines(sample, delimiter)]
        return sum(sum(row) >= 2 for row in marks), sum(map(sum, marks)) / (sum(map(len, marks)) or 1)

    delimiter = max(DELIMITERS, key=fit)
    return as_sheet(split_rows(_lines(text), delimiter), delimiter)


def _lines(text: str) -> Iterator[str]:
    """The lines of a text, split a megabyte at a time."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + 2**20) % (len(text) + 1)
        yield from text[start:end].split("\n")
        start = end + 1


def split_rows(lines: Iterable[str], delimiter: str, *, strict: bool = True) -> Iterator[Row]:
    """Each row's cells, which may have spaces round them. A quoted cell may run over several lines."""
    if delimiter == " ":
        quoted = re.compile(r'"[^"]*"|\S+')
        yield from ((i, [cell.strip('"') for cell in quoted.findall(line)]) for i, line in enumerate(lines, start=1))
        return
    reader, cells = csv.reader(chain(lines, [""]), delimiter=delimiter, skipinitialspace=True), []
    for cells in reader:
        yield reader.line_num, cells
    if strict and cells:  # the empty line that was added did not come out as a row of its own
        raise InputError("A quotation mark is never closed, so some rows would be read as one cell.")


def split_lines(lines: Iterable[str], delimiter: str, *, strict: bool = False) -> list[Row]:
    return _stripped(split_rows(lines, delimiter, strict=strict))


def _stripped(rows: Iterable[Row]) -> list[Row]:
    return [(line, [cell.strip() for cell in cells]) for line, cells in rows]


def as_sheet(rows: Iterable[Row], delimiter: str = "") -> Sheet:
    """Find the header among rows of cells. Titles above it, comments and blank rows are passed over."""
    rest = iter(rows)
    top = [(line, cells) for line, cells in _stripped(islice(rest, BLOCK)) if any(cells)]
    start, header = _find_header(top)
    blocks = [block for block in map(_block, batched(chain(top[start:], rest), BLOCK)) if len(block[0])]
    if not blocks:
        raise InputError("It has no dots: no row holds numbers.")
    lines, widths = (np.concatenate([block[i] for block in blocks]) for i in (0, 1))
    if header and widths.min() == _width(header) + 1 and delimiter != "," and header[0]:
        header = ["", *header]  # R gives its row names no heading
    width = max(_width(header), min(widths.max(), len(header))) if header else widths[0]
    if widths[row := (widths > width).argmax()] > width:
        raise InputError(
            f"Line {lines[row]} has {widths[row]} cells where {width} were expected; check its delimiters."
        )
    columns: list[Any] = [
        np.concatenate([cells[i] if i < len(cells) else np.full(len(own), "", TEXT) for own, _, cells in blocks])
        for i in range(width)
    ]
    numbered = not header and [column[0] for column in columns] == ["0", "1"] and len(lines) > 3
    if numbered and all("." in cell for column in columns for cell in column[1:]):
        raise InputError(f"Line {lines[0]} (0,1) could be a header or a dot; head the columns x and y.")
    return Sheet(header[:width] if header else [str(i + 1) for i in range(width)], columns, lines, delimiter)


def _block(rows: Sequence[Row]) -> tuple[Any, Any, Any]:
    """The lines, widths and cells (columns, rows) of the rows that hold data, as arrays, which take less memory."""
    lines, listed = zip(*rows, strict=True)
    cells = np.strings.strip(np.array(list(zip_longest(*listed, fillvalue="")) or [[""] * len(rows)], dtype=TEXT))
    widths = ((cells != "") * np.arange(1, len(cells) + 1)[:, None]).max(axis=0)
    for row in np.flatnonzero(np.strings.startswith(cells[0], "#") | np.strings.startswith(cells[0], "%")):
        widths[row] *= not _is_comment(cells[: len(listed[row]), row].tolist())
    kept = slice(None) if widths.all() else widths > 0
    return np.array(lines)[kept], widths[kept], cells[:, kept]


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
