"""PyTensor graphs compiled for a whole batch of particles, once per structure."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pytensor
import pytensor.tensor as pt
from pymc.logprob.utils import local_check_parameter_to_ninf_switch
from pytensor.compile.builders import OpFromGraph, SymbolicOp
from pytensor.compile.mode import Mode
from pytensor.compile.rewriting import inline_ofg_node
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph import FunctionGraph, clone_replace, graph_inputs, rewrite_graph, vectorize_graph
from pytensor.graph.fg import FrozenFunctionGraph
from pytensor.graph.rewriting.basic import in2out, node_rewriter

from gestaltzoo.displays.dots import Floats
from gestaltzoo.models.contract import Tensor

# Runs a graph through NumPy. It needs no compilation, which suits a graph that is evaluated a few times.
NUMPY_MODE = Mode("py", "fast_compile")
_calling = threading.Lock()  # a PyTensor function keeps its inputs and outputs in storage of its own


class BatchFunction:
    """Evaluates `outputs` for many values of `inputs` at once: every argument and result gains a leading axis.

    Shared variables (`pm.Data`, the lengths of dimensions) become further inputs, frozen at their present values.
    Graphs that differ only in those share one compiled function.
    """

    def __init__(self, inputs: Sequence[Tensor], outputs: Sequence[Tensor], *, compiled: bool = True) -> None:
        shared = [variable for variable in graph_inputs(outputs) if isinstance(variable, SharedVariable)]
        self._data = [variable.get_value() for variable in shared]
        self._dtypes = [variable.dtype for variable in inputs]
        self._key = FrozenFunctionGraph.from_io([*inputs, *shared], outputs), len(inputs), compiled

    def __call__(self, *batches: Floats) -> list[Floats]:
        arguments = [np.ascontiguousarray(batch, dtype) for batch, dtype in zip(batches, self._dtypes, strict=True)]
        with _calling, np.errstate(all="ignore"):
            return list(_compile(*self._key)(*arguments, *self._data))


@node_rewriter([OpFromGraph])  # type: ignore[untyped-decorator]
def _inline_symbolic_ops(graph: Any, node: Any) -> Any:
    """Open up operations such as logsumexp, which would otherwise be vectorised by a loop."""
    return inline_ofg_node(node) if isinstance(node.op, SymbolicOp) else None


@lru_cache(maxsize=128)
def _compile(structure: Any, n_batched: int, compiled: bool) -> Any:
    inputs = [variable.type() for variable in structure.inputs]
    graph = FunctionGraph(inputs, structure.bind(dict(zip(structure.inputs, inputs, strict=True))), clone=False)
    # Checks become -inf first: once vectorised, one invalid particle would fail the check for all of them.
    in2out(local_check_parameter_to_ninf_switch).rewrite(graph)
    rewrite_graph(graph, include=("canonicalize", "stabilize"))
    in2out(_inline_symbolic_ops).rewrite(graph)
    batches = [pt.tensor(dtype=single.dtype, shape=(None, *single.type.shape)) for single in inputs[:n_batched]]
    vectorised = vectorize_graph(clone_replace(graph.outputs), dict(zip(inputs, batches, strict=False)))
    outputs = [
        batch if batch.ndim > single.ndim else pt.broadcast_to(batch, (batches[0].shape[0], *batch.shape))
        for batch, single in zip(vectorised, graph.outputs, strict=True)
    ]
    mode = "NUMBA" if compiled else NUMPY_MODE
    return pytensor.function([*batches, *inputs[n_batched:]], outputs, mode, on_unused_input="ignore", trust_input=True)
