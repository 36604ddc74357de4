"""What independent chains of the sampler over groupings found."""

from typing import NamedTuple

from gestaltzoo.displays.types import Floats, Ints


class Sample(NamedTuple):
    """Every field has the chains as its first axis. Dots are in canonical order."""

    log_marginal_likelihood: Floats
    """(chains, stages): the running total. The last is the display's, and is unbiased before the log."""
    effective_share: Floats
    """(chains, stages)."""
    accept_rate: Floats
    """(chains, stages), of split-merge proposals."""
    beta: Floats
    """(chains, stages): the share of the dots that are in play."""
    labels: Ints
    """(chains, draws, N)."""
    log_joint: Floats
    """(chains, draws)."""

    @property
    def stages(self) -> dict[str, tuple[tuple[str, str], Floats]]:
        """The fields that have one value a stage, as xarray takes them."""
        return {name: (("chain", "stage"), getattr(self, name)) for name in self._fields[:4]}
