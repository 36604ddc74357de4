"""The sampler as a kernel for `pm.sample_smc`."""

from typing import Any, ClassVar

import numpy as np
import pymc as pm
from pymc.smc.kernels import SMC_KERNEL

from gestaltzoo.displays.checks import InputError
from gestaltzoo.inference.running.progress import no_tick
from gestaltzoo.inference.tempered.density import Density, likelihood_terms
from gestaltzoo.inference.tempered.planning import make_plan
from gestaltzoo.inference.tempered.tempering import Chains, StageReport


class BatchedKernel(SMC_KERNEL):  # type: ignore[misc]
    """Use as `pm.sample_smc(kernel=gz.BatchedKernel)`.

    The run is planned once, and each of PyMC's chains then follows the plan, so all have the same stages. As with
    PyMC's own kernels, `log_marginal_likelihood` is NaN until the last stage. `gz.smc` runs many chains at once,
    and adds a standard error and checks.

    Parameters
    ----------
    potentials
        Pass "likelihood" to confirm that the model's potentials are part of its likelihood.
    """

    stats_dtypes_shapes: ClassVar[dict[str, Any]] = {name: (float, []) for name in StageReport._fields}

    def __init__(
        self,
        draws: int = 2000,
        start: None = None,
        model: pm.Model | None = None,
        random_seed: int | None = None,
        compile_kwargs: dict[str, Any] | None = None,
        potentials: str | None = None,
    ) -> None:
        # The base class's constructor compiles functions of one particle at a time, which are not needed here.
        model, rng = pm.modelcontext(model), np.random.default_rng(random_seed)
        if potentials == "prior":
            raise InputError("Potentials in the prior need a second run to normalise it; use gz.smc.")
        self.draws, self.density = draws, Density(model, likelihood_terms(model, potentials), rng)
        self.plan = make_plan(self.density, rng, no_tick)
        self.variables = [model.rvs_to_values[variable] for variable in model.free_RVs]

    def initialize(self, start: dict[str, Any] | None, rng: np.random.Generator) -> None:
        if start is not None:
            raise InputError("The evidence is right only if the kernel draws its own first particles; leave out start.")
        self._chain = Chains(self.plan, 1, self.draws, rng)
        self._reports = self._chain.run()
        self.beta, self.iteration = 0.0, 0

    def update_beta_and_weights(self) -> None:
        self.beta, self.iteration = self.plan.stages[self.iteration].beta, self.iteration + 1

    def resample(self) -> None:
        """A waste-free stage resamples as part of `mutate`."""

    def mutate(self) -> None:
        self._report = next(self._reports)
        values = self.density.values(self._chain.draws(self.draws)[0])
        self.var_info = {
            var.name: (value.shape[1:], value[0].size) for var, value in zip(self.variables, values, strict=True)
        }
        self.tempered_posterior = np.hstack([value.reshape(self.draws, -1) for value in values])

    def sample_stats(self) -> dict[str, float]:
        stats = {name: float(value[0]) for name, value in self._report._asdict().items()}
        return stats if self.beta == 1 else {**stats, "log_marginal_likelihood": np.nan}

    def sample_settings(self) -> dict[str, float]:
        return {"_n_draws": self.draws, "_n_tune": 0}
