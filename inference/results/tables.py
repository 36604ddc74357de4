"""The tables and sentences that results are shown with, and their plain-text form."""

import math
import textwrap
from collections.abc import Iterable, Sequence
from typing import NamedTuple

WIDTH = 100


class Table(NamedTuple):
    """Cells that are already text. The first `n_labels` columns name things, and the rest hold numbers."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    n_labels: int = 1

    def __str__(self) -> str:
        widths = [max(map(len, column)) for column in zip(self.header, *self.rows, strict=True)]
        lines = [
            "  ".join(
                cell.ljust(width) if i < self.n_labels else cell.rjust(width)
                for i, (cell, width) in enumerate(zip(row, widths, strict=True))
            ).rstrip()
            for row in (self.header, ["-" * width for width in widths], *self.rows)
        ]
        return "\n".join([textwrap.fill(self.title, WIDTH), *lines])


type Section = Table | str


def as_text(sections: Sequence[Section]) -> str:
    return "\n\n".join(
        textwrap.fill(part, WIDTH, break_on_hyphens=False) if isinstance(part, str) else str(part) for part in sections
    )


def with_error(value: float, se: float) -> str:
    """A number of nats, with its standard error if it has one."""
    return f"{value:.3f} ± {se:.3f}" if se > 0 else f"{value:.3f}"


def probability(value: float) -> str:
    """A probability to three places, without rounding a small one to an outright 0."""
    return "" if math.isnan(value) else f"{value:.3f}" if value >= 0.0005 else "<0.001"


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def listed(values: Iterable[float], places: int = 1) -> str:
    return ", ".join(f"{value:.{places}f}" for value in values)
