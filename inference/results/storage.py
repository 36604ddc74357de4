"""Results as netCDF files, with no pickle. `docs/saving.md` describes the format.

The root's `layout` attribute is JSON that mirrors the result's fields. Arrays and xarray objects stand in it by name,
and are variables and groups of the file. A sampled posterior's groups are at the root, where ArviZ looks for them.
"""

import io
import json
from collections.abc import Iterator
from dataclasses import dataclass, fields, is_dataclass
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any, Final, NoReturn

import h5netcdf
import numpy as np
import xarray as xr

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.files import NETCDF, check_output, write_file
from gestaltzoo.inference.results.coordinates import restored, storable
from gestaltzoo.inference.results.result import Result
from gestaltzoo.models.contract import ObjectClass

FORMAT = 1
ENGINE: Final = "h5netcdf"
PACKAGE = "gestaltzoo."


@dataclass(frozen=True, repr=False)
class Unloaded(ObjectClass):
    """Stands in a loaded result for a user's own object class, whose code a file does not hold."""

    label: str
    description: str

    @property
    def name(self) -> str:
        return self.label

    def __repr__(self) -> str:
        return self.description

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise InputError(f"That needs the code of {self.description}, which a file does not hold; run it again.")

    prior = logp = random = log_marginal = scorer = _refuse


def save(result: Result, path: str | PathLike[str]) -> None:
    """Write a result. Whatever was at `path` stays whole until the new file is."""
    check_output(path, NETCDF, *result.inputs)
    writer = _Writer()
    layout = writer.encode(result, "")
    numbers = {name: value for name, value in layout["fields"].items() if isinstance(value, float)}
    attributes = {"gestaltzoo_format": FORMAT, "result": type(result).__name__, "layout": json.dumps(layout)}
    root = xr.Dataset(numbers | writer.arrays, attrs=attributes)
    write(xr.DataTree.from_dict({"/": root, **writer.groups}), path)


def write(data: xr.DataTree | xr.Dataset, path: str | PathLike[str]) -> None:
    """The file is made in memory, because HDF5 crashes the process after a write to disk has failed.

    `to_netcdf` cannot do that while a Dask client is open: it asks the scheduler for a lock named after the buffer.
    """
    tree, stream = data if isinstance(data, xr.DataTree) else xr.DataTree(data), io.BytesIO()
    with h5netcdf.File(stream, "w") as file:
        for node in tree.subtree:
            store = xr.backends.H5NetCDFStore(file, group=node.path, mode="w")
            storable(node.to_dataset(inherit=False)).dump_to_store(store)
    write_file(path, stream.getbuffer())


def load(path: str | PathLike[str]) -> Any:
    """Read what a result's `save` wrote. The file is data only: reading it runs none of its content."""
    try:
        Path(path).open("rb").close()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    try:
        tree = xr.load_datatree(path, engine=ENGINE)
        version = int(tree.attrs["gestaltzoo_format"])
        if version <= FORMAT:
            tree = xr.DataTree.from_dict({node.path: restored(node.to_dataset(inherit=False)) for node in tree.subtree})
            return _decode(json.loads(tree.attrs["layout"]), tree) if "layout" in tree.attrs else tree.to_dataset()
    except (OSError, KeyError, ValueError, TypeError, AttributeError, ImportError):
        raise InputError(f"{path} is not a result saved by gestaltzoo, or it is damaged.") from None
    raise InputError(f"{path} has format {version}, and this version reads up to {FORMAT}; upgrade gestaltzoo.")


class _Writer:
    def __init__(self) -> None:
        self.arrays: dict[str, Any] = {}
        self.groups: dict[str, xr.Dataset] = {}
        self._names: dict[int, str] = {}

    def encode(self, value: Any, name: str) -> Any:
        """The JSON that stands for a value. `name` is its path from the result, with dots between the steps."""
        if isinstance(value, np.generic):
            return value.item()
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, np.ndarray):
            if self._names.setdefault(id(value), name) == name:
                self.arrays[name] = ([f"{name}_dim_{axis}" for axis in range(value.ndim)], value)
            return {"array": self._names[id(value)]}
        if isinstance(value, xr.DataTree | xr.Dataset | xr.DataArray):
            return self._labelled(value, name)
        if type(value).__module__.startswith(PACKAGE) and (is_dataclass(value) or hasattr(value, "_asdict")):
            parts = {key: self.encode(part, _step(name, key)) for key, part in _fields(value)}
            known = value.worked_out() if isinstance(value, Result) else {}
            worked_out = {key: self.encode(part, _step(name, key)) for key, part in known.items()}
            return {"type": f"{type(value).__module__}:{type(value).__name__}", "fields": parts, "known": worked_out}
        if isinstance(value, ObjectClass):
            return self.encode(Unloaded(value.name, repr(value)), name)
        if isinstance(value, dict):
            steps = (key if str(key).isidentifier() else i for i, key in enumerate(value))
            pairs = zip(steps, value.items(), strict=True)
            return {"dict": [[self.encode(key, name), self.encode(item, _step(name, s))] for s, (key, item) in pairs]}
        if isinstance(value, list | tuple):
            items = [self.encode(item, _step(name, i)) for i, item in enumerate(value)]
            return items if isinstance(value, list) else {"tuple": items}
        raise TypeError(f"{name} is a {type(value).__name__}, which cannot be saved.")

    def _labelled(self, value: xr.DataTree | xr.Dataset | xr.DataArray, name: str) -> dict[str, Any]:
        if isinstance(value, xr.DataTree):
            groups = {key: key if name == "idata" else f"{name}.{key}" for key in value.children}
            self.groups |= {group: value.children[key].to_dataset() for key, group in groups.items()}
            return {"datatree": groups}
        if isinstance(value, xr.Dataset):
            self.groups[name] = value
            return {"dataset": name}
        self.groups[name] = value.to_dataset(name="values")
        return {"dataarray": name, "name": value.name}


def _step(name: str, key: object) -> str:
    return f"{name}.{key}" if name else str(key)


def _fields(value: Any) -> Iterator[tuple[str, Any]]:
    """A field that is declared `compare=False` holds working state, and is left out."""
    kept = [each.name for each in fields(value) if each.init and each.compare] if is_dataclass(value) else value._fields
    return ((name, getattr(value, name)) for name in kept)


def _decode(node: Any, tree: xr.DataTree) -> Any:
    match node:
        case list():
            return [_decode(item, tree) for item in node]
        case {"tuple": items}:
            return tuple(_decode(items, tree))
        case {"dict": pairs}:
            return dict(_decode(pairs, tree))
        case {"array": name}:
            return tree.dataset[name].to_numpy()
        case {"dataset": name}:
            return tree.children[name].to_dataset()
        case {"dataarray": name, "name": label}:
            return tree.children[name].to_dataset()["values"].rename(label)
        case {"datatree": groups}:
            return xr.DataTree.from_dict({key: tree.children[group].to_dataset() for key, group in groups.items()})
        case {"type": path, "fields": parts, "known": known}:
            made = _kind(path)(**{key: _decode(part, tree) for key, part in parts.items()})
            for key, part in known.items():
                vars(made)[key] = _decode(part, tree)
            return made
    return node


def _kind(path: str) -> Any:
    """One of this package's own record types, and nothing else."""
    module, name = path.split(":")
    kind = getattr(import_module(module), name) if module.startswith(PACKAGE) and "__" not in module else None
    if getattr(kind, "__module__", None) != module or not (is_dataclass(kind) or hasattr(kind, "_asdict")):
        raise TypeError(path)
    return kind
