"""Which columns of a table are x and y, and which tell its displays apart. Files and DataFrames both come here."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.sheets import is_data

_ID = r"[ _.]?(id|no|nr|n|num|number|name|index)?"
DISPLAY_COLUMN = re.compile(rf"(display|trial|stimulus|stim|image|frame|participant|subject|session|block){_ID}")
# What pandas, R and spreadsheets call a column of row numbers.
INDEX_COLUMN = re.compile(rf"|unnamed: \d+|\.\.\.1|(index|id|row|dot|point){_ID}")


class Roles(NamedTuple):
    """Positions of columns."""

    x: int
    y: int
    keys: list[int]
    """The columns whose values, together, name a row's display. None if the table is one display."""


def find_roles(
    names: Sequence[str],
    columns: Sequence[Sequence[object]],
    x: str | None = None,
    y: str | None = None,
    display: str | None = None,
) -> Roles:
    """Columns named by the arguments come first. Otherwise x and y are, in this order: the columns so called; the
    one pair of names that differ only in x and y; the only two that hold numbers. Anything else is refused.
    """
    plain = [name.strip().lower() for name in names]
    if display is not None:
        keys = [column_named(names, display)]
    else:
        keys = [i for i, name in enumerate(plain) if DISPLAY_COLUMN.fullmatch(name) and _varies(columns[i])]
    if (x is None) != (y is None):
        raise InputError("Name both the x and the y column, or neither.")
    if x is not None and y is not None:
        if column_named(names, x) == column_named(names, y):
            raise InputError(f"x and y are both column {x!r}.")
        return Roles(column_named(names, x), column_named(names, y), keys)

    numeric = [
        i for i, column in enumerate(columns) if i not in keys and any(is_data(str(cell)) for cell in column[:50])
    ]
    numeric = [i for i in numeric if not INDEX_COLUMN.fullmatch(plain[i]) and not DISPLAY_COLUMN.fullmatch(plain[i])]
    if len(numeric) == 3 and numeric[0] == 0 and _counts_rows(columns[0]) and names[0] != "x":
        numeric = numeric[1:]
    called = [(i, j) for i, j in _twins(plain) if plain[i] == "x"]
    called = [(i, j) for i, j in called if names[i].strip().islower() == names[j].strip().islower()] or called
    if "z" in plain and called:
        raise InputError("There are three columns x, y and z, but dots lie in a plane; pick two with --x and --y.")
    pairs = called or [(i, j) for i, j in _twins(plain) if i in numeric and j in numeric]
    if len(pairs) == 1:
        return Roles(*pairs[0], keys)
    if len(numeric) == 2:
        return Roles(numeric[0], numeric[1], keys)
    raise InputError(
        f"Cannot tell which two of the {len(names)} columns ({_listed(names)}) are x and y; name them with --x and --y "
        "(x= and y= in gz.read), or select them from the DataFrame."
    )


def column_named(names: Sequence[str], wanted: str) -> int:
    found = [i for i, name in enumerate(names) if name.strip() == wanted.strip()]
    found = found or [i for i, name in enumerate(names) if name.strip().lower() == wanted.strip().lower()]
    if len(found) != 1:
        raise InputError(f"{len(found) or 'No'} columns are called {wanted!r}; the columns are {_listed(names)}.")
    return found[0]


def _twins(names: list[str]) -> list[tuple[int, int]]:
    """The pairs of names in which one x has become a y, such as mouse.x and mouse.y."""
    return [
        (i, j)
        for i, name in enumerate(names)
        for at in range(len(name))
        for j, other in enumerate(names)
        if name[at] == "x" and other == f"{name[:at]}y{name[at + 1 :]}"
    ]


def _varies(column: Sequence[object]) -> bool:
    return any(str(cell) != str(column[0]) for cell in column)


def _counts_rows(column: Sequence[object]) -> bool:
    cells = list(map(str, column))
    return len(cells) > 2 and any(cells == [str(first + i) for i in range(len(cells))] for first in (0, 1))


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:40])) + (", ..." if len(names) > 40 else "")
