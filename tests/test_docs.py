"""The manual's Python runs, a page at a time, and its links lead somewhere."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CODE = {page: code for page in PAGES if (code := re.findall(r"^```python\n(.*?)^```", page.read_text(), re.S | re.M))}


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", CODE, ids=lambda page: page.name)
def test_page_runs(page, tmp_path, capsys):
    (tmp_path / "page.py").write_text("\n".join(CODE[page]))
    runpy.run_path(str(tmp_path / "page.py"), run_name="__main__")
    assert capsys.readouterr().out


@pytest.mark.parametrize("script", sorted((ROOT / "examples").glob("*.py")), ids=lambda script: script.name)
def test_example_runs(script, capsys):
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out


def test_links_lead_to_files():
    pages = [*PAGES, *(ROOT / "reports" / "pages").glob("*.md")]
    links = [
        page.parent / link for page in pages for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    ]
    assert [link for link in links if not link.exists()] == []
