import hashlib
import os
from pathlib import Path

ROOT = Path(__file__).parents[1]

# Numba notices an edit only in a cached function's own file, so the cache is keyed by every compiled source.
_compiled = [
    path.read_bytes()
    for folder in ("comparisons", "displays", "inference", "models")
    for path in sorted((ROOT / folder).rglob("*.py"))
]
_key = hashlib.sha256(b"".join(source for source in _compiled if b"@jit" in source or b"def jit" in source)).hexdigest()
os.environ.setdefault("NUMBA_CACHE_DIR", str(ROOT / "build" / "numba" / _key[:16]))
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("MPLBACKEND", "Agg")
os.environ["XDG_CACHE_HOME"] = str(ROOT / "build" / "cache")  # where a batch with no output keeps its journal
