"""What a study is, and how it becomes a Markdown page with small images."""

import io
import pkgutil
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from gestaltzoo.displays.checks import one_of
from gestaltzoo.displays.files import replacing
from gestaltzoo.inference.results.tables import Section, Table
from gestaltzoo.inference.running.progress import progress
from gestaltzoo.reports import studies
from gestaltzoo.reports.panels import Panel


@dataclass(frozen=True)
class Setup:
    """How to run a study."""

    seed: int = 0
    data: Path | None = None
    """The folder of public data, for the studies that need it."""
    quick: bool = False
    """Run on a few small inputs: enough to exercise the code, and too few to judge a claim by."""
    cores: int | None = None
    progressbar: bool = True


class NeedsData(Exception):
    """A study cannot run without `Setup.data`. The message says what it looks for."""


class Claim(NamedTuple):
    """`held` is None where the claim cannot be tested, for want of the paper's stimuli or responses."""

    claim: str
    result: str
    held: bool | None

    @property
    def outcome(self) -> str:
        return "not testable" if self.held is None else "held" if self.held else "failed"


@dataclass(frozen=True, kw_only=True)
class Study:
    """A study's findings. `method` states its stimuli and its priors, and how they were chosen."""

    title: str
    summary: str
    claims: Sequence[Claim] = ()
    panels: Sequence[Panel] = ()
    details: Sequence[Section] = ()
    method: Sequence[str] = ()

    def write(self, folder: Path, name: str, setup: Setup) -> Path:
        """Write `name.md` and its images into a folder."""
        images = []
        for number, panel in enumerate(self.panels, start=1):
            with replacing(folder / f"{name}-{number}.png") as path:
                Image.open(io.BytesIO(panel.png(100))).convert("RGB").quantize(128).save(path, "PNG", optimize=True)
            images.append(f"![Figure {number}]({name}-{number}.png)\n\nFigure {number}. {panel.caption}")
        command = f"gestaltzoo study {name} --seed {setup.seed}" + " --quick" * setup.quick
        rows = [(claim.claim, claim.result, claim.outcome) for claim in self.claims]
        claims = [Table("", ("claim", "our result", "outcome"), rows, 3)] if rows else []
        parts = [f"# {self.title}", self.summary, *claims, *images, *self.details, "## Method", *self.method]
        with replacing(folder / f"{name}.md") as path:
            path.write_text("\n\n".join([*map(_markdown, parts), f"Made by `{command}`.\n"]), encoding="utf-8")
        return folder / f"{name}.md"


def _markdown(section: Section) -> str:
    if isinstance(section, str):
        return section
    rule = ["---" if i < section.n_labels else "---:" for i in range(len(section.header))]
    rows = [[cell.replace("|", "\\|") for cell in row] for row in (section.header, rule, *section.rows)]
    return "\n".join([section.title, "", *(f"| {' | '.join(row)} |" for row in rows)]).lstrip()


def names() -> list[str]:
    """Every study. A file whose name starts with an underscore holds what several of them share."""
    modules = pkgutil.iter_modules(studies.__path__)
    return sorted(module.name.replace("_", "-") for module in modules if not module.name.startswith("_"))


def run(name: str, setup: Setup) -> Study:
    module = import_module(f"{studies.__name__}.{one_of('The study', name, names()).replace('-', '_')}")
    with progress(f"The study {name}", setup.progressbar):
        study: Study = module.run(setup)
    return study


def write_index(folder: Path) -> None:
    """List the pages that a folder holds in `studies.md`."""
    entries = []
    for page in filter(Path.is_file, (folder / f"{name}.md" for name in names())):
        title = page.read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")
        entries.append(f"- `{page.stem}`: [{title}]({page.name})\n")
    with replacing(folder / "studies.md") as path:
        lead = "# Studies\n\n`gestaltzoo study NAME` writes one page, and `gestaltzoo study all` every one.\n\n"
        path.write_text(lead + "".join(entries), encoding="utf-8")
