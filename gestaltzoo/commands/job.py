"""What the commands on a file of dots share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gestaltzoo as gz
from gestaltzoo.commands import options
from gestaltzoo.commands.output import Output
from gestaltzoo.displays.checks import one_of

CLASSES = {"circular": "Circular", "elliptical": "Elliptical", "aspect-ratio": "AspectRatio"}


@dataclass(kw_only=True)
class Job(Output):
    """What every command on a file of dots takes."""

    file: options.File
    mean: options.Mean = None
    kappa: options.Kappa = None
    nu: options.Nu = None
    scale: options.Scale = None
    x: options.X = None
    y: options.Y = None
    display: options.DisplayColumn = None
    variable: options.Variable = None
    decimal: options.Decimal = None

    def objects(self, name: str) -> "gz.ObjectClass":
        """The object class of this name, with the prior that was asked for."""
        given = {"mean": self.mean, "kappa": self.kappa, "nu": self.nu, "scale": self.scale}
        make = getattr(gz, CLASSES[one_of("--objects", name.strip().lower(), list(CLASSES))])
        made: gz.ObjectClass = make(**{key: value for key, value in given.items() if value is not None})
        return made

    def run(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> None:
        """Call a public function on the file's dots, and show its result."""
        self.check(self.file)
        dots = gz.read(
            self.file, x=self.x, y=self.y, display=self.display, variable=self.variable, decimal=self.decimal
        )
        self.show(function(dots, *arguments, **self.arguments, **keywords), self.file.name)
