"""The options that choose a prior on groupings."""

from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

import gestaltzoo as gz
from gestaltzoo.displays.checks import InputError, one_of

TAKEN = {"dirichlet": ("alpha",), "pitman-yor": ("alpha", "discount"), "finite": ("concentration", "components")}


@dataclass(kw_only=True)
class Prior:
    prior: Annotated[str, Option(help="The prior on groupings: dirichlet, pitman-yor or finite.")] = "dirichlet"
    alpha: Annotated[float | None, Option(help="Its concentration; larger favours more groups. [default: 0.5]")] = None
    discount: Annotated[float | None, Option(help="For pitman-yor: from 0 to below 1. [default: 0.25]")] = None
    concentration: Annotated[float | None, Option(help="For finite: larger makes groups more equal. [default: 1]")] = (
        None
    )
    components: Annotated[int | None, Option(help="For finite: 1 to this many are equally likely.")] = None

    @property
    def arguments(self) -> dict[str, Any]:
        """As the public functions take it."""
        given = {name: value for name, value in vars(self).items() if name != "prior" and value is not None}
        if unknown := sorted(given.keys() - set(TAKEN[one_of("--prior", self.prior, list(TAKEN))])):
            fitting = next(name for name, taken in TAKEN.items() if unknown[0] in taken)
            raise InputError(f"--{unknown[0]} is not a setting of the {self.prior} prior; give --prior {fitting}.")
        if self.prior == "dirichlet":
            return {"alpha": 0.5} | given
        if self.prior == "pitman-yor":
            return {"prior": gz.PitmanYor(**given)}
        most = given.pop("components", None)
        return {"prior": gz.FiniteMixtures(None if most is None else range(1, most + 1), **given)}
