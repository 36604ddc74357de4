"""A model's names and coordinates, made fit for a DataTree and for netCDF. PyMC accepts more than either does."""

import datetime as dt
import json
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

LABELS = "gestaltzoo_labels"
"""The attribute of a coordinate that is stored as text. It holds the labels themselves, as JSON."""
NATIVE = "biufMm"  # the kinds of NumPy type that netCDF holds, besides text
UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def legal_names(names: Iterable[str], reserved: Sequence[str] = ()) -> dict[str, str]:
    """A distinct name for each, which is its own wherever it can be. A slash separates groups, so km/h is km_h."""
    given = list(dict.fromkeys(names))
    legal, taken = {}, {*given, *reserved, "", "."}
    for name in given:
        legal[name] = UNSTORABLE.sub("_", str(name)).replace("/", "_")
        if legal[name] != name or name in (*reserved, "", "."):
            while legal[name] in taken:
                legal[name] += "_"
            taken.add(legal[name])
    return legal


def as_index(labels: Sequence[Any]) -> Any:
    """One dimension's labels, each of which keeps its type. A tuple, such as a row of a MultiIndex, is one label."""
    if all(isinstance(label, str) for label in labels):
        return np.array(labels, dtype=str)
    rows = [tuple(label) if isinstance(label, list | np.ndarray) and np.ndim(label) else label for label in labels]
    index = pd.Index(rows, tupleize_cols=False)
    return index if isinstance(index.dtype, np.dtype) else index.astype(object)  # ArviZ fails on pandas' own types


def storable(dataset: xr.Dataset) -> xr.Dataset:
    """The same data, with text in place of the labels that netCDF has no type for."""
    texts = {}
    for dim, index in dataset.indexes.items():
        if isinstance(index.dtype, np.dtype) and index.dtype.kind in NATIVE:
            continue
        if not all(isinstance(label, str) and not UNSTORABLE.search(label) for label in index):
            labels = list(map(_encoded, index))
            shown = [UNSTORABLE.sub("?", str(_decoded(label))) for label in labels]
            texts[dim] = (dim, np.array(shown, dtype=object), {LABELS: json.dumps(labels)})
    return dataset.assign_coords(texts)


def restored(dataset: xr.Dataset) -> xr.Dataset:
    """Undo `storable`."""
    stored = {dim: json.loads(each.attrs[LABELS]) for dim, each in dataset.coords.items() if LABELS in each.attrs}
    return dataset.assign_coords({dim: as_index(list(map(_decoded, labels))) for dim, labels in stored.items()})


def _encoded(label: Any) -> Any:
    """A label as JSON. One whose type needs its own code, such as an Enum, becomes its text."""
    match label:
        case _ if label is None or type(label) in (bool, int, float, str):
            return label
        case _ if label is pd.NaT or label is pd.NA:
            return {"missing": str(label)}
        case tuple():
            return list(map(_encoded, label))
        case pd.Interval():
            return {"interval": [_encoded(label.left), _encoded(label.right), label.closed]}
        case pd.Period():
            return {"period": [label.ordinal, label.freqstr]}
        case dt.datetime() | np.datetime64():
            moment = pd.Timestamp(label)
            return {"timestamp": [moment.isoformat(), getattr(moment.tz, "key", getattr(moment.tz, "zone", None))]}
        case dt.timedelta() | np.timedelta64():
            return {"timedelta": pd.Timedelta(label).isoformat()}
        case dt.date() | dt.time():
            return {"date" if isinstance(label, dt.date) else "time": label.isoformat()}
        case np.number() | np.bool_():
            return _encoded(label.item())
        case Decimal() | complex():
            return {"decimal" if isinstance(label, Decimal) else "complex": str(label)}
        case bytes():
            return {"bytes": label.hex()}
    return str(label)


def _decoded(label: Any) -> Any:
    match label:
        case list():
            return tuple(map(_decoded, label))
        case {"missing": text}:
            return pd.NaT if text == "NaT" else pd.NA
        case {"interval": [left, right, closed]}:
            return pd.Interval(_decoded(left), _decoded(right), closed)
        case {"period": [ordinal, frequency]}:
            return pd.Period(ordinal=ordinal, freq=frequency)
        case {"timestamp": [text, zone]}:
            return pd.Timestamp(text).tz_convert(zone) if zone else pd.Timestamp(text)
        case {"timedelta": text}:
            return pd.Timedelta(text)
        case {"date": text}:
            return dt.date.fromisoformat(text)
        case {"time": text}:
            return dt.time.fromisoformat(text)
        case {"decimal": text}:
            return Decimal(text)
        case {"complex": text}:
            return complex(text)
        case {"bytes": text}:
            return bytes.fromhex(text)
    return label
