"""`python -m gestaltzoo`."""

from gestaltzoo.cli import app

app(prog_name="gestaltzoo")
