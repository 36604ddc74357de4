"""Records, one for each display, gathered into labelled arrays and into a tidy table.

A record maps each variable's name to its dimensions and its value. A dict in a value is a labelled dimension, and a
list, which may only come last, is a numbered one.
"""

import itertools
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

FILLS = {"f": np.nan, "i": -1, "b": False, "O": ""}
ERROR = "error"


class Gathered(NamedTuple):
    """Each variable's dimensions and values, and each dimension's labels. "display" is every variable's first."""

    variables: dict[str, tuple[tuple[str, ...], NDArray[Any]]]
    coords: dict[str, Sequence[Any]]

    def values(self, name: str) -> NDArray[Any]:
        return self.variables[name][1]


def gather(names: Sequence[str], records: Iterable[str]) -> Gathered:
    """From records as JSON. What a display lacks is NaN, -1, False or "" by its type; p(K) past its range is 0."""
    dims: dict[str, tuple[str, ...]] = {}
    cells: dict[tuple[str, ...], tuple[list[int], list[Any]]] = {}  # by the variable's name and then its labels

    def collect(path: tuple[str, ...], row: int, value: Any) -> None:
        if isinstance(value, dict):
            for label, item in value.items():
                collect((*path, label), row, item)
        else:
            rows, values = cells.get(path) or cells.setdefault(path, ([], []))
            rows.append(row)
            values.append(value)

    for row, record in enumerate(records):
        for name, (its_dims, value) in json.loads(record).items():
            dims[name] = dims.get(name) or tuple(its_dims)
            collect((name,), row, value)
    coords: dict[str, Any] = {"display": list(names)}
    for (name, *labels), (_, values) in cells.items():
        for dim, label in zip(dims[name], labels, strict=False):
            coords[dim] = list(dict.fromkeys([*coords.get(dim, ()), label]))
        for dim in dims[name][len(labels) :]:
            first, longest = int(dim == "k"), max(len(coords.get(dim, ())), *map(len, values))
            coords[dim] = range(first, first + longest)

    variables: dict[str, tuple[tuple[str, ...], NDArray[Any]]] = {}
    for (name, *labels), (rows, values) in cells.items():
        listed = len(labels) < len(dims[name])
        flat = np.array([np.nan if each is None else each for each in (itertools.chain(*values) if listed else values)])
        flat = flat.astype(object) if flat.dtype.kind == "U" else flat
        if name not in variables:
            shape = [len(coords[dim]) for dim in ("display", *dims[name])]
            variables[name] = ("display", *dims[name]), np.full(shape, FILLS[flat.dtype.kind], flat.dtype)
        target = variables[name][1][
            :, *(coords[dim].index(label) for dim, label in zip(dims[name], labels, strict=False))
        ]
        if listed:
            lengths = np.array(list(map(len, values)))
            target[rows] = 0 if name == "p_k" else target[rows]
            target[np.repeat(rows, lengths), np.arange(len(flat)) - np.repeat(lengths.cumsum() - lengths, lengths)] = (
                flat
            )
        else:
            target[rows] = flat
    return Gathered(variables, coords)


def tidy_rows(names: Sequence[str], records: Sequence[str]) -> Iterator[list[Any]]:
    """A header, then a row for each entry of each display's first variable, with the variables that fit that shape."""
    model = next((record for record in map(json.loads, records) if not record[ERROR][1]), {ERROR: [[], ""]})
    main = next(iter(model.values()))[0]
    columns = [name for name, (dims, _) in model.items() if dims == main[: len(dims)] and name != ERROR]
    yield ["display", *main, *columns, ERROR]

    def walk(labels: list[Any], values: list[Any]) -> Iterator[list[Any]]:
        if len(labels) == len(main):
            yield [*labels, *values]
            return
        first = int(main[len(labels)] == "k")
        for key in values[0] if isinstance(values[0], dict) else range(len(values[0])):
            parts = [each[key] if isinstance(each, dict | list) else each for each in values]
            yield from walk([*labels, key + first if isinstance(key, int) else key], parts)

    for name, record in zip(names, map(json.loads, records), strict=True):
        if error := record[ERROR][1]:
            yield [name, *[None] * (len(main) + len(columns)), error]
        else:
            yield from ([name, *row, ""] for row in walk([], [record[column][1] for column in columns]))
