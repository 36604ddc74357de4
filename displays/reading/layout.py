"""Finding the table in lines of text or a spreadsheet's rows: its delimiter, its header and its body."""

import csv
import re
from array import array
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice, pairwise

import numpy as np

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.reading.names import KEYS, PERSON, is_response, meaning, twins
from gestaltzoo.displays.reading.table import TEXT, UNCALCULATED, Column, Table, stacked

NUMBER = r"[-+−]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?"  # noqa: RUF001
NO_NUMBER = r"[-+]?(?:nan|inf|infinity|na|n/a|none|null)|#(?:n/a|div/0!|value!|ref!|num!|null!|name\?|spill!|calc!)"
LIST = rf"(?:array|c)?[\[(][\s\[(]*(?:[-+.\d{{\]]|np\.|nan|none).*(?<=[\])])|{NUMBER}(?:, ?{NUMBER})+"
DATA = re.compile(rf"{NUMBER}|{NO_NUMBER}|{LIST}|{UNCALCULATED}.*", re.I | re.S)
UNIT = re.compile(r"[\[(].*[\])]|px|pix(els?)?|deg(rees?)?|dva|°|[cmnuµ]?m|m?s|microns?", re.I)
DELIMITERS = ("\t", ";", ",", "|", " ")
MARKS = ("#", "%")  # of a comment
SAMPLE = 200  # rows looked at to find the delimiter and the header
BLOCK = 2000  # rows kept as Python strings before they become arrays, which take less memory
LONGEST_CELL = 2**31 - 1

type Row = tuple[int, list[str]]
"""A line's number in its file, and its cells."""


def is_data(cell: str) -> bool:
    """Whether a cell holds a number, a missing number, or a list of numbers."""
    return DATA.fullmatch(cell) is not None


def is_header(cells: list[str], asked: Collection[str] = ()) -> bool:
    """Whether a row holds two headings that we know, or that the user `asked` for, in lower case."""
    known = [each for each in cells if each.lower() in asked or meaning(each) in KEYS | PERSON or is_response(each)]
    return sum(map(is_data, cells)) < 2 and bool(len(known) > 1 or twins(cells))


def table_in_text(lines: Iterator[str], asked: Collection[str]) -> Table:
    csv.field_size_limit(LONGEST_CELL)
    sample = list(islice(lines, SAMPLE))

    def fit(delimiter: str) -> tuple[float, ...]:
        """A known header over a row of cells; then rows that hold two numbers; then the share of cells that do."""
        rows = [cells for _, cells in _filled(_split(sample, delimiter, strict=False))]
        at = _known_header(rows, asked, delimiter)
        below = [] if at is None else rows[at + 1 :]
        headed = any(
            len(cells) > 1 and cells[0] not in MARKS and cells[0][-1:] not in (",", ";") for cells in below[:3]
        )
        marks = [[is_data(cell) for cell in cells if cell] for cells in rows]
        share = sum(map(sum, marks)) / (sum(map(len, marks)) or 1)
        return (1,) if headed else (0, sum(sum(row) > 1 for row in marks), share, sum(len(row) > 1 for row in marks))

    delimiter = max(DELIMITERS, key=fit)
    return table_in_rows(_split(chain(sample, lines), delimiter), asked, delimiter)


def _split(lines: Iterable[str], delimiter: str, *, strict: bool = True) -> Iterator[Row]:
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


def _filled(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for line, cells in rows if any((row := (line, [cell.strip() for cell in cells]))[1]))


def table_in_rows(rows: Iterable[Row], asked: Collection[str], delimiter: str = "") -> Table:
    """Titles, units, comments and blank rows are passed over.

    A header that comes again heads the rows under it, and a column `section` then numbers the parts.
    """
    rest = iter(rows)
    top = list(islice(_filled(rest), SAMPLE))
    header, start = _find_header(top, asked, delimiter)
    body, parts = chain(top[start:], rest), []
    while True:
        part, header = _section(body, header, delimiter)
        parts += [part] if len(part) else []
        if not header:
            break
    if len(parts) < 2:
        return parts[0] if parts else part
    spelling = {name.lower(): name for each in reversed(parts) for name in each.names}
    named = [[spelling[name.lower()] for name in each.names] for each in parts]
    names, columns = stacked(
        [list(zip(own, each.columns, strict=True)) for own, each in zip(named, parts, strict=True)]
    )
    whole = Table(names, columns, np.concatenate([each.lines for each in parts]), delimiter=delimiter)
    return whole.with_column("section", np.repeat(np.arange(1, len(parts) + 1), list(map(len, parts))))


def _find_header(rows: list[Row], asked: Collection[str], delimiter: str) -> tuple[list[str], int]:
    """The header, which is empty if there is none, and the index of the first row under it."""
    texts = [cells for _, cells in rows]
    if ["", "0", "1"] in texts[:1]:  # pandas, for an array with its index
        return ["", "x", "y"], 1
    headed = True
    if (at := _known_header(texts, asked, delimiter)) is None:
        first = next((i for i in range(len(texts)) if _starts_data(texts, i)), min(len(texts), 1))
        at = first - 1
        while at >= 0 and _is_unlike_a_header(texts[at]) and _width(texts[at]) > 1:
            at -= 1
        headed = at >= 0 and _width(_uncommented(texts[at])) >= max(_width(texts[min(first, len(texts) - 1)]) - 1, 2)
    start = at + 1
    while start < len(texts) and _is_subheading(texts[start], asked):
        start += 1
    if not headed:
        return [], start
    marks = [[is_data(cell) for cell in cells[: _width(cells)]] for cells in texts[: start + 1]]
    for i in range(at):
        if sum(marks[i]) > 1 and (all(marks[i]) or marks[i] == marks[-1]) and not texts[i][0].startswith(MARKS):
            raise InputError(f"Line {rows[i][0]} holds data, but the header is under it; put the header first.")
    header = _uncommented(texts[at])
    if texts[at][0] in MARKS and start < len(texts) and _width(texts[at]) == _width(texts[start]):
        header = ["", *header]  # the mark heads a column of row numbers
    return _under_banner(header, texts[at - 1]) if at else header, start


def _known_header(rows: list[list[str]], asked: Collection[str], delimiter: str) -> int | None:
    """The first row of known headings, unless it only gives the session's details, just above the table's own."""
    known = [
        i
        for i, (cells, below) in enumerate(pairwise([*map(_uncommented, rows), []]))
        if is_header(cells, asked) and not (delimiter == " " and len(cells) > len(below) > 0)  # that is a sentence
    ]
    own = (i for i in known if i <= known[0] + 2 and (twins(_uncommented(rows[i])) or any(map(is_response, rows[i]))))
    return next(own, known[0]) if known else None


def _starts_data(rows: list[list[str]], i: int) -> bool:
    """A title may hold one number, but is then of another width than the row after it, and under no header."""
    cells, n_data = rows[i], sum(map(is_data, rows[i]))
    if n_data == 1 and not is_data(cells[0]) and i + 1 < len(rows) and _width(cells) != _width(below := rows[i + 1]):
        return i > 0 and _width(rows[i - 1]) >= _width(below) > 1 and any(map(is_data, below))
    return n_data > 0 and not _is_comment(cells, 0)


def _is_unlike_a_header(cells: list[str]) -> bool:
    """Units, or a word that stands for missing numbers."""
    filled = [cell for cell in cells if cell]
    return all(map(UNIT.fullmatch, filled)) or any(a == b for a, b in pairwise(filled))


def _is_subheading(cells: list[str], asked: Collection[str]) -> bool:
    """The columns' units, or their names again in other words."""
    if any(map(is_data, cells)):
        return False
    return all(UNIT.fullmatch(cell) for cell in cells if cell) or bool(twins(cells) and is_header(cells, asked))


def _under_banner(header: list[str], above: list[str]) -> list[str]:
    """Tables side by side repeat their headings, which the row above may tell apart: "red X", "blue X"."""
    banners = [next((cell for cell in above[i::-1] if cell), "") for i in range(len(header))]
    named = [
        f"{by} {name}".strip() if name and header.count(name) > 1 else name
        for by, name in zip(banners, header, strict=True)
    ]
    return named if len(set(filter(None, named))) == len(list(filter(None, named))) else header


def _section(rows: Iterator[Row], header: list[str], delimiter: str) -> tuple[Table, list[str]]:
    """The rows as far as the next header, and that header."""
    headings = {name.lower() for name in header if name}
    spellings = {spelt for name in filter(None, header) for spelt in (name, name.lower(), name.upper(), name.title())}
    labelled = _width(header) if not any(0 in pair for pair in twins(header)) else 0
    blocks: list[list[Column]] = []
    pending: list[str] = []
    lines, room, following = array("q"), max(len(header), 1), []
    for line, cells in rows:
        if len(cells) != room or not spellings.isdisjoint(cells) or cells[0][:1] in MARKS:
            if not cells or _is_comment(cells, labelled):
                continue
            if not spellings.isdisjoint(cells):
                again = _uncommented([cell.strip() for cell in cells])
                if len(headings & {cell.lower() for cell in again}) > 1 and not any(map(is_data, again)):
                    following = again
                    break
            if len(cells) > room:
                blocks.append(_block(pending, room))
                room = len(cells)
            cells = cells + [""] * (room - len(cells))
        pending += cells
        lines.append(line)
        if not line % BLOCK:
            blocks.append(_block(pending, room))
    blocks.append(_block(pending, room))
    columns = [
        np.concatenate([each[i] if i < len(each) else np.full(len(each[0]), "", TEXT) for each in blocks])
        for i in range(room)
    ]
    return _headed(Table(header, columns, np.array(lines, dtype=np.int64), delimiter=delimiter)), following


def _block(cells: list[str], width: int) -> list[Column]:
    """Move cells, row after row, out of a list and into columns."""
    columns = [np.array(list(map(str.strip, cells[i::width])), TEXT) for i in range(width)]
    cells.clear()
    return columns


def _headed(table: Table) -> Table:
    """Drop blank rows, and give each column one name."""
    header, widths = table.names, np.zeros(len(table), dtype=np.int64)
    for i, column in enumerate(table.columns, start=1):
        widths[column != ""] = i
    if not widths.all():
        table, widths = table.take(widths > 0), widths[widths > 0]
    if not len(table):
        return table
    if header and widths.min() == len(header) + 1 and table.delimiter != "," and header[0]:
        header = ["", *header]  # R gives its row names no heading
    width = max(_width(header), min(int(widths.max()), len(header))) if header else int(widths[0])
    if widths[row := (widths > width).argmax()] > width:
        raise InputError(
            f"Line {table.lines[row]} has {widths[row]} cells where {width} were expected; check its delimiters, and "
            "put any list in quotation marks."
        )
    columns = table.columns[:width]
    counted = not header and [column[0] for column in columns] == ["0", "1"] and len(table) > 3
    if counted and all("." in cell for column in columns for cell in column[1:]):
        raise InputError(f"Line {table.lines[0]} (0,1) could be a header or a dot; head the columns x and y.")
    names = header[:width] or [str(i + 1) for i in range(width)]
    return Table(names, columns, table.lines, delimiter=table.delimiter)


def _is_comment(cells: list[str], labelled: int) -> bool:
    """A marked row is data if it fits the table, as one that starts with #ff0000 does.

    `labelled` is the table's width, or 0 if its first column holds coordinates or has no heading.
    """
    first = cells[0].strip()
    if not first.startswith(MARKS) or is_data(first):
        return False
    fits = len(cells) >= labelled > 0 and first[1:2].strip() != ""
    return len(first) == 1 or not (fits or sum(is_data(cell.strip()) for cell in cells[1:]) > 1)


def _uncommented(cells: list[str]) -> list[str]:
    """NumPy and MATLAB write a header as a comment."""
    if not cells[0].startswith(MARKS) or is_data(cells[0]):
        return cells
    return [cells[0][1:].strip(), *cells[1:]] if len(cells[0]) > 1 else cells[1:] or [""]


def _width(cells: list[str]) -> int:
    """The number of cells, less the empty ones at the end."""
    return max((i for i, cell in enumerate(cells, start=1) if cell), default=0)
