"""Finding the table in lines of text or a spreadsheet's rows: its delimiter, its header and its body."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import batched, chain, islice, pairwise, zip_longest

import numpy as np

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.reading.names import KEYS, PERSON, is_response, meaning, twins
from gestaltzoo.displays.reading.table import FAULT, TEXT, Table, stacked

NUMBER = r"[-+−]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?"  # noqa: RUF001
NO_NUMBER = r"[-+]?(?:nan|inf|infinity|na|n/a|none|null)|#(?:n/a|div/0!|value!|ref!|num!|null!|name\?|spill!|calc!)"
LIST = rf"(?:array|c)?[\[(][\s\[(]*(?:[-+.\d{{\]]|np\.|nan|none).*(?<=[\])])|{NUMBER}(?:, ?{NUMBER})+"
DATA = re.compile(rf"{NUMBER}|{NO_NUMBER}|{LIST}|{FAULT}.*", re.I | re.S)
UNIT = re.compile(r"[\[(].*[\])]|px|pix(els?)?|deg(rees?)?|dva|°|[cmnuµ]?m|m?s|microns?", re.I)
DELIMITERS = ("\t", ";", ",", "|", " ")
MARKS = ("#", "%")  # of a comment
SAMPLE = 200  # rows looked at to find the delimiter and the header
BLOCK = 250  # rows kept as Python strings before they become arrays, which take less memory
LONGEST_CELL = 2**31 - 1

type Row = tuple[int, list[str]]
"""A line's number in its file, and its cells."""


def is_data(cell: str) -> bool:
    """Whether a cell holds a number, a missing number, or a list of numbers."""
    return DATA.fullmatch(cell) is not None


def table_in_text(lines: Iterator[str]) -> Table:
    csv.field_size_limit(LONGEST_CELL)
    sample = list(islice(lines, SAMPLE))

    def fit(delimiter: str) -> tuple[float, ...]:
        """A known header over a row of cells; then rows that hold two numbers; then the share of cells that do."""
        rows = [cells for _, cells in _filled(_split(sample, delimiter, strict=False))]
        at = _known_header(rows, delimiter)
        below = [] if at is None else rows[at + 1 : at + 4]
        if any(len(cells) > 1 and cells[0] not in MARKS and cells[0][-1:] not in (",", ";") for cells in below):
            return (1,)
        marks = [[is_data(cell) for cell in cells if cell] for cells in rows]
        share = sum(map(sum, marks)) / (sum(map(len, marks)) or 1)
        return 0, sum(sum(row) > 1 for row in marks), share, sum(len(row) > 1 for row in marks)

    delimiter = max(DELIMITERS, key=fit)
    return table_in_rows(_split(chain(sample, lines), delimiter), delimiter)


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


def table_in_rows(rows: Iterable[Row], delimiter: str = "") -> Table:
    """Titles, units, comments and blank rows are passed over.

    A header that comes again heads the rows under it, and a column `_section` then numbers the parts.
    """
    rest = iter(rows)
    top = list(islice(_filled(rest), SAMPLE))
    header, start = _find_header(top, delimiter)
    headers = {0: header}
    grid = _grid(_body(chain(top[start:], rest), headers), delimiter)
    bounds = pairwise([*np.searchsorted(grid.lines, list(headers)), len(grid)])
    parts = [_headed(grid.take(slice(*at)), own) for at, own in zip(bounds, headers.values(), strict=True)]
    if len(parts := [part for part in parts if len(part)]) < 2:
        return parts[0] if parts else grid
    spelling = {name.lower(): name for part in reversed(parts) for name in part.names}
    named = [{spelling[name.lower()]: cells for name, cells in zip(p.names, p.columns, strict=True)} for p in parts]
    if any(len(own) < len(part.names) for own, part in zip(named, parts, strict=True)):
        raise InputError(f"Line {list(headers)[1]} is a second header, so each column needs a heading of its own.")
    columns, sections = stacked(named)
    whole = Table(list(columns), list(columns.values()), np.concatenate([p.lines for p in parts]), delimiter=delimiter)
    return whole.with_columns({"_section": sections + 1})


def _find_header(rows: list[Row], delimiter: str) -> tuple[list[str], int]:
    """The header, which is empty if there is none, and the index of the first row under it."""
    texts = [cells for _, cells in rows]
    if ["", "0", "1"] in texts[:1]:  # pandas, for an array with its index
        return ["", "x", "y"], 1
    headed = True
    if (at := _known_header(texts, delimiter)) is None:
        first = next((i for i in range(len(texts)) if _starts_data(texts, i)), min(len(texts), 1))
        at = first - 1
        while at >= 0 and _is_unlike_a_header(texts[at]) and _width(texts[at]) > 1:
            at -= 1
        headed = at >= 0 and _width(_uncommented(texts[at])) >= max(_width(texts[min(first, len(texts) - 1)]) - 1, 2)
    start = next((i for i in range(at + 1, len(texts)) if not _is_subheading(texts[i])), len(texts))
    if not headed:
        return [], start
    marks = [[is_data(cell) for cell in cells[: _width(cells)]] for cells in texts[: start + 1]]
    for i in range(at):
        if sum(marks[i]) > 1 and (all(marks[i]) or marks[i] == marks[-1]) and not texts[i][0].startswith(MARKS):
            raise InputError(f"Line {rows[i][0]} holds data, but the header is under it; put the header first.")
    is_numbered = texts[at][0] in MARKS and start < len(texts) and _width(texts[at]) == _width(texts[start])
    return [""] * is_numbered + _uncommented(texts[at]), start  # a bare mark may head a column of row numbers


def _known_header(rows: list[list[str]], delimiter: str) -> int | None:
    """The first row with two headings that we know, unless it only gives the session's details, above the table's."""
    bare, known = list(map(_uncommented, rows)), []
    for i, (cells, below) in enumerate(pairwise([*bare, []])):
        is_sentence = delimiter == " " and len(cells) > len(below) > 0
        n_known = sum(meaning(cell) in KEYS | PERSON or is_response(cell) for cell in cells)
        is_words = sum(map(is_data, cells)) < 2 or {"x", "y"} <= set(map(str.lower, cells))
        if (n_known > 1 or twins(cells)) and is_words and not is_sentence:
            known.append(i)
    own = (i for i in known if i <= known[0] + 2 and (twins(bare[i]) or any(map(is_response, bare[i]))))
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


def _is_subheading(cells: list[str]) -> bool:
    """The columns' units, or their names again in other words."""
    return not any(map(is_data, cells)) and (all(UNIT.fullmatch(cell) for cell in cells if cell) or bool(twins(cells)))


def _body(rows: Iterable[Row], headers: dict[int, list[str]]) -> Iterator[Row]:
    """The rows that hold data. One that repeats two headings of `headers[0]` is added to the `headers`, by its line."""
    header = headers[0]
    headings = {name.lower() for name in header if name}
    spellings = {spelt for name in filter(None, header) for spelt in (name, name.lower(), name.upper(), name.title())}
    labelled = _width(header) if not any(0 in pair for pair in twins(header)) else 0
    for row in rows:
        line, cells = row
        if not spellings.isdisjoint(cells):
            again = _uncommented([cell.strip() for cell in cells])
            if len(headings & {cell.lower() for cell in again}) > 1 and not any(map(is_data, again)):
                headers[line] = again
                continue
        if cells and not (cells[0][:1] in MARKS and _is_comment(cells, labelled)):
            yield row


def _grid(rows: Iterable[Row], delimiter: str) -> Table:
    """Rows of any lengths as columns of text, which have no names yet."""
    lines, blocks = [np.zeros(0, dtype=np.int64)], []
    for block in batched(rows, BLOCK):
        numbers, cells = zip(*block, strict=True)
        lines.append(np.array(numbers))
        columns = zip_longest(*cells, fillvalue="")
        blocks.append({str(i): np.array(list(map(str.strip, each)), TEXT) for i, each in enumerate(columns)})
    return Table([], list(stacked(blocks)[0].values()), np.concatenate(lines), delimiter=delimiter)


def _headed(table: Table, header: list[str]) -> Table:
    """Drop blank rows, and give each column one name."""
    widths = np.zeros(len(table), dtype=np.int64)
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
    columns = [*table.columns, *[np.full(len(table), "", TEXT)] * (width - len(table.columns))][:width]
    counted = not header and [column[0] for column in columns] == ["0", "1"] and len(table) > 3
    if counted and all("." in cell for column in columns for cell in column[1:]):
        raise InputError(f"Line {table.lines[0]} (0,1) could be a header or a dot; head the columns x and y.")
    return replace(table, names=header[:width] or [str(i + 1) for i in range(width)], columns=columns)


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
