"""The arguments that the commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

File = Annotated[Path, Argument(help="The dots: CSV, TSV, text, .xlsx, .npy, .mat or JSON.", show_default=False)]
X = Annotated[str | None, Option(help="The column that holds x.")]
Y = Annotated[str | None, Option(help="The column that holds y.")]
DisplayColumn = Annotated[str | None, Option(help="The column that tells displays apart.")]
Variable = Annotated[str | None, Option(help="The MATLAB variable, JSON key or Excel sheet.")]
Decimal = Annotated[str | None, Option(help="The decimal mark, '.' or ',', if the file leaves it open.")]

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
Out = Annotated[Path | None, Option(help="Save the result: as netCDF, or as a table if the name ends in .csv.")]
Report = Annotated[Path | None, Option(help="Write one self-contained HTML page.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run many displays on this Dask scheduler.")]
