"""Results as netCDF files, with no pickle. `docs/saving.md` describes the format.

The root's `layout` attribute is JSON that holds the result as records, each with a tag and the fields that `records`
lists for it. Arrays and xarray objects stand in it by name, and are variables and groups of the file. A sampled
posterior's groups are at the root, where ArviZ looks for them.
"""

import io
import json
from os import PathLike
from pathlib import Path
from typing import Any, Final

import h5netcdf
import numpy as np
import xarray as xr

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.files import NETCDF, check_output, write_file
from gestaltzoo.inference.results.coordinates import restored, storable
from gestaltzoo.inference.results.migrations import from_format_1
from gestaltzoo.inference.results.records import RECORDS, TooNew, Unloaded, record, tag_of
from gestaltzoo.inference.results.result import Result
from gestaltzoo.models.contract import ScoredClass

FORMAT = 2
ENGINE: Final = "h5netcdf"
LIBRARIES = ("xarray", "h5netcdf", "h5py")
COMPRESSED = {"zlib": True, "complevel": 4, "shuffle": True}
FEWEST_COMPRESSED = 512  # values: a smaller array takes less room than the index of its chunks


def save(result: Result, path: str | PathLike[str]) -> None:
    """Write a result. Whatever was at `path` stays whole until the new file is."""
    check_output(path, NETCDF, *result.inputs)
    writer = _Writer()
    layout = writer.encode(result, "")
    numbers = {name: value for name, value in layout["fields"].items() if isinstance(value, float)}
    attributes = {"gestaltzoo_format": FORMAT, "result": layout["tag"], "layout": json.dumps(layout)}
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
            dataset = storable(node.to_dataset(inherit=False))
            large = (name for name, each in dataset.variables.items() if each.size >= FEWEST_COMPRESSED)
            encoding = {name: COMPRESSED for name in large if dataset[name].dtype.kind in "biuf"}
            dataset.dump_to_store(store, encoding=encoding)
    write_file(path, stream.getbuffer())


def load(path: str | PathLike[str]) -> Any:
    """Read what a result's `save` wrote. The file is data only: reading it runs none of its content."""
    try:
        Path(path).open("rb").close()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    damaged = InputError(f"{path} is not a result saved by gestaltzoo, or it is damaged.")
    try:
        tree = xr.load_datatree(path, engine=ENGINE)
    except (OSError, KeyError, ValueError, RuntimeError):
        raise damaged from None
    except (ImportError, AttributeError, TypeError) as error:  # nothing in a file causes these
        raise InputError(
            f"Cannot open {path}, because a library is missing or too old ({error}). The file may be whole: upgrade "
            f"{', '.join(LIBRARIES)}, or install gestaltzoo again."
        ) from error
    try:
        if (version := int(tree.attrs["gestaltzoo_format"])) > FORMAT:
            raise TooNew(f"has format {version}, and this version reads up to {FORMAT}")
        tree = xr.DataTree.from_dict({node.path: restored(node.to_dataset(inherit=False)) for node in tree.subtree})
        return _decode(json.loads(tree.attrs["layout"]), tree) if "layout" in tree.attrs else tree.to_dataset()
    except TooNew as error:
        raise InputError(f"{path} {error}; upgrade gestaltzoo.") from None
    except ImportError as error:
        raise InputError(f"{path} needs a library that is missing or too old ({error}); upgrade it.") from error
    except (KeyError, ValueError, TypeError, AttributeError):
        raise damaged from None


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
        if tag := tag_of(value):
            parts = {key: self.encode(getattr(value, key), _step(name, key)) for key in RECORDS[tag].fields}
            known = value.worked_out() if isinstance(value, Result) else {}
            worked_out = {key: self.encode(part, _step(name, key)) for key, part in known.items()}
            return {"tag": tag, "fields": parts, "known": worked_out}
        if isinstance(value, ScoredClass):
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
        case {"fields": parts, "known": known}:
            fields = {key: _decode(part, tree) for key, part in parts.items()}
            tag, fields = (node["tag"], fields) if "tag" in node else from_format_1(node["type"], fields)
            if "tag" not in node and tag not in RECORDS:
                raise KeyError(tag)
            made = record(tag, fields)
            for key, part in known.items():
                vars(made)[key] = _decode(part, tree)
            return made
    return node
