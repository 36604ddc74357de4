"""The command that runs the studies."""

from pathlib import Path
from typing import Annotated

import typer

from gestaltzoo.commands import options
from gestaltzoo.commands.registry import command
from gestaltzoo.displays.checks import InputError, one_of
from gestaltzoo.displays.files import check_writable


@command
def study(
    name: Annotated[str, typer.Argument(help="A study, or 'all'. Without one, they are listed.")] = "",
    out: Annotated[Path, typer.Option(help="The folder for the Markdown pages and their images.")] = Path("studies"),
    data: Annotated[Path | None, typer.Option(help="The folder of public data, which some studies need.")] = None,
    quick: Annotated[bool, typer.Option("--quick", help="A short trial, too small to judge a claim by.")] = False,
    seed: Annotated[int, typer.Option(min=0, help="Makes the run repeatable.")] = 0,
    cores: options.Cores = None,
) -> None:
    """Run a published study, and write its page."""
    from gestaltzoo.inference.results.tables import as_text
    from gestaltzoo.inference.running.progress import progress
    from gestaltzoo.reports.study import NeedsData, Setup, names, run, write_index

    if not name:
        typer.echo("\n".join(names()))
        return
    chosen = names() if one_of("The study", name, ["all", *names()]) == "all" else [name]
    setup = Setup(seed, data, quick, cores)
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {out}: {error.strerror}.") from None
    for each in ("studies", *chosen):
        check_writable(out / f"{each}.md")
    said = []  # printed afterwards, since a bar holds the terminal's last line
    with progress("All the studies", name == "all", len(chosen)) as tick:
        for each in chosen:
            try:
                found = run(each, setup)
            except NeedsData as error:
                if name != "all":
                    raise InputError(str(error)) from None
                said.append(f"Skipped {each}: {error}")
            else:
                claims = [f"{claim.outcome.capitalize()}: {claim.claim} {claim.result}" for claim in found.claims]
                said.append(as_text([found.title, found.summary, *claims, f"Wrote {found.write(out, each, setup)}"]))
            tick()
    write_index(out)
    typer.echo("\n\n".join(said) + "\n")
