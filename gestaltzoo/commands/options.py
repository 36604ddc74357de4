"""The arguments that the commands share."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

File = Annotated[Path, Argument(help="The dots: CSV, TSV, text, .xlsx, .npy, .mat or JSON.", show_default=False)]
X = Annotated[str | None, Option(help="The column that holds x.")]
Y = Annotated[str | None, Option(help="The column that holds y.")]
DisplayColumns = Annotated[
    list[str] | None, Option(help="The columns that tell displays apart, with commas between them, or none.")
]
Keep = Annotated[list[str] | None, Option(help="Columns that describe dots, and do not tell displays apart.")]
Repeats = Annotated[str | None, Option(help="split or join: a display whose name comes again in later rows.")]
Variable = Annotated[str | None, Option(help="The MATLAB variable, JSON key or Excel sheet; a.b is a field.")]
Decimal = Annotated[str | None, Option(help="The decimal mark, '.' or ',', if the file leaves it open.")]
Figure = Annotated[str | None, Option(help="light or dark: which a silhouette is, if it runs off its picture.")]

Objects = Annotated[
    str, Option(help="circular, elliptical, aspect-ratio, contour, part, clutter, any, or published-contour or -part.")
]
Rivals = Annotated[str, Option(help="The object classes, with commas between them.")]
Mean = Annotated[tuple[float, float] | None, Option(help="Prior: where centres are expected. [default: centroid]")]
Kappa = Annotated[float | None, Option(help="Prior: the weight of --mean, in dots. [default: 0.0001]")]
Nu = Annotated[float | None, Option(help="Prior: the covariance's degrees of freedom. [default: 3]")]
Scale = Annotated[float | None, Option(help="Prior: the covariance's scale. [default: 0.03 x RMS radius squared]")]

KMax = Annotated[int | None, Option(help="The most components. [default: 3, or more if more are probable]")]
Alpha = Annotated[float, Option(help="The Dirichlet process's concentration; larger favours more groups.")]
Neighbors = Annotated[str, Option(help="The pairs that the tree may merge: delaunay or all.")]

Seed = Annotated[int | None, Option("--seed", "--random-seed", help="Makes the run repeatable.")]
Cores = Annotated[int | None, Option(help="The most cores to use. [default: all]")]
Json = Annotated[bool, Option("--json", help="Print only JSON.")]
Out = Annotated[Path | None, Option(help="Save the result: as netCDF (.nc), or as a table (.csv, .tsv or .xlsx).")]
Report = Annotated[Path | None, Option(help="Write one self-contained HTML page.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run many displays on this Dask scheduler.")]


@dataclass(kw_only=True)
class Reading:
    """The options of `gz.read_many`."""

    x: X = None
    y: Y = None
    display: DisplayColumns = None
    keep: Keep = None
    repeats: Repeats = None
    variable: Variable = None
    decimal: Decimal = None

    @property
    def columns(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) or None for each in fields(Reading)}
