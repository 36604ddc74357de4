"""Following the advice in an error message, as a user would."""

import json
import re
import shlex

import pytest
from typer.testing import CliRunner

import gestaltzoo as gz
from gestaltzoo.cli import app


def run(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments), "--cores", "1", "--json"])


def advice(call, command, cause):
    """Both `call()` and the `command` must ask. Return what `call` gives with each set of options that is suggested.

    Each must also work when it is added to the command.
    """
    with pytest.raises(gz.InputError, match=cause) as asked:
        call()
    refused = run(*command)
    assert refused.exit_code == 2
    shell, python = re.fullmatch(r".* Give (--.*)\. In Python: (.*)\.", str(asked.value), re.S).groups()
    assert shell in refused.stderr
    keywords = [eval(f"dict({each})") for each in re.findall(r"\(\.\.\., (.*?')\)", python)]
    for flags, _ in zip(shell.split("; or "), keywords, strict=True):
        done = run(*command, *shlex.split(re.sub(r" \([^()]*display[^()]*\)$", "", flags)))
        assert done.exit_code == 0, (flags, done.output)
        json.loads(done.stdout)
    return [call(**each) for each in keywords]


def sizes(displays):
    return {name: len(display) for name, display in displays.items()}


def readings(path, cause, **given):
    """The sizes of a file's displays, in each reading that the error suggests."""
    flags = [each for name, value in given.items() for each in (f"--{name}", value)]
    command = ["group", path, "--method", "bhc", *flags]
    return [sizes(each) for each in advice(lambda **options: gz.read_many(path, **given | options), command, cause)]
