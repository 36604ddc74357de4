"""The scale on which samplers see a precision."""

import pytensor.tensor as pt
from pymc.logprob.transforms import Transform

from gestaltzoo.models.contract import Tensor

KNEE = 0.1


class RootTransform(Transform):  # type: ignore[misc]
    """Sample a precision's square root, bending into a logarithm below `KNEE` to keep it positive.

    A Gaussian's whitened residuals are linear in that root, so its posterior is nearly Gaussian on this scale. On
    PyMC's usual log scale, a small cluster far from the prior's mean is a thin, curved ridge.
    """

    name = "root"
    ndim_supp = 0

    def forward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        root = pt.sqrt(value) / KNEE
        return KNEE * (root + pt.log(-pt.expm1(-root)))

    def backward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return (KNEE * pt.softplus(value / KNEE)) ** 2

    def log_jac_det(self, value: Tensor, *inputs: Tensor) -> Tensor:
        root = pt.softplus(value / KNEE)
        return pt.log(2 * KNEE * root) + value / KNEE - root
