"""Where the dots are among nested values: MATLAB's variables, structs and cells, JSON, and NumPy's arrays.

A route is the names that lead to sets of dots, such as ("clusters", "points"). Lists on the way number the displays,
and "*" stands for names that are themselves those of displays.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.reading import names
from gestaltzoo.displays.reading.asking import Ambiguous, listed
from gestaltzoo.displays.reading.columns import is_no_trial
from gestaltzoo.displays.reading.records import MatlabObject, axes, holding, is_dots, is_scalar, vector, vectors

type Route = tuple[str, ...]

WIDEST = 4  # columns: a wider matrix is taken for dots only if it is asked for


class Leaf(NamedTuple):
    """What stands at the end of a route."""

    value: Any
    place: tuple[str, ...]
    """Its number in each list on the way, or its name at each "*"."""
    about: dict[str, Any]
    """The single values that stand beside the way, such as a trial's number."""
    beside: dict[str, Any]
    """The record that holds it."""


def find_leaves(value: Any, variable: str | None, *, named: bool) -> list[Leaf]:
    """What lies along the one route that starts with `variable`. A route is never picked from several.

    If `named`, as in JSON, entries that each hold dots are displays. Otherwise they are alternatives.
    """
    whole = isinstance(value, dict) and variable in value
    asked = () if variable is None else (variable,) if whole else tuple(variable.split("."))
    routes = _routes(value, named, asked)
    routes = [asked] if asked and asked in routes else routes
    if len(routes) == 1 and (asked or not _is_doubtful(value, routes[0])):
        return list(_follow(Leaf(value, (), {}, {}), routes[0]))
    if not (routes or asked or isinstance(value, dict)):
        raise InputError(f"Dots must be real numbers of shape (N, 2), but it holds {holding(value)}.")
    cause = f"{variable!r} leads to no dots" if asked and not routes else "Cannot tell where the dots are"
    routes = routes or _routes(value, named)
    if not routes and isinstance(value, dict):
        routes = [(name,) for name, item in value.items() if is_dots(item)]
    choices = [".".join(route) or "x" for route in routes]
    among = f", which may be in {listed(choices)}" if len(choices) > 1 else ""
    raise Ambiguous(f"{cause}{among}. It holds {holding(value)}.", ({"variable": each} for each in choices))


def _routes(value: Any, named: bool, asked: Route = ()) -> list[Route]:
    """Every route that starts as `asked`. To ask for "x" is to ask for the record that holds x and y."""
    is_table = isinstance(value, MatlabObject) and value.is_table  # it cannot be read, but may be what was meant
    own: list[Route] = [()] if is_table or (is_dots(value) and asked in ((), ("x",))) else []
    if isinstance(value, list):
        deeper = (item for item in value if not own or (isinstance(item, dict) and vector([*item.values()]) is None))
        return [*dict.fromkeys(own + [route for item in deeper for route in _routes(item, False, asked)])]
    if not isinstance(value, dict):
        return own
    pair = axes(value, scalar=False) or ()
    if asked and asked[0] != "*":
        if own or asked[0] in pair:
            return [()]
        return [(asked[0], *route) for route in _routes(value.get(asked[0]), named, asked[1:])]
    entries = {name: routes for name, routes in _entries(value, named, asked[1:]).items() if name not in pair}
    if asked or (named and not own and len(entries) > 1):
        return [*dict.fromkeys(("*", *route) for routes in entries.values() for route in routes)]
    return own + [(name, *route) for name, routes in entries.items() for route in routes]


def _entries(record: dict[str, Any], named: bool, asked: Route) -> dict[str, list[Route]]:
    """The routes in each entry that holds dots, and none for an entry that looks like a faulty display among them."""
    is_labelled = any(names.meaning(name) in names.DOTS for name in record)
    found = {
        name: _routes(item, named, asked) for name, item in record.items() if not _is_other(name, item, is_labelled)
    }
    fields = {
        field for name, routes in found.items() if routes and isinstance(record[name], dict) for field in record[name]
    }

    def is_faulty(item: Any) -> bool:
        if isinstance(item, dict):
            return not fields.isdisjoint(item) or axes(item, scalar=True) is not None
        return item is None or (
            isinstance(item, list) and not any(each is not None and is_scalar(each) for each in item)
        )

    return {name: routes for name, routes in found.items() if routes or (not is_labelled and is_faulty(record[name]))}


def _is_other(name: str, value: Any, is_labelled: bool) -> bool:
    """A matrix that is plainly not the dots: too wide, or named as their colours are, or beside one called dots."""
    if not is_dots(value) or isinstance(value, dict) or names.meaning(name) in names.DOTS:
        return False
    if isinstance(value, np.ndarray):
        if 2 in value.shape or not value.shape[0] > value.shape[1] <= WIDEST:
            return 2 not in value.shape
    elif not isinstance(value[0], list) or len(value[0]) == 2:
        return False
    return is_labelled or names.only_says(name.removesuffix("s"), names.OF_A_DOT)


def _is_doubtful(value: Any, route: Route) -> bool:
    """One column of a cell; or one pair of numbers among other arrays, which is as likely the screen's centre."""
    if not route or not isinstance(value, dict):
        return False
    first = value.get(route[0])
    is_alone = sum(not is_scalar(each) for each in value.values()) == 1
    return any(map(str.isdecimal, route[1:])) or (isinstance(first, np.ndarray) and first.size == 2 and not is_alone)


def _follow(at: Leaf, route: Route) -> Iterator[Leaf]:
    """Whatever should hold dots comes back even if it does not, so that no display vanishes."""
    value = at.value
    if isinstance(value, list) and (route or not is_dots(value)) and vector(value) is None:
        beside = vectors(at.beside, len(value))
        lacking = [isinstance(item, dict) and not _routes(item, False, route) for item in value]
        trials = [item for item, lacks in zip(value, lacking, strict=True) if isinstance(item, dict) and not lacks]
        shown = [i for i, lacks in enumerate(lacking) if not (lacks and is_no_trial(value[i], trials))]
        for number, i in enumerate(shown, start=1):
            about = at.about | {name: column[i] for name, column in beside.items()}
            yield from _follow(Leaf(value[i], (*at.place, str(number)), about, {}), route)
    elif not isinstance(value, dict):
        yield at
    elif route[:1] == ("*",):
        for name in _entries(value, True, route[1:]):
            yield from _follow(Leaf(value[name], (*at.place, name), at.about, {}), route[1:])
    else:
        about = at.about | {name: item for name, item in value.items() if is_scalar(item)}
        if route:
            yield from _follow(Leaf(value.get(route[0]), at.place, about, value), route[1:])
        else:
            yield at._replace(about=about)
