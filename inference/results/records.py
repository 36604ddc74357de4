"""What a saved file can hold: each kind of record, by its tag, with its fields.

Tags and fields are the format. Where the class lives is not, so a class may move or be renamed by changing its path
here. A new field needs a default; any other change to the fields needs a new format and a step in `migrations`.
"""

import pkgutil
from dataclasses import dataclass
from typing import Any, NamedTuple

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.types import Floats
from gestaltzoo.models.contract import ScoredClass
from gestaltzoo.models.scores import Scorer


class Record(NamedTuple):
    path: str
    """`module:Class`, within the package."""
    listed: str

    @property
    def fields(self) -> list[str]:
        return self.listed.split()


RESULT = "settings notes"
EVIDENCE = f"{RESULT} log_evidence se method reliable sampler problem hypothesis"
GROUPING = f"{EVIDENCE} prior labels probabilities probability_errors tree sample"
RECORDS = {
    "evidence": Record("inference.results.evidence:Evidence", EVIDENCE),
    "count": Record("inference.results.evidence:Count", f"{RESULT} evidences method by_chain"),
    "grouping": Record("inference.results.grouping:Grouping", GROUPING),
    "parts": Record("inference.outlines.parts:Parts", GROUPING),
    "completion": Record("inference.outlines.completion:Completion", f"{RESULT} parts labels envelopes stretches"),
    "validation": Record("comparisons.validation:Validation", f"{RESULT} points routes"),
    "comparison": Record("comparisons.overview:Comparison", f"{RESULT} objects posteriors diagnosis"),
    "object_comparison": Record(
        "comparisons.objects:ObjectComparison", f"{RESULT} points ks evidences loo scales rescaled"
    ),
    "posterior_comparison": Record(
        "comparisons.posteriors:PosteriorComparison", f"{RESULT} full consistent missed missed_log_probabilities loo"
    ),
    "hypotheses": Record("comparisons.named:Hypotheses", f"{RESULT} problem names log_joints se labels"),
    "diagnosis": Record(
        "comparisons.diagnostics:Diagnosis", f"{RESULT} findings quantities convergence stages points replicates"
    ),
    "calibration": Record("comparisons.calibration:Calibration", f"{RESULT} ranks"),
    "percept": Record("observers.perception:Percept", f"{GROUPING} whole divided"),
    "orientation": Record(
        "observers.orientation:Orientation",
        f"{RESULT} points angle sd grouping_sd se weights draws principal_axis robust_axis method",
    ),
    "simulation": Record(
        "observers.simulation:Simulation", f"{RESULT} design points sources sizes conditions answers observer"
    ),
    "fit": Record("observers.fitted:Fit", f"{RESULT} task table left_out idata"),
    "problem": Record("inference.problem:Problem", "points objects"),
    "tree": Record("inference.tree.tree:Tree", "children scores prior pairs_scored"),
    "sample": Record("inference.results.sample:Sample", "labels origins stages"),
    "stretch": Record("inference.outlines.completion:Stretch", "contour normals sd bridge"),
    "envelope": Record("models.curves.ribs:Envelope", "axis radii sd independence variants"),
    "routes": Record("comparisons.validation:Routes", "counts seconds full tree"),
    "leave_one_out": Record("comparisons.loo:LeaveOneOut", "pointwise method pareto_k doubtful"),
    "finding": Record("comparisons.findings:Finding", "check passed measured advice"),
    "display": Record("displays.dots:Display", "points name"),
    "outline": Record("displays.outlines.outline:Outline", "points name gaps"),
    "circular": Record("models.clusters.circular:Circular", "mean kappa nu scale"),
    "elliptical": Record("models.clusters.elliptical:Elliptical", "mean kappa nu scale"),
    "aspect_ratio": Record("models.clusters.aspect:AspectRatio", "mean kappa nu scale roundness"),
    "contour": Record("models.curves.contour:Contour", "mean spread unit length bend wiggle noise nu"),
    "part": Record(
        "models.curves.part:Part", "mean spread unit length bend wiggle noise nu shape width width_noise width_nu"
    ),
    "published_contour": Record("models.curves.published:PublishedContour", "mu kappa nu sigma lambda1 lambda2 unit"),
    "published_part": Record("models.curves.published:PublishedPart", "mu kappa nu sigma lambda1 lambda2 unit shape"),
    "clutter": Record("models.clutter:Clutter", "mean axes angle nu"),
    "any_of": Record("models.any_of:AnyOf", "classes weights"),
    "salience": Record("observers.salience:Salience", "settings"),
    "perception_settings": Record(
        "observers.salience:Settings", "shape proximity contrast cost crowding clumping whole evenness"
    ),
    "unloaded": Record("inference.results.records:Unloaded", "label description"),
    "dirichlet_process": Record("models.priors.processes:DirichletProcess", "alpha"),
    "pitman_yor": Record("models.priors.processes:PitmanYor", "alpha discount"),
    "finite_mixtures": Record("models.priors.finite:FiniteMixtures", "k concentration"),
    "concentration": Record("models.priors.concentration:Concentration", "values log_masses description"),
    "components": Record("models.priors.finite:Components", "values log_masses description"),
}
_TAGS = {f"gestaltzoo.{each.path}": tag for tag, each in RECORDS.items()}


class TooNew(Exception):
    """A file holds what only a later version knows."""


def tag_of(value: object) -> str | None:
    return _TAGS.get(f"{type(value).__module__}:{type(value).__qualname__}")


def record(tag: str, fields: dict[str, Any]) -> Any:
    """Make one from its fields. Only the classes listed here can be made, so a file runs no code of its own."""
    if tag not in RECORDS:
        raise TooNew(f"holds a {tag!r}, which this version does not know")
    if unknown := sorted(fields.keys() - set(RECORDS[tag].fields)):
        raise TooNew(f"holds a {tag!r} with {unknown[0]!r}, which this version does not know")
    return pkgutil.resolve_name(f"gestaltzoo.{RECORDS[tag].path}")(**fields)


@dataclass(frozen=True, repr=False)
class Unloaded(ScoredClass):
    """Stands in a loaded result for a user's own object class, whose code a file does not hold."""

    label: str
    description: str

    @property
    def name(self) -> str:
        return self.label

    def __repr__(self) -> str:
        return self.description

    def scorer(self, points: Floats) -> Scorer:
        raise InputError(f"That needs the code of {self.description}, which a file does not hold; run it again.")
