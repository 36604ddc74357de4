"""The orientation observers, fitted to trend lines that people drew by eye."""

import numpy as np

from gestaltzoo.observers.fitting import fit
from gestaltzoo.reports.panels import panels_of
from gestaltzoo.reports.studies._people import data_file, standard_error
from gestaltzoo.reports.study import Claim, Setup, Study


def run(setup: Setup) -> Study:
    found = fit(
        data_file(setup, "trend-lines", "points.csv"),
        data_file(setup, "trend-lines", "trials.csv"),
        method="bhc" if setup.quick else "auto",
        hierarchical=not setup.quick,
        random_seed=setup.seed,
        progressbar=setup.progressbar,
        cores=setup.cores,
    )

    def gain(first: str, second: str) -> tuple[str, float]:
        factors = found.log_bayes_factor(first, second).to_numpy()
        total, se = factors.sum(), standard_error(factors) * len(factors)
        return f"The log Bayes factor of {first} over {second} sums to {total:.1f} ± {se:.1f} nats.", total / se

    (same, z_same), (robust, z_robust) = gain("bayesian", "pca"), gain("bayesian", "huber")
    errors = ", ".join(f"{name} {x:.2f}" for name, x in zip(found.observers, found.mean_scores()[0], strict=True))
    return Study(
        title="Orientation observers and trend lines drawn by eye",
        summary=(
            f"{len(found.participants)} people drew {np.sum(found.table['n_trials'].to_numpy())} lines through single "
            f"clouds of 30 dots. The observers' mean absolute errors in degrees are: {errors}. With at most four lines "
            "each, no one person tells the observers apart, so the evidence is summed over people."
        ),
        claims=[
            Claim(
                "With nothing to segment, the Bayesian observer does no worse than the principal axis.",
                same,
                bool(z_same > -2),
            ),
            Claim(
                "Huber's robust axis is the worse model of people (Cohen, Singh and Maloney 2008).",
                robust,
                bool(z_robust > 2),
            ),
        ],
        panels=panels_of(found)[1:],
        details=found.sections()[1:],
        method=[
            "`fit` with its defaults; nothing is tuned on these data. Errors are over participants. Dots and slopes "
            "are in the plots' data units, because their aspect ratio on the screen is not recorded, and a principal "
            "axis depends on it. The data are from Robinson, Howard and VanderPlas, *Eye Fitting Straight Lines in the "
            "Modern Era*.",
            *found.notes,
        ],
    )
