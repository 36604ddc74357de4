"""Rows as a table, in the format that the file's name asks for. Text stays text when a spreadsheet opens it."""

import csv
import io
import itertools
import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.files import TABLE, check_output, replacing, suffix_of

FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
SHEET_ROWS = 2**20  # Excel's limits
CELL_CHARACTERS = 32_767


def write_table(path: Path, rows: Iterable[Sequence[Any]]) -> None:
    """The first row is the header. In a text file, what would be taken for a formula gets an apostrophe before it."""
    check_output(path, TABLE)
    with replacing(path) as temporary:
        if suffix_of(path) == ".xlsx":
            temporary.write_bytes(_workbook(rows))
            return
        with temporary.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
            csv.writer(file, delimiter="\t" if suffix_of(path) in (".tsv", ".txt") else ",").writerows(
                [f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell for cell in row] for row in rows
            )


def _workbook(rows: Iterable[Sequence[Any]]) -> bytes:
    """Rows that a sheet has no room for go on in the next, under the same header."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book, rows, stream = Workbook(write_only=True), iter(rows), io.BytesIO()
    header = next(rows)

    def as_cell(value: Any) -> Any:
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, float) and not math.isfinite(value):
            value = None if math.isnan(value) else str(value)
        if value is None or isinstance(value, int | float):
            return value
        if len(text := NOT_XML.sub(lambda found: ascii(found[0])[1:-1], str(value))) > CELL_CHARACTERS:
            raise InputError(f"A cell in Excel holds at most {CELL_CHARACTERS:,} characters; write a .csv instead.")
        cell = WriteOnlyCell(sheet, text)
        cell.data_type = "s"  # neither a formula nor an error code, whatever it looks like
        return cell

    for chunk in list(itertools.batched(rows, SHEET_ROWS - 1)) or [()]:
        sheet = book.create_sheet()
        try:
            for row in (header, *chunk):
                sheet.append([as_cell(value) for value in row])
        except BaseException:
            with suppress(Exception):  # or its temporary file, on a full disk, fails again when it is collected
                sheet.close()
            raise
        sheet.close()
    book.save(stream)
    return stream.getvalue()
