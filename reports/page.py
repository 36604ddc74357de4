"""A result as one self-contained HTML page."""

import base64
from importlib.resources import files
from os import PathLike

from jinja2 import Environment

from gestaltzoo.displays.files import PAGE, check_output, replacing
from gestaltzoo.inference.results.result import Result
from gestaltzoo.reports.panels import panels_of


def write_page(result: Result, path: str | PathLike[str], title: str) -> None:
    """The verdict, then the figures and tables, then the settings. Every piece of text is escaped."""
    check_output(path, PAGE, *result.inputs)
    template = Environment(autoescape=True).from_string(files(__package__).joinpath("page.jinja").read_text("utf-8"))
    sections = result.sections()
    first = sections[0] if isinstance(sections[0], str) else sections[0].title
    with replacing(path) as temporary:
        page = template.render(
            title=title,
            kind="".join(f" {c.lower()}" if c.isupper() else c for c in type(result).__name__).strip().capitalize(),
            verdict=result.verdict or first,
            notes=result.notes,
            figures=[(panel.caption, base64.b64encode(panel.png(160)).decode()) for panel in panels_of(result)],
            sections=sections,
            settings=result.settings,
        )
        temporary.write_text(page, encoding="utf-8", errors="replace")
