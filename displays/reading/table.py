"""The table that every kind of file becomes, and its cells as text or as numbers."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.reading.asking import Ambiguous, listed
from gestaltzoo.displays.types import Flags, Floats, Ints

type Column = NDArray[Any]
"""Cells (rows,), as `TEXT` or as numbers."""
type Names = str | Sequence[str]
"""One or more columns, in a list or with commas between them."""

TEXT = np.dtypes.StringDType()
MISSING = frozenset(["", "na", "n/a", "#n/a", "nan", "none", "null", "<na>", "[]"])
FAULT = "#FAULT "  # a cell whose value cannot be had holds this, and then what stands in its place
ITEM = "_item"  # heads the column that numbers rows of lists, or the items of a nest, once they have a row a dot
CAUSE = "_cause"  # a faulty item keeps one row, so that it does not vanish, and this column says what is wrong
THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Table:
    """Columns of equal length. Without a header, they are called "1", "2", ..."""

    names: list[str]
    columns: list[Column]
    lines: Ints
    """Where each row came from, counted in `unit`s."""
    unit: str = "line"
    delimiter: str = ""

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, row: int | np.integer[Any]) -> str:
        return f"{self.unit} {self.lines[row]}"

    def take(self, rows: Any) -> Self:
        return replace(self, columns=[column[rows] for column in self.columns], lines=self.lines[rows])

    def with_columns(self, given: Mapping[str, Column]) -> Self:
        """Each replaces the column that has its `label`, or else goes at the end."""
        labels = list(map(self.label, range(len(self.names))))
        columns = dict(zip(labels, self.columns, strict=True)) | dict(given)
        return replace(self, names=[*self.names, *list(columns)[len(labels) :]], columns=list(columns.values()))

    def label(self, i: int) -> str:
        """What an option can call a column: its heading, or else its number."""
        name = self.names[i]
        return name if name and "," not in name and not name.isdecimal() and self.names.count(name) == 1 else str(i + 1)

    def labels(self, columns: Sequence[int]) -> str:
        return ",".join(map(self.label, columns))

    def find(self, wanted: Names) -> list[int]:
        """The columns that an option names, by heading or by number. "none" names no column."""
        parts = [str(part).strip() for part in (wanted if isinstance(wanted, list | tuple) else [wanted])]
        found: list[int] = []
        for part in parts:
            called = [i for i, name in enumerate(self.names) if name == part]
            called = called or [i for i, name in enumerate(self.names) if name.lower() == part.lower()]
            if not part or (part.lower() == "none" and not called):
                continue
            if len(called) > 1:
                numbers = " or ".join(str(i + 1) for i in called)
                raise InputError(f"{len(called)} columns are called {part!r}; name one by its number, {numbers}.")
            if not called and "," in part:
                called = self.find(part.split(","))
            elif not called and part.isdecimal() and 1 <= int(part) <= len(self.names):
                called = [int(part) - 1]
            elif not called:
                raise InputError(f"No columns are called {part!r}; the columns are {listed(self.names)}.")
            found += called
        return found

    def naming(self, i: int, what: str) -> Column:
        """A column of names, as text. Every row must have one."""
        cells = as_text(self.columns[i])
        if (unnamed := (cells == "") | (cells == "#N/A") | np.strings.startswith(cells, FAULT)).any():
            row = unnamed.argmax()
            cause = f"{self.names[i] or self.label(i)!r} is {described(cells[row])}"
            raise InputError(f"{self.place(row).capitalize()} does not say {what}: {cause}.")
        if has(cells, "\xa0").any():  # two names that differ by a no-break space look the same, and are
            names, plain = set(cells.tolist()), np.strings.replace(cells, "\xa0", " ")
            return np.where([each in names for each in plain.tolist()], plain, cells)
        return cells


def described(cell: Any) -> str:
    if (shown := text(cell)).startswith(FAULT):
        return shown.removeprefix(FAULT)
    return repr(shown[:60]) if shown else "empty" if isinstance(cell, str) else "NaN"


def stacked(parts: Sequence[Mapping[str, Column]]) -> tuple[dict[str, Column], Ints]:
    """Tables one under another, and the part that each row came from. Columns meet by name, or are left empty."""
    sizes = [len(next(iter(part.values()))) for part in parts]
    columns = {}
    for name in dict.fromkeys(name for part in parts for name in part):
        pieces = [part[name] if name in part else np.full(n, math.nan) for part, n in zip(parts, sizes, strict=True)]
        is_text = any(piece.dtype == TEXT for piece in pieces)
        columns[name] = np.concatenate(list(map(as_text, pieces)) if is_text else pieces)
    return columns, np.repeat(np.arange(len(parts)), sizes)


def row_a_dot(dots: Sequence[Mapping[str, Column] | InputError], about: Mapping[str, Column]) -> tuple[Table, Ints]:
    """Sets of dots one under another, and the set of each row. The columns `about` them have one value a set."""
    if all(isinstance(each, InputError) for each in dots):
        raise next(each for each in dots if isinstance(each, InputError))
    inner, owners = stacked([{CAUSE: as_column([each])} if isinstance(each, InputError) else each for each in dots])
    columns = {name: values[owners] for name, values in about.items()} | inner
    numbers = np.arange(len(owners)) - np.searchsorted(owners, owners) + 1
    return Table(list(columns), list(columns.values()), numbers, "dot"), owners


def from_frame(frame: Any) -> Table:
    """A DataFrame, with any named levels of its index as columns."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(levels) if levels else frame
    columns = [frame.iloc[:, i] for i in range(frame.shape[1])]
    cells = [each.astype(object).where(each.notna(), None) if each.dtype.kind == "O" else each for each in columns]
    names = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame.columns]
    return Table([name.strip() for name in names], list(map(as_column, cells)), np.arange(len(frame)), "row")


def as_column(values: Any) -> Column:
    """Python's or NumPy's values, as numbers if they all are, and otherwise as text."""
    with suppress(ValueError):
        if (column := np.asarray(values)).ndim == 1 and column.dtype.kind in "fiu":
            return column
    return np.array([text(value) for value in values], dtype=TEXT)


def text(value: Any) -> str:
    """A value as it would stand in a cell."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return f"[{', '.join(repr(each) if isinstance(each, str) else text(each) or 'None' for each in value)}]"
    if isinstance(value, float):
        return "" if math.isnan(value) else str(int(value) if value.is_integer() else value)
    return "" if value is None else str(value)


def as_text(column: Column) -> Column:
    if column.dtype == TEXT:
        return column
    values, which = np.unique(column, return_inverse=True)
    return np.array([text(value) for value in values.tolist()], dtype=TEXT)[which]


def has(cells: Column, *marks: str) -> Flags:
    if cells.dtype != TEXT:
        return np.zeros(len(cells), dtype=bool)
    return np.asarray(np.any([np.strings.find(cells, mark) >= 0 for mark in marks], axis=0))


def varies(column: Column) -> bool:
    return bool(((column != column[:1]) & ((column == column) | (column[:1] == column[:1]))).any())  # NaNs are alike


def numbered(*columns: Column) -> Ints:
    """Number the distinct rows of these columns 0, 1, ... in order of first appearance."""
    changes = np.any([column[1:] != column[:-1] for column in columns], axis=0)
    starts = np.flatnonzero(np.append(True, changes))
    numbers: dict[Any, int] = {}
    firsts = [column[starts].tolist() for column in columns]
    rows = zip(*firsts, strict=True) if len(firsts) > 1 else firsts[0]
    return np.repeat([numbers.setdefault(row, len(numbers)) for row in rows], np.diff(starts, append=len(columns[0])))


def decimal_mark(table: Table, *columns: Column) -> str:
    """The decimal mark of some columns of numbers."""
    commas = [(row, cells[row]) for cells in columns for row in np.flatnonzero(has(cells, ",")).tolist()]
    if not commas:
        return "."
    grouped = all(THOUSANDS.fullmatch(cell) for _, cell in commas) and len(commas) < sum(map(len, columns))
    if (grouped and table.delimiter != ";") or any(has(cells, ".").any() for cells in columns):
        row, cell = commas[0]
        cause = f"The comma in {cell!r} on {table.place(row)} could be a decimal mark or set off thousands."
        raise Ambiguous(cause, [{"decimal": ","}, {"decimal": "."}])
    return ","


def if_numbers(cells: Column) -> Column:
    """Floats if every cell is a plain, finite number, which is quick to see. Otherwise the cells."""
    with suppress(ValueError):
        if np.isfinite(numbers := cells.astype(np.float64)).all() and not has(cells, "_").any():  # Python reads 1_2
            return numbers
    return cells


def as_numbers(cells: Column, mark: str = ".") -> Floats:
    """The cells as numbers, with NaN for one that is not. The other mark may set off thousands."""
    other = "." if mark == "," else ","
    if mark == "." or not has(cells, ".").any():
        plain = if_numbers(cells if mark == "." or cells.dtype != TEXT else np.strings.replace(cells, mark, "."))
        if plain.dtype != TEXT:
            return plain.astype(np.float64, copy=False)
    grouped = re.compile(rf"-?[1-9]\d{{0,2}}(?:\{other}\d{{3}})+(?:\{mark}\d*)?")

    def number(cell: str) -> float:
        cell = cell.replace("\N{MINUS SIGN}", "-")
        if "_" in cell or (other in cell and not grouped.fullmatch(cell)):
            return math.nan
        try:
            return float(cell.replace(other, "").replace(mark, "."))
        except ValueError:
            return math.nan

    return np.array([number(cell) for cell in cells], dtype=np.float64)


def as_values(cells: Column, mark: str = ".") -> Column:
    """Floats, with NaN where one is missing, if the cells hold nothing else. Otherwise the text."""
    for some in (cells[:50], cells):  # most text shows itself at once
        numbers = as_numbers(some, mark)
        if cells.dtype == TEXT and any(cell.lower() not in MISSING for cell in some[np.isnan(numbers)]):
            return cells
    return numbers
