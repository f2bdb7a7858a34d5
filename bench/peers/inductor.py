"""Runs torch.compile without launching the kernels that it makes."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import torch
import torch._inductor

torch.set_float32_matmul_precision("highest")
torch.set_grad_enabled(False)

FUSING = {
    # Under the default limits Inductor writes the particle-by-row terms out before summing them.
    "realize_reads_threshold": 64,
    "realize_acc_reads_threshold": 64,
    "realize_opcount_threshold": 256,
    # Padding is chosen by timing while compiling, and the shapes are already aligned.
    "shape_padding": False,
}


class _NotLaunchedError(Exception):
    pass


def compile_only(
    function: Callable[..., Any],
    *arguments: Any,
    compiler: Callable[..., Any] = torch.compile,
    options: dict[str, Any] | None = None,
) -> Any:
    """Inductor times block sizes at a kernel's first launch, which must wait for an idle GPU."""
    armed = False

    def backend(graph: Any, inputs: Any) -> Callable[..., Any]:
        kernels: Any = torch._inductor.compile(graph, inputs, options)

        def launch(*tensors: Any) -> Any:
            if not armed:
                raise _NotLaunchedError
            return kernels(*tensors)

        return launch

    compiled = compiler(function, backend=backend, fullgraph=True, dynamic=False)
    with suppress(_NotLaunchedError):
        compiled(*arguments)
    armed = True
    return compiled
