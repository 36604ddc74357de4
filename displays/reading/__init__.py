"""Reading the files that labs have. Every row, column and variable is used, or is plainly irrelevant, or we ask.

Every input becomes one `Table` with a row a dot: `formats` opens a file, `layout` finds the table in its lines,
`nests` flattens MATLAB and JSON values, and `lists` unfolds lists in cells. `columns` gives each column a role, by the
words in `names`, and `displays` cuts the table up. `responses`, `answers` and `matching` read trials from the same
tables. `asking` words every question.
"""

from gestaltzoo.displays.reading.displays import EXAMPLE, example, find_displays, read, read_many

__all__ = ["EXAMPLE", "example", "find_displays", "read", "read_many"]
