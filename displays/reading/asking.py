"""Where a file is ambiguous, the reader asks. It tries each option on the file before it suggests it."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from gestaltzoo.displays.checks import InputError

type Options = dict[str, Any]

MOST_TRIED = 12
MOST_SUGGESTED = 4


class Ambiguous(InputError):
    """The input has several readings. Each of `choices` holds the options that would pick one."""

    def __init__(self, cause: str, choices: Iterable[Options] = ()) -> None:
        super().__init__(cause)
        self.file = ""  # which of several it is about
        self.choices = list(islice(choices, MOST_TRIED))


def settle[Read](
    attempt: Callable[[Options], Read],
    options: Options,
    call: str | None,
    describe: Callable[[Read], str] = lambda _: "",
    flags: Mapping[str, str] | None = None,
) -> Read:
    """Return `attempt(options)`. If that is ambiguous, raise an error that lists the options with which it succeeds.

    `call` is the Python function that takes them, and `flags` renames them for the command line. `describe` says what
    a reading holds, and may reject it with an `InputError`. With no `call`, nothing is suggested.
    """
    try:
        return attempt(options)
    except Ambiguous as error:
        question = error
    if call is None:
        raise InputError(str(question))
    causes, obstacles = {str(question): None}, []
    file = question.file and f"{question.file}: "

    def working(asked: Ambiguous, chosen: Options) -> Iterator[tuple[Options, str]]:
        for choice in asked.choices:
            if choice.items() <= chosen.items():
                continue
            try:
                yield chosen | choice, describe(attempt(options | chosen | choice))
            except Ambiguous as further:
                for found in islice(working(further, chosen | choice), MOST_SUGGESTED // min(len(asked.choices), 2)):
                    causes.setdefault(str(further))
                    yield found
            except InputError as error:
                obstacles.append(str(error))

    if not (found := list(islice(working(question, {}), MOST_SUGGESTED))):
        raise InputError(file + " ".join([*causes, *(each.removeprefix(file) for each in obstacles[:1])]))
    shell = [
        " ".join(f"--{(flags or {}).get(name, name)} {_quoted(value)}" for name, value in chosen.items())
        + (f" ({outcome})" if outcome else "")
        for chosen, outcome in found
    ]
    python = [", ".join(f"{name}={value!r}" for name, value in chosen.items()) for chosen, _ in found]
    raise InputError(
        f"{file}{' '.join(list(causes)[:2])} Give {'; or '.join(shell)}. "
        f"In Python: {' or '.join(f'{call}(..., {each})' for each in python)}."
    )


def _quoted(value: str) -> str:
    """As both Unix shells and Windows take it, where that is possible."""
    if re.fullmatch(r"[\w.,=/:+-]+", value):
        return value
    return "'" + value.replace("'", "'\\''") + "'" if re.search(r'["$`!\\]', value) else f'"{value}"'


def listed(names: Sequence[object], most: int = 40) -> str:
    return ", ".join(map(repr, names[:most])) + (", ..." if len(names) > most else "")
