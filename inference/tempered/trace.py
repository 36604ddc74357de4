"""Particles turned into a DataTree for ArviZ."""

from typing import Any

import numpy as np
import xarray as xr

from gestaltzoo.displays.types import Floats
from gestaltzoo.inference.results.coordinates import as_index, legal_names
from gestaltzoo.inference.tempered.density import Density, observed_values
from gestaltzoo.inference.tempered.graphs import BatchFunction
from gestaltzoo.inference.tempered.tempering import StageReport


class Trace:
    """The draws of a run. It notes the model's data at once, and evaluates nothing until it is called."""

    def __init__(self, density: Density, particles: Floats, stages: StageReport) -> None:
        """`particles` is (chains, draws, dim), and each field of `stages` is (chains, stages)."""
        model = density.model
        self.density, self.particles, self.stages = density, particles, stages
        variables = model.free_RVs + model.deterministics
        self.names = [variable.name for variable in variables]
        self.values = BatchFunction(density.value_vars, model.replace_rvs_by_values(variables), compiled=False)
        self.observed = {variable.name: observed_values(model, variable).copy() for variable in model.observed_RVs}
        given = [model.rvs_to_values[variable] for variable in model.observed_RVs]
        self.constant = {data.name: np.array(data.get_value()) for data in model.data_vars if data not in given}
        self.dims, self.coords = dict(model.named_vars_to_dims), dict(model.coords)
        dims = [dim for named in self.dims.values() for dim in named if dim is not None]
        self.renamed = legal_names([*model.named_vars, *dims], reserved=("chain", "draw"))

    def __call__(self) -> xr.DataTree:
        flat = self.particles.reshape(-1, self.particles.shape[-1])
        prior, terms = self.density.terms(flat)
        posterior = dict(zip(self.names, self.values(*self.density.values(flat)), strict=True))
        likelihood = dict(zip(self.observed, terms, strict=False))
        total = sum(term.reshape(len(flat), -1).sum(axis=1) for term in terms)
        return xr.DataTree.from_dict(
            {
                "posterior": self._dataset(posterior, sampled=True),
                "log_likelihood": self._dataset(likelihood, sampled=True),
                "observed_data": self._dataset(self.observed, sampled=False),
                "constant_data": self._dataset(self.constant, sampled=False),
                "sample_stats": self._dataset({"lp": prior + total}, sampled=True).assign(
                    {name: (("chain", "stage"), values) for name, values in self.stages._asdict().items()}
                ),
            }
        )

    def _dataset(self, arrays: dict[str, Floats], *, sampled: bool) -> xr.Dataset:
        leading = dict(zip(("chain", "draw"), self.particles.shape[:2], strict=True)) if sampled else {}
        variables: dict[str, Any] = {}
        coords: dict[str, Any] = {dim: np.arange(size) for dim, size in leading.items()}
        for name, values in arrays.items():
            shape, named = values.shape[sampled:], self.dims.get(name, ())
            dims: list[str] = []
            for axis, size in enumerate(shape):
                dim = named[axis] if axis < len(named) else None
                own, labels = self.renamed.get(dim or ""), self.coords.get(dim)
                known = coords.get(own or "", range(size)) if labels is None else labels
                # An axis with no name, of another length, or whose name comes twice gets a name of its own.
                if own is None or own in dims or len(known) != size:
                    own = f"{self.renamed[name]}_dim_{axis}"
                coords[own] = as_index(labels) if labels is not None and len(labels) == size else np.arange(size)
                dims.append(own)
            data = values.reshape(*leading.values(), *shape) if sampled else values
            variables[self.renamed.get(name, name)] = ((*leading, *dims), data)
        return xr.Dataset(variables, coords)
