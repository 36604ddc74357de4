"""The figures of a batch."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import FigureBase

from gestaltzoo.batches.batch import Batch
from gestaltzoo.batches.gathering import ERROR
from gestaltzoo.reports.panels import Panel, panels


@panels.register
def _batch(result: Batch) -> Iterator[Panel]:
    found, finished = result.gathered, result.gathered.values(ERROR) == ""
    columns = {name: found.values(name)[finished] for name in result.scalars}
    for name, (dims, values) in found.variables.items():
        if len(dims) == 2 and isinstance(found.coords[dims[1]], list):
            columns |= {
                f"{name}, {label}": each for label, each in zip(found.coords[dims[1]], values[finished].T, strict=True)
            }
    shown = {name: values for name, values in columns.items() if values.dtype.kind != "f" or np.isfinite(values).any()}
    rows = max(-(-len(shown) // 3), 1)

    def draw(figure: FigureBase) -> None:
        for place, (name, values) in enumerate(shown.items(), start=1):
            axes = figure.add_subplot(rows, 3, place, title=name, ylabel="displays" * (place % 3 == 1))
            if values.dtype.kind == "f":
                axes.hist(values[np.isfinite(values)].round(9), 20)
            else:
                kinds, counts = np.unique(values, return_counts=True)
                axes.bar(kinds if values.dtype.kind == "i" else kinds.astype(str), counts)

    yield Panel("Each measure, over the displays that finished.", draw, 2.0 * rows)
