"""The types of arrays and seeds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Ints = NDArray[np.signedinteger[Any]]
type Flags = NDArray[np.bool_]
type Seed = int | np.random.Generator | None
