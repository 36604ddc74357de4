"""The commands on outlines."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import gestaltzoo as gz
from gestaltzoo.commands import options
from gestaltzoo.commands.output import Output
from gestaltzoo.commands.registry import command

SpatialScale = Annotated[float, Option(help="Above 1, detail is overlooked and parts are fewer.")]


@dataclass(kw_only=True)
class Shape(options.Reading, Output):
    """What every command on an outline takes."""

    file: Annotated[Path, Argument(help="A picture of a silhouette, or points in order around it.", show_default=False)]
    points: Annotated[int, Option(help="How many points of equal arc length stand for the outline.")] = 120
    occluded: Annotated[tuple[int, int] | None, Option(help="The hidden rows: START and STOP, counting from 0.")] = None
    occluder: Annotated[Path | None, Option(help="A file with the corners of a polygon that hides the outline.")] = None
    figure: options.Figure = None

    def read(self, closed: bool = True) -> "gz.Outline":
        from gestaltzoo.displays.reading.displays import only_one, read_one

        self.check(self.file, *filter(None, [self.occluder]))
        # The other options name the outline's columns, so none is suggested for the occluder.
        corners = read_one(self.occluder, {"decimal": self.decimal}, None, only_one) if self.occluder else None
        hidden: dict[str, Any] = {"occluded": self.occluded, "occluder": corners, "closed": closed}
        return gz.read_outline(self.file, self.points, figure=self.figure, **hidden, **self.columns)


@command
def parts(
    shape: Shape,
    published: Annotated[bool, Option(help="Use the dissertation's own score and constants.")] = False,
    alpha: Annotated[float | None, Option(help="Larger favours more parts. [default: 0.5; published, 0.001]")] = None,
    spatial_scale: SpatialScale = 1.0,
) -> None:
    """The parts of a shape: their skeleton, hierarchy and salience."""
    found = gz.parts(shape.read(), gz.Part.published() if published else None, alpha, spatial_scale=spatial_scale)
    shape.show(found, shape.file.name)


@command
def complete(shape: Shape, alpha: options.Alpha = 0.5, spatial_scale: SpatialScale = 1.0) -> None:
    """The contour behind an occluder.

    Without --occluded or --occluder, the hidden stretch runs from the file's last point to its first.
    """
    visible = shape.read(closed=bool(shape.occluded or shape.occluder))
    shape.show(gz.complete(visible, alpha=alpha, spatial_scale=spatial_scale), shape.file.name)
