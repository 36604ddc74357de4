"""Reading the files that labs have. Every row, column and variable is used, or is plainly irrelevant, or we ask.

`formats` opens a file. `layout` finds the `Table` in its rows, and `routes`, `records` and `nests` find one in
MATLAB or JSON values.
`columns` gives each column a role, by the words in `names`, and `cells` cuts the table into displays.
`responses`, `answers` and `matching` read trials from the same tables. `asking` words every question.
"""

from gestaltzoo.displays.reading.displays import EXAMPLE, example, find_displays, read, read_many

__all__ = ["EXAMPLE", "example", "find_displays", "read", "read_many"]
