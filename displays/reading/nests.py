"""The displays in nested values. Their dots become one table, so that the rules for columns hold here too."""

from dataclasses import replace
from typing import Any

import numpy as np

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.reading.asking import Ambiguous, Options
from gestaltzoo.displays.reading.cells import Found, displays_in
from gestaltzoo.displays.reading.formats import Nest
from gestaltzoo.displays.reading.names import KEYS, meaning
from gestaltzoo.displays.reading.records import axes, dot_columns, is_dots, vector, vectors
from gestaltzoo.displays.reading.routes import Leaf, find_leaves
from gestaltzoo.displays.reading.table import TEXT, Column, Table, as_column, stacked, text


def displays_in_nest(nest: Nest, options: Options) -> Found:
    matlab = nest.suffix == ".mat"
    try:
        value = [nest.value] if axes(nest.value, scalar=True) and len(nest.value) == 2 else nest.value  # one dot
        leaves = find_leaves(_regular(value, matlab), options.get("variable"), named=nest.suffix == ".json")
    except RecursionError:
        raise InputError("Its lists are nested too deeply.") from None
    shapes = {leaf.value.shape for leaf in leaves if isinstance(leaf.value, np.ndarray) and is_dots(leaf.value)}
    if matlab and all(rows == 2 for rows, _ in shapes) and shapes != {(2, 2)}:  # 2 x N, as Psychtoolbox has them
        leaves = [leaf._replace(value=getattr(leaf.value, "T", leaf.value)) for leaf in leaves]
    if leaves[0].place:
        return _many(leaves, options)
    columns = _matrices(leaves[0].value, options) or _columns(leaves[0], only_pairs=False)
    return displays_in(Table(list(columns), list(columns.values()), np.arange(_length(columns)) + 1, "dot"), options)


def _regular(value: Any, matlab: bool) -> Any:
    """The same values, with a stack of matrices as a list, and nested lists of x and of y as a list of records."""
    if isinstance(value, np.ndarray) and value.dtype.names:
        return {name: value[name] for name in value.dtype.names}
    if isinstance(value, np.ndarray) and value.ndim == 3:
        return list(np.moveaxis(value, 2, 0) if matlab and (value.shape[1] == 2 or value.shape[2] != 2) else value)
    if isinstance(value, list) and not is_dots(value):
        return [_regular(item, matlab) for item in value]
    if not isinstance(value, dict):
        return value
    x, y = _x_and_y(value)
    if isinstance(x, dict) and all(isinstance(item, dict) and item.keys() == x.keys() for item in value.values()):
        return [{name: item[row] for name, item in value.items()} for row in x]  # as pandas writes JSON
    if isinstance(x, list) and isinstance(y, list) and len(x) == len(y) and vector(x) is None:
        lists = {name: item for name, item in value.items() if isinstance(item, list) and len(item) == len(x)}
        entries = vectors(value, len(x)) | lists
        return [{name: item[i] for name, item in entries.items()} for i in range(len(x))]
    return {name: _regular(item, matlab) for name, item in value.items()}


def _x_and_y(value: Any) -> tuple[Any, Any]:
    pair = axes(value, scalar=False)
    return (value[pair[0]], value[pair[1]]) if pair else (None, None)


def _length(columns: dict[str, Column]) -> int:
    return len(next(iter(columns.values())))


def _columns(leaf: Leaf, *, only_pairs: bool) -> dict[str, Column]:
    """A leaf's dots, and the vectors beside them that have a value for each."""
    columns = dot_columns(leaf.value)
    if "3" in columns and (only_pairs or _length(columns) == 2):
        hint = "; transpose it" if _length(columns) == 2 else ""
        raise InputError(f"Dots must have shape (N, 2), not ({_length(columns)}, {len(columns)}){hint}.")
    columns = {
        name.lower() if name in ("X", "Y") and name.lower() not in columns else name: each
        for name, each in columns.items()
    }
    beside = vectors(leaf.beside, _length(columns)) if _length(columns) > 2 else {}  # two values may be a place
    return columns | {name: each for name, each in beside.items() if name.lower() not in columns}


def _matrices(value: Any, options: Options) -> dict[str, Column]:
    """Matrices of x and of y as columns, with each dot's `row` or `column`. Nothing for any other value."""
    x, y = _x_and_y(value)
    if not (
        isinstance(x, np.ndarray)
        and isinstance(y, np.ndarray)
        and x.shape == y.shape
        and x.ndim == 2
        and vector(x) is None
    ):
        return {}
    if options.get("display") is None:
        cause = f"x and y are {len(x)} x {x.shape[1]} matrices, so a display may be a column or a row of them."
        raise Ambiguous(cause, ({"display": way} for way in ("column", "row", "none")))
    alike = {name: item for name, item in value.items() if isinstance(item, np.ndarray) and item.shape == x.shape}
    places = np.indices(x.shape) + 1
    alike |= {way: places[i, ...] for i, way in enumerate(("row", "column")) if way in str(options["display"]).lower()}
    return {name: as_column(item.ravel(order="F")) for name, item in alike.items()}


def _many(leaves: list[Leaf], options: Options) -> Found:
    """Each leaf is a display, unless the options name other columns. Its place is in `item`, `item2`, ..."""
    depth = max(len(leaf.place) for leaf in leaves)
    levels = ["item", *(f"item{i}" for i in range(2, depth + 1))]
    labels = [
        {name: text(value) for name, value in leaf.about.items()}
        | dict(zip(levels, (*leaf.place, *["1"] * depth), strict=False))
        for leaf in leaves
    ]
    by_leaf = options.get("display") is None
    keys = _keys(labels, levels) if by_leaf else levels
    parts, faults = [], {}
    order = ["/".join(label[key] for key in keys) for label in labels]
    for name, leaf, label in zip(order, leaves, labels, strict=True):
        try:
            columns = _columns(leaf, only_pairs=options.get("x") is None)
        except InputError as error:
            faults[name] = error
            continue
        shown, n = keys if by_leaf else [key for key in label if key not in columns], _length(columns)
        constants = {key: np.repeat(np.array(label[key], TEXT), n) for key in shown}
        parts.append([("", np.arange(n) + 1), *(columns | constants).items()])
    if faults and not (by_leaf and parts):
        raise InputError("Display {!r}: {}".format(*next(iter(faults.items()))))
    headings, cells = stacked(parts)
    table = Table(headings[1:], cells[1:], cells[0], "dot")
    if not by_leaf:  # inner lists that were asked to be one display are its groups
        kept = [table.names[i] for i in table.find(options.get("keep") or ())]
        return displays_in(table, options | {"keep": kept + levels[1:]})
    found = displays_in(table, options | {"display": keys}) | faults
    if found.keys() != set(order):
        raise InputError("Its displays are not all nested alike.")
    for name, display in found.items():
        if keys is levels and not isinstance(display, InputError):
            found[name] = replace(display, named_by={})
    return {name: found[name] for name in order}


def _keys(labels: list[dict[str, str]], levels: list[str]) -> list[str]:
    """Values such as `trial` name the leaves if they tell them all apart. Otherwise their places do."""

    def distinct(keys: list[str]) -> int:
        return len({tuple(label.get(key) for key in keys) for label in labels})

    known = [key for key in labels[0] if meaning(key) in KEYS and all(each.get(key) for each in labels)]
    known = [key for key in known if distinct([key]) > 1]
    if known and distinct(known) == len(labels):
        return known
    if len(levels) > 1 and distinct(levels[:-1]) < len(labels) and all(each[levels[-1]].isdecimal() for each in labels):
        cause = "Its dots are in lists within lists, so a display may be an outer or an inner item."
        raise Ambiguous(cause, ({"display": ",".join(keys)} for keys in (known or levels[:-1], levels)))
    return levels
