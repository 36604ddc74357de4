"""PyTensor graphs compiled for a whole batch of particles, once per structure."""

import hashlib
import pickle
import threading
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import pytensor
import pytensor.tensor as pt
from pymc.logprob.utils import local_check_parameter_to_ninf_switch
from pytensor.compile.builders import OpFromGraph, SymbolicOp
from pytensor.compile.mode import Mode
from pytensor.compile.rewriting import inline_ofg_node
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph import FunctionGraph, clone_replace, graph_inputs, rewrite_graph, vectorize_graph
from pytensor.graph.basic import Constant, clone_get_equiv
from pytensor.graph.fg import FrozenFunctionGraph
from pytensor.graph.op import HasInnerGraph
from pytensor.graph.rewriting.basic import in2out, node_rewriter

from gestaltzoo.displays.checks import InputError
from gestaltzoo.displays.types import Floats
from gestaltzoo.models.contract import Tensor

# Runs a graph through NumPy. It needs no compilation, which suits a graph that is evaluated a few times.
NUMPY_MODE = Mode("py", "fast_compile")
_calling = threading.Lock()  # a PyTensor function keeps its inputs and outputs in storage of its own
_copies: WeakValueDictionary[int, Any] = WeakValueDictionary()  # the arrays that no user holds, by id


class BatchFunction:
    """Evaluates `outputs` for many values of `inputs` at once: every argument and result gains a leading axis.

    Shared variables (`pm.Data`, the lengths of dimensions) become further inputs, frozen at their present values.
    Graphs that differ only in those share one compiled function.

    A constant in a graph is the user's own array, which may later be changed in place, so constants are copied. That
    does not reach an inner graph, such as a scan's, nor a node that PyTensor shares with one. So the key holds the
    constants' values as well, and those that are still the user's are checked at each call.
    """

    def __init__(self, inputs: Sequence[Tensor], outputs: Sequence[Tensor], *, compiled: bool = True) -> None:
        roots = list(graph_inputs(outputs))
        shared = [variable for variable in roots if isinstance(variable, SharedVariable)]
        self._data = [variable.get_value() for variable in shared]
        self._dtypes = [variable.dtype for variable in inputs]
        copies = {each: _copied(each) for each in _constants(roots)}
        own = clone_get_equiv([*inputs, *shared], outputs, copy_inputs=False, copy_orphans=False, memo=copies)
        structure = FrozenFunctionGraph.from_io([*inputs, *shared], [own[output] for output in outputs])
        arrays = list(_arrays(structure))
        self._borrowed = [each for each in arrays if id(each) not in _copies]
        self._values = _digest(self._borrowed)
        self._key = structure, _digest(arrays), len(inputs), compiled

    def __call__(self, *batches: Floats) -> list[Floats]:
        if self._borrowed and _digest(self._borrowed) != self._values:
            raise InputError("An array that the model uses was changed in place after the run; run the model again.")
        arguments = [np.ascontiguousarray(batch, dtype) for batch, dtype in zip(batches, self._dtypes, strict=True)]
        with _calling, np.errstate(all="ignore"):
            return list(_compile(*self._key)(*arguments, *self._data))


def _constants(variables: Iterable[Any]) -> list[Any]:
    """The constants that can be changed in place: dense and sparse arrays."""
    return [each for each in variables if isinstance(each, Constant) and hasattr(each.data, "shape")]


def _copied(constant: Any) -> Any:
    own = type(constant)(constant.type, constant.data.copy(), constant.name)
    if not isinstance(own.data, np.generic):
        _copies[id(own.data)] = own.data
    return own


def _arrays(graph: Any) -> Iterator[Any]:
    """The data of each use of a constant, inner graphs included."""
    nodes = graph.toposort()
    yield from (each.data for each in _constants([*graph.outputs, *(each for node in nodes for each in node.inputs)]))
    for node in nodes:
        if isinstance(op := getattr(node.op, "core_op", node.op), HasInnerGraph):
            yield from _arrays(op.fgraph)


def _digest(arrays: list[Any]) -> bytes:
    contents = (each.tobytes() if hasattr(each, "tobytes") else pickle.dumps(each) for each in arrays)
    return hashlib.sha256(b"".join(contents)).digest()


@node_rewriter([OpFromGraph])  # type: ignore[untyped-decorator]
def _inline_symbolic_ops(graph: Any, node: Any) -> Any:
    """Open up operations such as logsumexp, which would otherwise be vectorised by a loop."""
    return inline_ofg_node(node) if isinstance(node.op, SymbolicOp) else None


@lru_cache(maxsize=128)
def _compile(structure: Any, values: bytes, n_batched: int, compiled: bool) -> Any:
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
