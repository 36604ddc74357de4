"""What each object class expects to see."""

import numpy as np
from matplotlib.figure import FigureBase
from matplotlib.patches import Circle

from gestaltzoo.comparisons.replicates import UNCOMPILED
from gestaltzoo.displays.types import Floats
from gestaltzoo.inference.questions.hypothesis import model
from gestaltzoo.models.clusters.aspect import AspectRatio
from gestaltzoo.models.clusters.circular import Circular
from gestaltzoo.models.clusters.elliptical import Elliptical
from gestaltzoo.models.clutter import Clutter
from gestaltzoo.models.curves.contour import Contour
from gestaltzoo.models.curves.part import Part
from gestaltzoo.reports.panels import COLORS, Panel
from gestaltzoo.reports.study import Setup, Study

CLASSES = (Circular(), AspectRatio(), Elliptical(), Contour(), Part(), Clutter())
DOTS, SAMPLES = 40, 3


def run(setup: Setup) -> Study:
    import pymc as pm

    turns = np.linspace(0, 2 * np.pi, DOTS, endpoint=False)
    ring = np.column_stack((np.cos(turns), np.sin(turns)))
    drawn: dict[str, Floats] = {
        objects.name: pm.draw(model(ring, objects)["dots"], SAMPLES, setup.seed + i, **UNCOMPILED)
        for i, objects in enumerate(CLASSES)
    }

    def draw(figure: FigureBase) -> None:
        for column, (name, samples), color in zip(
            figure.subplots(SAMPLES, len(drawn)).T, drawn.items(), COLORS, strict=False
        ):
            column[0].set_title(name)
            for axes, sample in zip(column, samples, strict=True):
                axes.scatter(sample[:, 0], sample[:, 1], s=7, color=color, linewidths=0)
                for x, y, log_radius in sample if sample.shape[1] == 3 else ():
                    axes.add_patch(Circle((x, y), np.exp(log_radius), fill=False, color=color, linewidth=0.4))
                axes.set_aspect("equal", "datalim")
                axes.set_axis_off()

    return Study(
        title="Objects drawn from each class's prior",
        summary="A prior is a claim about what one object looks like. These are the default ones.",
        panels=[
            Panel(f"Three objects of each class, with {DOTS} dots each. A part makes inscribed circles.", draw, 4.2)
        ],
        method=[
            f"Each is a prior predictive draw of the class's PyMC model, with the defaults of {DOTS} dots on a circle. "
            "Each is framed by itself, so sizes and places cannot be compared."
        ],
    )
