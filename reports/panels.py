"""A panel is one figure with its caption. A result's `.plot()`, its page and a study are all made of panels."""

import io
import pkgutil
import textwrap
from collections.abc import Callable, Iterator, Sequence
from functools import singledispatch
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

import matplotlib as mpl
from matplotlib.figure import Figure, FigureBase
from matplotlib.ticker import LogFormatter, ScalarFormatter

from gestaltzoo.reports import figures

if TYPE_CHECKING:
    from matplotlib.typing import RcKeyType

WIDTH = 9.0  # inches
COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6a3d9a", "#8c6d31", "#555555")
STYLE: "dict[RcKeyType, object]" = {
    "axes.prop_cycle": mpl.rcsetup.cycler(color=COLORS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "legend.frameon": False,
    "text.parse_math": False,  # a name with dollar signs in it stays text
}


class Panel(NamedTuple):
    """`draw` adds its own axes to the figure that it is given, which is `WIDTH` by `height` inches."""

    caption: str
    draw: Callable[[FigureBase], object]
    height: float = 3.6

    def png(self, dpi: int = 110) -> bytes:
        with mpl.rc_context(STYLE), io.BytesIO() as stream:
            figure = Figure((WIDTH, self.height), layout="constrained")
            self.draw(figure)
            _typeset_numbers(figure)
            with mpl.rc_context({"text.parse_math": True}):  # for the ticks that the layout adds
                figure.savefig(stream, format="png", dpi=dpi, metadata={"Software": None})
            return stream.getvalue()


def _typeset_numbers(figure: Figure) -> None:
    """Names stay text, but Matplotlib writes its own numbers as mathtext: on a log scale, or if the style asks."""
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        axis.get_offset_text().set_parse_math(True)
        for formatter, ticks in (
            (axis.get_major_formatter(), axis.get_major_ticks()),
            (axis.get_minor_formatter(), axis.get_minor_ticks()),
        ):
            for label in (label for tick in ticks for label in (tick.label1, tick.label2)):
                label.set_parse_math(isinstance(formatter, ScalarFormatter | LogFormatter))


@singledispatch
def panels(result: object) -> Iterator[Panel]:
    """The panels that show a result. The files in `figures` register one function for each kind."""
    raise NotImplementedError(f"There is no figure for a {type(result).__name__}.")


def panels_of(result: object) -> list[Panel]:
    for module in pkgutil.iter_modules(figures.__path__):
        import_module(f"{figures.__name__}.{module.name}")
    return list(panels(result))


def plot(shown: Sequence[Panel]) -> Figure:
    """The panels, one under another, in a new pyplot figure."""
    import matplotlib.pyplot as plt

    captions = [textwrap.fill(panel.caption, 130) for panel in shown]
    heights = [panel.height + 0.2 * (caption.count("\n") + 2) for panel, caption in zip(shown, captions, strict=True)]
    with mpl.rc_context(STYLE):
        figure = plt.figure(figsize=(WIDTH, sum(heights)), layout="constrained")
        parts = figure.subfigures(len(shown), height_ratios=heights, squeeze=False)[:, 0]
        for panel, caption, part in zip(shown, captions, parts, strict=True):
            part.suptitle(caption, x=0.01, ha="left", size=9)
            panel.draw(part)
        _typeset_numbers(figure)
    return figure
