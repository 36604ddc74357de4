"""What the studies of counting share."""

import numpy as np

from gestaltzoo.displays.stimuli.designs import WIDEST
from gestaltzoo.displays.stimuli.dots import DOT_DIAMETER, two_clusters
from gestaltzoo.models.clusters.gaussian import DEFAULT_SCALE, Gaussian
from gestaltzoo.observers.observer import Observer
from gestaltzoo.observers.staircase import Staircase

SHAPES = ("elliptical", "circular")
PRIORS = (
    "Nothing is tuned. The dissertation's observer counts by BIC, which has no prior; ours keeps each covariance above "
    "1/N of the display's, which the dissertation does not mention. The exact and SMC observers have the zoo's default "
    f"prior (nu = {Gaussian.nu:g}, kappa = {Gaussian.kappa:g}, scale = {DEFAULT_SCALE:g} times the squared RMS "
    "radius). Every observer draws its answer from p(K), with a uniform prior on the counts on offer."
)
NO_PEOPLE = "The participants' responses were not published, so every response here is a model's."


def staircase(
    observer: Observer, sigma: float, n_dots: int, trials: int, rng: np.random.Generator, diameter: float = DOT_DIAMETER
) -> Staircase:
    """One staircase of experiment 1. Its levels are distances in units of sigma."""
    stairs = Staircase(np.linspace(0, WIDEST, 41))
    for _ in range(trials):
        level = stairs.level()
        dots, _ = two_clusters(level * sigma, sigma, n_dots, diameter=diameter, random_seed=rng)
        stairs.update(level, observer.respond(dots, "count", 2, rng) == 2)
    return stairs
