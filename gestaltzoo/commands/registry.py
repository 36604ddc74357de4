"""How a function becomes a command."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from typing import Any

import typer

from gestaltzoo.displays.checks import InputError, raise_if_interrupted

app = typer.Typer(
    help="Bayesian perceptual grouping, with every approximation checked against SMC.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def command(function: Callable[..., None]) -> Callable[..., None]:
    """Register a command. Bad input ends it with one sentence and status 2.

    An argument whose type is a dataclass stands for that class's fields, which several commands can then share.
    """
    given = inspect.signature(function).parameters.values()
    bundles: dict[str, Any] = {each.name: each.annotation for each in given if is_dataclass(each.annotation)}
    fields = {name: inspect.signature(bundle).parameters for name, bundle in bundles.items()}
    own = [each for each in given if each.name not in bundles]
    shared = [each for bundle in fields.values() for each in bundle.values()]

    @wraps(function)
    def wrapper(**values: Any) -> None:
        try:
            made = {name: bundles[name](**{field: values.pop(field) for field in fields[name]}) for name in bundles}
            function(**made, **values)
        except InputError as error:
            typer.echo(f"Error: {error}", err=True)
            raise typer.Exit(2) from None
        except BrokenPipeError:
            raise
        except OSError as error:  # such as a full disk under a redirection, or under a library's own cache
            typer.echo(f"Error: {error.strerror or error}{f': {error.filename}' * bool(error.filename)}.", err=True)
            raise typer.Exit(2) from None
        except SystemError as error:
            raise_if_interrupted(error)
            raise

    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *shared)]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return app.command()(wrapper)
