"""The command line."""

from importlib import import_module
from typing import Annotated

import typer

import gestaltzoo as gz
from gestaltzoo.commands.registry import app as app

for topic in ("dots", "curves", "observers", "study"):  # in the order that --help lists them
    import_module(f"gestaltzoo.commands.{topic}")


def _version(asked: bool) -> None:
    if asked:
        typer.echo(gz.__version__)
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Print the version.")] = False,
) -> None:
    pass
