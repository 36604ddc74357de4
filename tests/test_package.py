import ast
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import gestaltzoo as gz

ROOT = Path(__file__).parents[1]
LAYERS = ["displays", "models", "inference", "comparisons", "observers", "reports", "gestaltzoo"]


def test_wheel_holds_every_file_under_one_import_name(tmp_path):
    source = tmp_path / "source"
    for folder in LAYERS:
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    files = [path.relative_to(source) for folder in LAYERS for path in (source / folder).rglob("*.*")]
    expected = {
        f"gestaltzoo/{path.as_posix().removeprefix('gestaltzoo/')}"
        for path in files
        if path.suffix not in (".md", ".png")
    }
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, source],
        check=True,
        capture_output=True,
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected


def test_each_folder_imports_only_from_those_below_it():
    upward = set()
    for rank, folder in enumerate(LAYERS[:-1]):
        for path in (ROOT / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text())):
                names = (
                    [node.module]
                    if isinstance(node, ast.ImportFrom)
                    else [alias.name for alias in node.names]
                    if isinstance(node, ast.Import)
                    else []
                )
                for parts in (name.split(".") for name in names if name.startswith("gestaltzoo")):
                    if len(parts) == 1 or parts[1] not in LAYERS[: rank + 1]:
                        upward.add((path.relative_to(ROOT).as_posix(), parts[1:2] and parts[1]))
    assert upward <= {("inference/results/result.py", "reports")}  # a result's .plot()


def test_every_public_name_is_documented():
    assert all(getattr(gz, name).__doc__ for name in gz.__all__)


def test_whatever_is_imported_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    required = [*project["dependencies"], *project["optional-dependencies"]["cluster"]]
    declared = {name.lower() for each in required for name in re.findall(r"[\w-]+", each.partition(">")[0])}
    sources = [path.read_text() for folder in LAYERS for path in (ROOT / folder).rglob("*.py")]
    nodes = [node for source in sources for node in ast.walk(ast.parse(source))]
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    modules |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    outside = {name.partition(".")[0] for name in modules} - {"gestaltzoo", *sys.stdlib_module_names}
    providers = packages_distributions()
    assert [name for name in outside if not declared & {p.lower().replace("_", "-") for p in providers[name]}] == []
