"""Whether a posterior is sound. Every check is on quantities that ignore the groups' labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from gestaltzoo.comparisons import replicates as predictive
from gestaltzoo.comparisons.findings import Finding, judged, overall
from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.types import Floats, Seed
from gestaltzoo.inference.montecarlo import as_seed
from gestaltzoo.inference.results.evidence import Evidence
from gestaltzoo.inference.results.result import Result, recorded
from gestaltzoo.inference.results.tables import Section, Table
from gestaltzoo.inference.running.progress import progress
from gestaltzoo.inference.running.run import Run
from gestaltzoo.models.contract import CAVEATS

R_HAT = 1.01
ESS = 400
MORE = "Run it again with more `particles` and `draws`."


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Diagnosis(Result):
    """Checks on one posterior.

    Attributes
    ----------
    findings
        Each check: whether it passed, what it measured, and what to do.
    quantities, convergence
        The label-free draws by `chain`, `draw` and `quantity`; and their `r_hat`, `ess_bulk` and `ess_tail`.
    stages
        The sampler's schedule, acceptance and running evidence, by `chain` and `stage`.
    points, replicates
        (N, 2) and (400, N, 2): the display, and displays drawn from the posterior.
    """

    findings: tuple[Finding, ...]
    quantities: xr.DataArray | None = None
    convergence: xr.Dataset | None = None
    stages: xr.Dataset | None = None
    points: Floats | None = None
    replicates: Floats | None = None

    @property
    def passed(self) -> bool:
        return all(finding.passed for finding in self.findings)

    @property
    def verdict(self) -> str:
        return overall(self.findings)

    def sections(self) -> list[Section]:
        if self.convergence is None:
            return list(map(str, self.findings))
        worst = self.convergence.to_dataframe().sort_values("r_hat", ascending=False)[:12]
        rows = [(str(name), f"{r:.3f}", f"{bulk:.0f}", f"{tail:.0f}") for name, r, bulk, tail in worst.itertuples()]
        table = Table("Convergence, the worst first", ("quantity", "R-hat", "bulk ESS", "tail ESS"), rows)
        return [table, *map(str, self.findings)]

    def _summary(self) -> dict[str, Any]:
        return {"passed": self.passed, "findings": [finding._asdict() for finding in self.findings]}


def diagnose(
    result: Evidence, *, random_seed: Seed = None, progressbar: bool = True, cores: int | None = None
) -> Diagnosis:
    """Check what `smc`, `evidence` or `group` returned.

    A sampled result gets R-hat, ESS, ranks and the chains' agreement on the evidence; if it was tempered, its schedule
    too. Any result on dots gets a posterior predictive check, which tests the model rather than the sampler.
    """
    if not isinstance(result, Evidence):
        raise InputError(f"diagnose takes a result of gz.smc, gz.evidence or gz.group, not a {type(result).__name__}.")
    run = Run(as_seed(random_seed), progressbar, cores, {})
    findings: list[Finding] = []
    found: dict[str, Any] = {}
    if result.method == "smc" and result.idata is not None:
        stages = found["stages"] = result.idata["sample_stats"].to_dataset().drop_dims("draw")
        quantities = label_free(result)
        if quantities.size:
            found |= {"quantities": quantities, "convergence": _convergence(quantities)}
            findings += _mixing(quantities, found["convergence"])
        findings += [*([_schedule(stages)] if result.sampler == "tempered" else []), _agreement(result, stages)]
    with progress("Drawing displays from the posterior", progressbar):
        replicates = predictive.replicates(result, run)
    if replicates is not None and result.problem is not None:
        found |= {"points": result.problem.points, "replicates": replicates}
        findings.append(_fit(result.problem.points, replicates))
    if not findings:
        findings.append(
            Finding("Sampling", True, f"The {result.method} route samples nothing.", "Nothing needs checking.")
        )
    checked = {
        name: value for name, value in result.settings.items() if name in ("objects", "n_dots", "alpha", "prior")
    }
    return Diagnosis(findings=tuple(findings), settings=recorded(**checked, random_seed=run.seed), **found)


def label_free(result: Evidence) -> xr.DataArray:
    """The draws (chain, draw, quantity) of whatever varies. In a mixture, each parameter is sorted across objects."""
    assert result.idata is not None
    posterior, draws = result.idata["posterior"].to_dataset(), {}
    if "groupings" not in result.idata:
        draws["lp"] = result.idata["sample_stats"]["lp"].to_numpy()
    for name, variable in posterior.items():
        values = variable.to_numpy()
        if "weights" in posterior and "object" in variable.dims:
            values = np.sort(values, axis=variable.get_axis_num("object"))
        for index in np.ndindex(values.shape[2:]):
            draws[f"{name}{list(index) if index else ''}"] = values[:, :, *index]
    varied = {name: values for name, values in draws.items() if np.ptp(values) > 1e-9 * np.abs(values).max()}
    stacked = np.array(list(varied.values())).reshape(len(varied), posterior.sizes["chain"], posterior.sizes["draw"])
    return xr.DataArray(stacked, {"quantity": list(varied)}, ("quantity", "chain", "draw")).transpose(..., "quantity")


def _convergence(quantities: xr.DataArray) -> xr.Dataset:
    import arviz as az

    with np.errstate(all="ignore"):
        ess = {f"ess_{kind}": az.ess(quantities, method=kind) for kind in ("bulk", "tail")}
        return xr.Dataset({"r_hat": az.rhat(quantities), **ess})


def mean_ranks(draws: ArrayLike) -> Floats:
    """Each draw's rank among those of all chains (chains, draws), from 0 to 1. Ties are broken at random."""
    values = np.asarray(draws)
    order = np.lexsort((np.random.default_rng(0).random(values.size), values.ravel()))
    return np.asarray((np.argsort(order).reshape(values.shape) + 0.5) / values.size)


def _mixing(quantities: xr.DataArray, convergence: xr.Dataset) -> Iterator[Finding]:
    names, r_hat = quantities["quantity"].to_numpy(), convergence["r_hat"].fillna(np.inf).to_numpy()
    ess = np.fmin(convergence["ess_bulk"].fillna(0).to_numpy(), convergence["ess_tail"].to_numpy())
    yield judged(
        "R-hat", r_hat.max() <= R_HAT, f"The largest is {r_hat.max():.3f}, for {names[r_hat.argmax()]}.",
        "The chains agree, though that alone does not vouch for the evidence.",
        f"It should be at most {R_HAT}, from two chains or more. {MORE}",
    )  # fmt: skip
    yield judged(
        "ESS", ess.min() >= ESS, f"The smallest is {ess.min():.0f}, for {names[ess.argmin()]}.",
        "That is enough for means and intervals.", f"It should be at least {ESS}. {MORE}",
    )  # fmt: skip
    gaps = [np.abs(mean_ranks(each).mean(axis=1) - 0.5).max() for each in quantities.transpose("quantity", ...)]
    yield judged(
        "Ranks", max(gaps) < 0.2,
        f"A chain's mean rank is at most {max(gaps):.2f} from one half, for {names[np.argmax(gaps)]}.",
        "No chain sits apart from the rest.", f"That chain sits in a mode of its own. {MORE}",
    )  # fmt: skip


def ess_name(stages: xr.Dataset) -> str:
    """The variable that holds each stage's ESS as a share of its particles. Format 1 has another name for it."""
    return "effective_share" if "effective_share" in stages else "relative_ess"


def _schedule(stages: xr.Dataset) -> Finding:
    kept, accepted = (stages[name].median("chain") for name in (ess_name(stages), "accept_rate"))
    stuck = (accepted.where(accepted > 0).min() < 0.01).item()
    return judged(
        "Schedule", kept.min().item() > 0.05 and not stuck,
        f"Over {kept.size} stages, a typical chain kept at least {kept.min():.0%} of its particles, and "
        f"{accepted.mean():.0%} of proposals were accepted.",
        "No step was too steep; keep the schedule.", f"A step was too steep for the moves to follow. {MORE}",
    )  # fmt: skip


def _agreement(result: Evidence, stages: xr.Dataset) -> Finding:
    finals = stages["log_marginal_likelihood"][:, -1]
    return judged(
        "Evidence", not set(result.notes) - set(CAVEATS.values()),
        f"The {finals.size} chains' log evidences span {np.ptp(finals.to_numpy()):.2f} nats.",
        f"Quote the evidence with its standard error of {result.se:.2g}.",
        " ".join(["Do not quote the evidence.", *result.notes]),
    )  # fmt: skip


def _fit(points: Floats, replicates: Floats) -> Finding:
    seen, drawn = predictive.statistics(points), np.array([predictive.statistics(each) for each in replicates])
    tails = (np.minimum((drawn >= seen).sum(axis=0), (drawn <= seen).sum(axis=0)) + 0.5) / (len(drawn) + 1)
    worst = int(tails.argmin())
    return judged(
        "Posterior predictive", tails[worst] > 0.005,
        f"The least typical statistic is {predictive.STATISTICS[worst]}: {seen[worst]:.3g} against a typical "
        f"{np.median(drawn[:, worst]):.3g}, with tail probability {tails[worst]:.3f}.",
        "The model makes displays like this one; keep it.",
        "The model does not make displays like this one: try another object class or number of components.",
    )  # fmt: skip
