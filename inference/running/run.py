"""How to run an engine: its seed, cores and options."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from gestaltzoo.displays.checks import InputError

if TYPE_CHECKING:
    pass


@dataclass(frozen=True)
class Run:
    """How to run a route."""

    seed: int
    progressbar: bool
    cores: int | None
    options: dict[str, Any]

    @property
    def arguments(self) -> dict[str, Any]:
        """The same, as keywords of the public functions."""
        return {"random_seed": self.seed, "progressbar": self.progressbar, "cores": self.cores, **self.options}

    def stream(self, *keys: int) -> int:
        """The seed of a part of the run, independent of every other part's."""
        return int(np.random.SeedSequence(self.seed, spawn_key=keys).generate_state(1)[0])

    def check(self, method: str, valid: Sequence[str]) -> None:
        """Refuse an option that the route would ignore."""
        if unknown := sorted(self.options.keys() - set(valid)):
            raise InputError(f"Method {method!r} has no option {unknown[0]!r}; it takes {', '.join(valid) or 'none'}.")
