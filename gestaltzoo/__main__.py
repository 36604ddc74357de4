"""The `gestaltzoo` program, and `python -m gestaltzoo`."""

import atexit
import gc
import io
import os
import sys


def main() -> None:
    # A short run is mostly imports. These settings, which suit a process of our own, take a third off it.
    gc.set_threshold(300_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that the terminal's encoding lacks is spelt in escapes
        sys.stdout.reconfigure(errors="backslashreplace")
    from gestaltzoo.cli import app

    app(prog_name="gestaltzoo")


if __name__ == "__main__":
    main()
