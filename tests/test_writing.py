"""An output is what its name says, never takes the place of an input, and fails in one sentence."""

import os
import subprocess
import sys

import pytest

import gestaltzoo as gz
from gestaltzoo.displays.reading import EXAMPLE

# A limit on the size of files fails a write part of the way through, as a full disk does, and needs no privilege.
FULL_DISK = """
import resource, sys
from gestaltzoo.__main__ import main
limit = int(sys.argv.pop(1))
resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
main()
"""


def on_a_full_disk(limit, *arguments):
    command = [sys.executable, "-B", "-c", FULL_DISK, *map(str, (limit, *arguments))]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize(("option", "name"), [("--out", "a.nc"), ("--out", "a.csv"), ("--report", "a.html")])
def test_a_full_disk_is_one_sentence_and_leaves_the_old_file(option, name, tmp_path):
    gz.count(gz.example(), method="bic").report(tmp_path / "a.html")  # fills the caches
    os.replace(tmp_path / "a.html", tmp_path / name)
    before = (tmp_path / name).read_bytes()
    done = on_a_full_disk(100, "count", EXAMPLE, "--method", "bic", option, tmp_path / name)
    assert (done.returncode, done.stderr) == (2, f"Error: Cannot write {tmp_path / name}: File too large.\n")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]
