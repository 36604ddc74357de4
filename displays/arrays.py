"""The displays in files that hold arrays: NumPy, MATLAB and JSON."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from gestaltzoo.displays.cells import Found
from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.columns import DISPLAY_COLUMN
from gestaltzoo.displays.dots import as_points
from gestaltzoo.displays.sheets import Sheet


def read_npy(path: Path) -> Found:
    """An (N, 2) array, or (displays, N, 2)."""
    return _numbered(np.load(path, allow_pickle=False))


def read_mat(path: Path, variable: str | None) -> Found:
    """An N x 2 matrix, an N x 2 x displays array, or a cell of N x 2 matrices."""
    from scipy.io import loadmat
    from scipy.io.matlab import MatReadError

    try:
        variables = {name: value for name, value in loadmat(path).items() if not name.startswith("__")}
    except (MatReadError, NotImplementedError, IndexError) as error:
        raise InputError(f"It cannot be read as a MATLAB file ({error}); save it with save(..., '-v7').") from None
    if variable is None and sorted(map(str.lower, variables)) == ["x", "y"]:
        return _numbered(np.column_stack([variables[name].ravel() for name in sorted(variables, key=str.lower)]))

    def holds_dots(value: Any) -> bool:
        matrices = value.ravel() if isinstance(value, np.ndarray) and value.dtype.hasobject else [value]
        return any(
            isinstance(each, np.ndarray) and each.shape[1:2] == (2,) and each.dtype.kind in "fiu" for each in matrices
        )

    value = variables[choose(variables, [name for name, value in variables.items() if holds_dots(value)], variable)]
    if value.dtype == object:
        return _numbered(list(value.ravel(order="F")))
    return _numbered(np.moveaxis(value, 2, 0) if value.ndim == 3 else value)


def read_json(path: Path, variable: str | None) -> Found | Sheet:
    """Pairs, {x, y} objects or {x: [...], y: [...]}; or a list or an object of those. Records come back as a table."""
    value = json.loads(path.read_text(encoding="utf-8-sig"), object_pairs_hook=_distinct)
    if isinstance(value, dict) and (variable is not None or not _has_xy(value)):
        holding = [name for name, item in value.items() if _holds_dots(item)]
        if variable is not None or len(holding) < 2:
            value = value[choose(value, holding, variable)]
    if isinstance(value, dict) and not _has_xy(value):
        return {name: _checked(item) for name, item in value.items() if isinstance(item, list | dict)}
    if isinstance(value, dict):
        if any(isinstance(item, list) and DISPLAY_COLUMN.fullmatch(name.lower()) for name, item in value.items()):
            columns = {name: item for name, item in value.items() if isinstance(item, list)}
            return _records([dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)])
        return {"1": _checked(value)}
    if isinstance(value, list) and value and all(map(_has_xy, value)):
        return _records(value)
    many = isinstance(value, list) and any(map(_holds_dots, value))
    return _numbered(value) if many else {"1": _checked(value)}


def _distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(named := dict(pairs)) < len(pairs):
        raise InputError("A name appears twice in one JSON object, so one of its values would be lost.")
    return named


def _records(records: list[dict[str, Any]]) -> Sheet:
    names = list(dict.fromkeys(name for record in records for name in record))
    return Sheet(
        names, [[str(record.get(name, "")) for record in records] for name in names], range(1, len(records) + 1)
    )


def _has_xy(value: Any) -> bool:
    return isinstance(value, dict) and {"x", "y"} <= set(map(str.lower, value))


def _holds_dots(value: Any) -> bool:
    if isinstance(value, dict):
        return _has_xy(value) or any(map(_holds_dots, value.values()))
    first = value[0] if isinstance(value, list) and value else None
    return (isinstance(first, list) and len(first) == 2) or (first is not None and _holds_dots(first))


def choose(values: dict[str, Any], holding: list[str], variable: str | None, kind: str = "variable") -> str:
    """The one of `values` that the user named, or else the only one `holding` dots."""
    if variable is None and len(holding) == 1:
        return holding[0]
    if variable in values:
        return str(variable)
    cause = f"There is no {kind} {variable!r}" if variable else f"{len(holding) or 'No'} {kind}s hold dots as N x 2"
    raise InputError(f"{cause}; pick one of {', '.join(map(repr, holding or values))} with --variable.")


def _numbered(displays: Any) -> Found:
    if isinstance(displays, np.ndarray) and displays.ndim != 3:
        displays = [displays]
    return {str(i): _checked(dots) for i, dots in enumerate(displays, start=1)}


def _checked(dots: Any) -> Any:
    def pair(item: Any) -> Any:
        lower = {name.lower(): value for name, value in item.items()}
        return [lower["x"], lower["y"]]

    try:
        if isinstance(dots, dict) and not _has_xy(dots):
            dots = dots[choose(dots, [name for name, item in dots.items() if _holds_dots(item)], None)]
        if _has_xy(dots):
            if len({np.size(axis) for axis in pair(dots)}) > 1:
                raise InputError("x and y have different lengths.")
            dots = np.column_stack(pair(dots))
        return as_points([pair(dot) if _has_xy(dot) else dot for dot in dots] if isinstance(dots, list) else dots)
    except InputError as error:
        return error
