"""Whether an approximation changes the conclusion, in plain words."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gestaltzoo.displays.types import Floats
from gestaltzoo.inference.results.evidence import Count, Evidence
from gestaltzoo.models.logs import normalised

SAID = {
    "exact": "the exact sum",
    "smc": "SMC",
    "collapsed": "SMC over groupings",
    "bic": "BIC",
    "bhc": "the greedy tree",
    "laplace": "Laplace's method",
}
FAITHFUL = ("exact", "smc", "collapsed")  # the routes that approximate nothing
TIE = 0.1  # nats: options this close, beyond their error, are not told apart
LARGE_SHIFT = 0.1  # in total variation


class Check(NamedTuple):
    """One conclusion of one approximation."""

    method: str
    changes: bool
    shift: float
    """The total variation distance of its probabilities from the reference's."""
    sentence: str


def total_variation(p: Floats, q: Floats) -> float:
    """The most probability that two distributions can disagree by, on any event."""
    return float(np.abs(p - q).sum() / 2)


def averaged(evidences: Sequence[Evidence]) -> tuple[float, float]:
    """The log evidence under a uniform prior on several hypotheses, and its standard error."""
    values, errors = np.array([(each.log_evidence, each.se) for each in evidences]).T
    one_run = evidences[-1].sampler == "collapsed"  # whose errors, at worst, add up
    se = np.linalg.norm(normalised(values) * errors, 1 if one_run else 2)
    return float(np.logaddexp.reduce(values)) - math.log(len(values)), float(se)


def count_checks(name: str, counts: dict[str, Count]) -> list[Check]:
    """Each approximation's choice of K. The first of `counts` is the reference."""
    name_of_reference, reference = next(iter(counts.items()))
    options = [f"K = {k}" for k in range(1, len(reference.evidences) + 1)]
    return [
        _check(
            f"With {name} objects",
            options,
            name_of_reference,
            reference.log_evidences,
            reference.errors,
            method,
            each.log_evidences,
        )
        for method, each in counts.items()
        if method not in FAITHFUL
    ]


def shape_checks(counts: dict[str, dict[str, Count]]) -> list[Check]:
    """Each approximation's choice among the object classes, averaged over K."""
    shared = [method for method in next(iter(counts.values())) if all(method in each for each in counts.values())]
    totals = {method: np.array([averaged(each[method].evidences) for each in counts.values()]).T for method in shared}
    truth, errors = totals[shared[0]]
    return [
        _check("Among the object classes", list(counts), shared[0], truth, errors, method, totals[method][0])
        for method in shared
        if method not in FAITHFUL and len(counts) > 1
    ]


def _check(
    about: str, options: Sequence[str], reference: str, truth: Floats, errors: Floats, method: str, found: Floats
) -> Check:
    p, q = normalised(truth), normalised(found)
    right, picked, shift = int(p.argmax()), int(q.argmax()), total_variation(p, q)
    says = f"{about}, {SAID[method]} picks {options[picked]} (p = {q[picked]:.2f})"
    if right == picked:
        sentence = f"{says}, as {SAID[reference]} does, but that gives it p = {p[right]:.2f}."
        return Check(method, False, shift, sentence if shift > LARGE_SHIFT else "")
    if truth[right] - truth[picked] <= 2 * math.hypot(errors[right], errors[picked]) + TIE:
        return Check(method, False, shift, f"{says}, which by {SAID[reference]} all but ties with {options[right]}.")
    return Check(method, True, shift, f"{says}, but {SAID[reference]} picks {options[right]} (p = {p[right]:.2f}).")


def overall(checks: list[Check], reliable: bool) -> str:
    """The verdict on all the approximations."""
    if not reliable:
        return "No verdict: SMC, the reference, is not reliable on this display. See the notes."
    methods = list(dict.fromkeys(check.method for check in checks))
    wrong = [method for method in methods if any(check.changes for check in checks if check.method == method)]
    right = [method for method in methods if method not in wrong]
    sentences = [f"{_listed(wrong)} change{'s' * (len(wrong) == 1)} the conclusion."] if wrong else []
    if right:
        shift = max(check.shift for check in checks if check.method in right)
        verb = "does not" if len(right) == 1 else "do not"
        sentences.append(f"{_listed(right)} {verb} change the conclusion; probabilities move by at most {shift:.2g}.")
    return " ".join(sentence[0].upper() + sentence[1:] for sentence in sentences)


def yardstick(all_counts: list[dict[str, Count]]) -> str:
    """How SMC on the PyMC models did wherever there is an exact answer, and against SMC over groupings elsewhere."""
    sentences = []
    for other, said in (("exact", "the exact answers"), ("collapsed", "the estimates of SMC over groupings")):
        gaps = [
            (abs(sampled.log_evidence - known.log_evidence), math.hypot(sampled.se, known.se))
            for counts in all_counts
            if other in counts
            for known, sampled in zip(counts[other].evidences, counts["smc"].evidences, strict=False)
            if other == "exact" or known.sampler
        ]
        if gaps:
            worst = max(gap / se for gap, se in gaps)
            sentences.append(
                f"Against {said} ({len(gaps)} of them), SMC is off by at most {max(gaps)[0]:.3f} nats and "
                f"{worst:.1f} standard errors" + ("." if worst < 4 else ", which is too many: do not trust it here.")
            )
    return " ".join(sentences) or "These objects have no exact evidence, so SMC is the reference throughout."


def _listed(methods: list[str]) -> str:
    *others, last = (SAID[method] for method in methods)
    return f"{', '.join(others)} and {last}" if others else last
