"""Nested values as a table with a row a dot: MATLAB's variables, structs and cells, JSON, and NumPy's arrays.

A route is the names that lead to sets of dots, such as ("clusters", "points"). The items of each list on the way are
numbered in a column, and single values that stand beside the way, such as a trial's number, become columns too.
"""

from collections.abc import Mapping
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.reading.asking import Ambiguous, Options, listed
from gestaltzoo.displays.reading.columns import is_no_trial
from gestaltzoo.displays.reading.layout import is_data
from gestaltzoo.displays.reading.names import DOTS, OF_A_DOT, meaning, only_says, twins
from gestaltzoo.displays.reading.table import FAULT, ITEM, Column, Table, as_column, described, row_a_dot, text

type Routes = dict[tuple[str, ...], list[Leaf]]

MATLAB_TABLE = f"{FAULT}a MATLAB table (save it with writetable)"


class Nest(NamedTuple):
    value: Any
    suffix: str


class Leaf(NamedTuple):
    """What stands at the end of a route, or should."""

    value: Any
    place: tuple[str, ...]
    """Its number in each list on the way, or its name in an object of displays."""
    about: dict[str, Any]
    """The single values beside the way."""
    beside: dict[str, Any]
    """The record that holds it."""


def flattened(nest: Nest, options: Options) -> Table:
    """The outermost list is numbered in the column `ITEM`, and those within it in _item2, _item3, ..."""
    try:
        leaves = _chosen(nest, options.get("variable"))
    except RecursionError:
        raise InputError("Its lists are nested too deeply.") from None
    shapes = {leaf.value.shape for leaf in leaves if isinstance(leaf.value, np.ndarray) and _is_dots(leaf.value)}
    if nest.suffix == ".mat" and all(rows == 2 for rows, _ in shapes) and shapes != {(2, 2)}:  # as in Psychtoolbox
        leaves = [leaf._replace(value=getattr(leaf.value, "T", leaf.value)) for leaf in leaves]
    dots: list[dict[str, Column] | InputError] = []
    for leaf in leaves:
        try:
            dots.append(_columns(leaf, options))
        except Ambiguous:
            raise
        except InputError as error:
            dots.append(error)
    about = {name: [leaf.about.get(name) for leaf in leaves] for name in _not_places(leaves[0].about)}
    about = about if leaves[0].place else {}
    for level, places in enumerate(zip_longest(*(leaf.place for leaf in leaves), fillvalue="1"), start=1):
        about[ITEM if level == 1 else f"{ITEM}{level}"] = list(places)
    return row_a_dot(dots, {name: as_column(each) for name, each in about.items() if all(map(text, each))})[0]


def _chosen(nest: Nest, variable: str | None) -> list[Leaf]:
    """What lies along the one route that starts with `variable`. A route is never picked from several."""
    value = [nest.value] if _axes(nest.value, scalar=True) and len(nest.value) == 2 else nest.value  # one dot
    for name in _items(value, nest.suffix == ".json") if isinstance(value, dict) else ():
        if variable and f"{variable}.".startswith(f"{name}."):  # one of an object's displays
            value = {name: nest.value[name]}
    found = _routes(Leaf(value, (), {}, {}), nest.suffix, named=nest.suffix == ".json")
    routes = {".".join(route) or "x": leaves for route, leaves in found.items()}
    if not routes and not isinstance(value, dict):
        raise InputError(f"Dots must be real numbers of shape (N, 2), but it holds {_holding(value)}.")
    if variable:
        likely = [variable] if variable in routes else [name for name in routes if name.startswith(f"{variable}.")]
    else:
        likely = [name for name, leaves in routes.items() if not all(_is_other(name, leaf) for leaf in leaves)]
        likely = likely or list(routes)
    if len(likely) == 1 and (variable or not _is_doubtful(likely[0], routes[likely[0]][0])):
        return routes[likely[0]]
    cause = f"{variable!r} leads to no dots" if variable and not likely else "Cannot tell where the dots are"
    among = f", which may be in {listed(likely)}" if len(likely) > 1 else ""
    raise Ambiguous(f"{cause}{among}. It holds {_holding(nest.value)}.", ({"variable": v} for v in likely or routes))


def _is_other(route: str, leaf: Leaf) -> bool:
    """A matrix with no side of 2 is plainly not the dots if it is wide, or named as colours are, or beside `dots`."""
    value, name = leaf.value, route.rpartition(".")[2]
    if not _is_dots(value) or isinstance(value, dict) or _vector(value[0]) is None or meaning(name) in DOTS:
        return False
    is_array, shape = isinstance(value, np.ndarray), (len(value), len(value[0]))
    if shape[1] == 2 or (is_array and shape[0] == 2):
        return False
    return (is_array and shape[0] <= shape[1]) or _is_labelled(leaf.beside) or only_says(name.rstrip("s"), OF_A_DOT)


def _is_labelled(record: Mapping[str, Any]) -> bool:
    return any(meaning(name) in DOTS for name in record)


def _is_doubtful(route: str, leaf: Leaf) -> bool:
    """One column of a cell; or one pair of numbers among other arrays, which is as likely the screen's centre."""
    is_pair = isinstance(leaf.value, np.ndarray) and leaf.value.size == 2
    is_alone = sum(not _is_scalar(each) for each in leaf.beside.values()) < 2
    return any(map(str.isdecimal, route.split(".")[1:])) or (is_pair and not is_alone)


def _routes(at: Leaf, suffix: str, *, named: bool) -> Routes:
    """Every route from here. An item that lacks what others have on a route is on it too, so that it cannot vanish."""
    value = _regular(at.value, suffix)
    record = value if isinstance(value, dict) else {}
    at = at._replace(value=value, about=at.about | {name: item for name, item in record.items() if _is_scalar(item)})
    routes: Routes = {(): [at]} if _is_dots(value) or value is MATLAB_TABLE else {}
    if not (items := _items(value, named)):
        for name in (name for name in record if name not in (_axes(record, scalar=False) or ())):
            below = _routes(at._replace(value=record[name], beside=record), suffix, named=named)
            routes |= {(name, *route): leaves for route, leaves in below.items()}
        return routes
    if routes and all(_is_scalar(each) for item in value if isinstance(item, dict) for each in item.values()):
        return routes  # the items are just dots
    trials = [item for item in items.values() if isinstance(item, dict) and _has_dots(item)]
    beside, every = _vectors(at.beside, len(items)), list[tuple[Leaf, Routes]]()
    for i, (name, item) in enumerate(items.items()):
        place = (*at.place, name if record else str(len(every) + 1))
        leaf = Leaf(item, place, at.about | {key: values[i] for key, values in beside.items()}, {})
        if (own := _routes(leaf, suffix, named=False)) or not is_no_trial(item, trials):
            every.append((leaf, own))
    for route in dict.fromkeys(route for _, own in every for route in own):
        routes.setdefault(route, [each for leaf, own in every for each in own.get(route, [_lacking(leaf, route)])])
    return routes


def _has_dots(value: Any) -> bool:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return _is_dots(value) or any(map(_has_dots, inner))


def _lacking(leaf: Leaf, route: tuple[str, ...]) -> Leaf:
    """What an item has in place of the dots, and the values that may name it."""
    if not (route and isinstance(leaf.value, dict)):
        return leaf._replace(value=None) if route else leaf
    about = leaf.about | {name: item for name, item in leaf.value.items() if _is_scalar(item)}
    return _lacking(leaf._replace(value=leaf.value.get(route[0]), about=about), route[1:])


def _regular(value: Any, suffix: str) -> Any:
    """A stack of matrices as a list, and nested lists of x and of y as a list of records."""
    if isinstance(value, np.ndarray) and value.dtype.names:
        return {name: value[name] for name in value.dtype.names}
    if isinstance(value, np.ndarray) and value.ndim == 3:
        is_last = suffix == ".mat" and (value.shape[1] == 2 or value.shape[2] != 2)
        return list(np.moveaxis(value, 2, 0) if is_last else value)
    x, y = (value[name] for name in pair) if (pair := _axes(value, scalar=False)) else (None, None)
    if isinstance(x, dict) and all(isinstance(item, dict) and item.keys() == x.keys() for item in value.values()):
        return [{name: item[row] for name, item in value.items()} for row in x]  # as pandas writes JSON
    if isinstance(x, list) and isinstance(y, list) and len(x) == len(y) and _vector(x) is None:
        lists = {name: item for name, item in value.items() if isinstance(item, list) and len(item) == len(x)}
        entries = _vectors(value, len(x)) | lists
        return [{name: item[i] for name, item in entries.items()} for i in range(len(x))]
    return value


def _items(value: Any, named: bool) -> dict[str, Any]:
    """The items of a list, by number. If `named`, as in JSON, the entries of an object of displays, faulty or not."""
    if isinstance(value, list):
        return {str(i): item for i, item in enumerate(value, start=1)} if _vector(value) is None else {}
    if not (named and isinstance(value, dict)) or _is_dots(value):
        return {}
    sound = {key for key, item in value.items() if _has_dots(item) and not _is_other(key, Leaf(item, (), {}, value))}
    fields = {field for name in sound if isinstance(value[name], dict) for field in value[name]}

    def is_faulty(item: Any) -> bool:
        if isinstance(item, dict):
            return not fields.isdisjoint(item) or _axes(item, scalar=True) is not None
        return item is None or (isinstance(item, list) and all(each is None or not _is_scalar(each) for each in item))

    items = {key: item for key, item in value.items() if key in sound or (is_faulty(item) and not _is_labelled(value))}
    return items if sound and len(items) > 1 else {}


def _columns(leaf: Leaf, options: Options) -> dict[str, Column]:
    """A leaf's dots, and the vectors beside them that have a value for each."""
    value = leaf.value
    x, y = (value[name] for name in pair) if (pair := _axes(value, scalar=False)) else (None, None)
    if isinstance(x, np.ndarray) and x.ndim == 2 and _vector(x) is None and x.shape == getattr(y, "shape", None):
        if options.get("display") is None:
            cause = f"x and y are {len(x)} x {x.shape[1]} matrices, so a display may be a column or a row of them."
            raise Ambiguous(cause, ({"display": way} for way in ("column", "row", "none")))
        places = zip(("row", "column"), np.indices(x.shape) + 1, strict=True)
        value = value | {way: place for way, place in places if way in str(options["display"]).lower()}
        value = {name: item.ravel("F") for name, item in value.items() if getattr(item, "shape", None) == x.shape}
    columns = dot_columns(value)
    n = len(next(iter(columns.values())))
    if "3" in columns and options.get("x") is None and (leaf.place or n == 2):
        raise InputError(f"Dots must have shape (N, 2), not ({n}, {len(columns)}){'; transpose it' * (n == 2)}.")
    beside = _vectors(_not_places(leaf.beside), n) if n > 2 else {}  # two values may be a place
    return columns | {name: each for name, each in beside.items() if name.lower() not in columns}


def dot_columns(value: Any) -> dict[str, Column]:
    """A matrix, pairs, {x, y} objects or {x: [...], y: [...]}. Unnamed columns are x and y, or else 1, 2, 3, ..."""
    if not _is_dots(value):
        raise InputError(f"It is {_holding(value)}, not a set of dots.")
    if pair := _axes(value, scalar=False):
        x, y = (_vector(value[name]) for name in pair)
        if x is None or y is None or len(x) != len(y) or not len(x):
            sizes = " and ".join(f"{name} is {_holding(value[name])}" for name in pair)
            raise InputError(f"x and y are empty, or have different lengths: {sizes}.")
        named = _vectors(value, len(x))
    elif all(isinstance(item, dict) for item in value):
        headings = dict.fromkeys(name for item in value for name in item)
        named = {name: as_column([item.get(name) for item in value]) for name in headings}
    else:
        if not isinstance(value, np.ndarray):
            width = len(next(filter(_is_dot, value)))
            for i, item in enumerate(value, start=1):
                if not isinstance(item, list | tuple) or len(item) != width or _vector(item) is None:
                    raise InputError(f"Dot {i} is {_holding(item)}, unlike the others.")
        columns = list(value.T) if isinstance(value, np.ndarray) else list(map(as_column, zip(*value, strict=True)))
        named = dict(zip("xy" if len(columns) == 2 else map(str, range(1, len(columns) + 1)), columns, strict=True))
    return {name.lower() if name in ("X", "Y") and name.lower() not in named else name: named[name] for name in named}


def _not_places(record: Mapping[str, Any]) -> dict[str, Any]:
    """A record without its own x and y, which must not be taken for those of the dots that it holds."""
    pairs = {i for pair in twins(list(record)) for i in pair}
    return {name: record[name] for i, name in enumerate(record) if i not in pairs}


def _is_scalar(value: Any) -> bool:
    return not isinstance(value, list | tuple | dict | np.ndarray)


def _vector(value: Any) -> Any:
    """The value as a flat sequence, or None if it is not one."""
    if isinstance(value, np.ndarray):
        return value.ravel() if value.size == max(value.shape, default=0) else None
    return value if isinstance(value, list | tuple) and all(map(_is_scalar, value)) else None


def _vectors(record: Mapping[str, Any], length: int) -> dict[str, Column]:
    """The entries of a record that hold one value for each of `length` things."""
    flat = {name: _vector(value) for name, value in record.items()}
    return {name: as_column(each) for name, each in flat.items() if each is not None and len(each) == length}


def _axes(record: Any, *, scalar: bool) -> tuple[str, str] | None:
    """The names of a record's x and y, if they hold one value each (`scalar`), or if they hold many."""
    names = list(map(str, record)) if isinstance(record, dict) else []
    pairs = [(names[i], names[j]) for i, j in twins(names) if _is_scalar(record[names[i]]) == scalar]
    return min(pairs, key=lambda pair: len(pair[0]), default=None)


def _is_dots(value: Any) -> bool:
    """Whether the value is laid out as one set of dots, even if some of them are faulty."""
    if isinstance(value, np.ndarray):
        return value.ndim == 2 and (min(value.shape) > 1 or value.size == 2) and value.dtype.kind in "fiu"
    return any(map(_is_dot, value)) if isinstance(value, list | tuple) else _axes(value, scalar=False) is not None


def _is_dot(item: Any) -> bool:
    if isinstance(item, list | tuple):
        return len(item) > 1 and all(map(_is_scalar, item)) and any(is_data(text(each)) for each in item)
    return _axes(item, scalar=True) is not None


def _holding(value: Any, depth: int = 3) -> str:
    """What a value holds, in a few words."""
    if isinstance(value, np.ndarray):
        return f"a {' x '.join(map(str, value.shape)) or 'one-number'} array"
    if isinstance(value, dict):
        entries = [f"{key!r}: {_holding(item, depth - 1)}" if depth > 0 else repr(key) for key, item in value.items()]
        return "{" + ", ".join(entries[:8]) + (", ...}" if len(entries) > 8 else "}")
    if isinstance(value, list | tuple):
        nested = value and depth > 0 and not _is_scalar(value[0])
        return f"a list of {len(value)}" + (f", the first {_holding(value[0], depth - 1)}" if nested else "")
    return "empty" if value is None else described(value) if isinstance(value, str) else "a number"
