"""Finding the x and y columns of a table, whether it came from a file or a DataFrame."""

import re
from collections.abc import Sequence

from gestaltzoo.displays.checks import InputError

# A column with one of these names tells displays apart.
DISPLAY_COLUMN = re.compile(r"(display|trial|stimulus|stim|image|frame)[ _.]?(id|no|num|number|name|index)?")
# What pandas, R and spreadsheets call a column of row numbers.
INDEX_COLUMN = re.compile(r"|unnamed: 0|index|id|row|dot|point")


def find_columns(
    names: Sequence[str], columns: Sequence[Sequence[object]], x: str | None = None, y: str | None = None
) -> tuple[int, int]:
    """The positions of the x and y columns of a table that holds one display.

    Columns named by `x` and `y` come first, then those called x and y in either case. A table with just two
    columns beside its index is taken as it stands. Anything else is ambiguous, and refused.
    """
    plain = [name.strip().lower() for name in names]
    for name, key, column in zip(names, plain, columns, strict=True):
        if DISPLAY_COLUMN.fullmatch(key) and len(set(column)) > 1:
            raise InputError(
                f"Column {name!r} has {len(set(column))} different values, so the table holds several displays; "
                "give one display at a time."
            )

    def named(wanted: str) -> list[int]:
        # R calls a re-read index column "X", so an exact match goes before one that ignores case.
        exact = [i for i, name in enumerate(names) if name.strip() == wanted.strip()]
        return exact or [i for i, key in enumerate(plain) if key == wanted.strip().lower()]

    listed = ", ".join(repr(name) for name in names)
    for wanted in (x, y):
        if wanted is not None and not named(wanted):
            raise InputError(f"There is no column {wanted!r}; the columns are {listed}.")
    xs, ys = named("x" if x is None else x), named("y" if y is None else y)
    if len(xs) == len(ys) == 1 and xs != ys:
        if x is None and y is None and "z" in plain:
            raise InputError("There are three columns x, y and z, but dots lie in a plane; name two with --x and --y.")
        return xs[0], ys[0]
    rest = [i for i, key in enumerate(plain) if not INDEX_COLUMN.fullmatch(key) and not DISPLAY_COLUMN.fullmatch(key)]
    if x is None and y is None and len(rest) == 2:
        first, second = rest
        swapped = plain[first].startswith("y") and plain[second].startswith("x")
        return (second, first) if swapped else (first, second)
    raise InputError(
        f"Cannot tell which two of the columns {listed} are x and y; name them with --x and --y "
        "(x= and y= in gz.read), or select them from the DataFrame."
    )
