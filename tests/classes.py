"""The object classes that the contract suite runs on."""

import dataclasses
import inspect
import math
import pkgutil
from importlib import import_module

import numpy as np

import gestaltzoo as gz
from gestaltzoo import models
from gestaltzoo.models.any_of import AnyOf
from gestaltzoo.models.clutter import Clutter
from gestaltzoo.models.curves.contour import Contour


@dataclasses.dataclass(frozen=True)
class KnownSpread(gz.ObjectClass):
    """A user's own class, in plain Python: round clusters of known sd, whose centres are N(0, reach²)."""

    sd: float = 1.0
    reach: float = 4.0

    def prior(self):
        import pymc as pm

        return {"center": pm.Normal("center", 0, self.reach, dims=("object", "axis"))}

    def logp(self, dots, center):
        return -((dots - center) ** 2).sum(axis=-1) / (2 * self.sd**2) - math.log(2 * math.pi * self.sd**2)

    def random(self, rng, center):
        return rng.normal(center, self.sd)

    def log_marginal(self, points):
        n, mean = len(points), points.mean(axis=0)
        spread = self.reach**2 + self.sd**2 / n
        within = np.square(points - mean).sum() / self.sd**2
        return (
            -(n - 1) * math.log(2 * math.pi * self.sd**2)
            - math.log(2 * math.pi * spread * n)
            - (within + mean @ mean / spread) / 2
        )


def built_in():
    """Every model in the `models` package, with its defaults. A new one joins the suite by being there."""
    modules = [import_module(each.name) for each in pkgutil.walk_packages(models.__path__, f"{models.__name__}.")]
    return [AnyOf(Contour(), Clutter())] + [
        each()
        for module in modules
        for _, each in inspect.getmembers(module, inspect.isclass)
        if each.__module__ == module.__name__ and issubclass(each, gz.ObjectClass)
        if not inspect.isabstract(each) and each is not AnyOf
    ]


GAUSSIANS = [gz.Circular(), gz.Elliptical()]
FIXED = [kind(mean=(3, 1), kappa=0.1, nu=4, scale=1.0) for kind in (gz.Circular, gz.Elliptical)]
