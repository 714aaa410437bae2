"""Refuses a draw that moves on, where a framework would repeat its points. It loads none."""

import functools
import os
import sys
from typing import Any

_IN_JAX = (
    "this draw would run once, while JAX traces, and every call would get the same points; use "
    "quasirand.jax, or pass offset= if you want a constant"
)
_IN_A_TRACE = (
    "this draw would run once, while PyTorch traces, and every call would get the same points; use "
    "quasirand.torch, or pass offset= if you want a constant"
)
_IN_A_CHECKPOINT = (
    "checkpointing runs this draw again, which would give other points and a wrong gradient; pass "
    "offset=, or draw outside the checkpoint"
)
_IN_A_WORKER = (
    "each worker of a DataLoader has its own copy of this sequence, so all would draw the same "
    "points in every epoch; pass offset=, such as the item's index times n"
)
_IN_A_CAPTURE = (
    "this draw is not on the stream that is being captured, so every replay would get the same "
    "points; pass an array on the GPU as out=, or offset= if you want a constant"
)


def worker() -> int | None:
    """The process, if it is a DataLoader's worker."""
    data = sys.modules.get("torch.utils.data")
    is_worker = hasattr(data, "get_worker_info") and data and data.get_worker_info() is not None
    return os.getpid() if is_worker else None


def check(placed_by: int | None, is_recorded: bool = False, may_be_traced: bool = True) -> None:
    """`placed_by` is the `worker` that last set the position. A draw `is_recorded` if it runs as one
    of PyTorch's operators. An engine's draws become those whenever they are traced."""
    modules = sys.modules
    if "jax.numpy" in modules:
        _jax_probe()()
    # This is loaded last, so PyTorch is whole.
    if "torch.func" not in modules:
        return
    torch = modules["torch"]
    if torch.utils.data.get_worker_info() is not None and placed_by != os.getpid():
        raise RuntimeError(_IN_A_WORKER)
    # A backward hook may draw too, but runs with no gradient.
    if torch._C._current_graph_task_id() != -1 and (
        is_recorded or torch.is_grad_enabled() or _is_in_checkpoint()
    ):
        raise RuntimeError(_IN_A_CHECKPOINT)
    if may_be_traced and is_traced(torch):
        raise RuntimeError(_IN_A_TRACE)


def is_traced(torch: Any) -> bool:
    """Whether `make_fx` or `jit.trace` records the operators that run now."""
    if torch._C._len_torch_dispatch_stack():
        from torch.fx.experimental.proxy_tensor import get_proxy_mode

        return get_proxy_mode() is not None
    return bool(torch._C._is_tracing())


def check_not_capturing() -> None:
    """For a draw into a new array on a GPU, which is made on a stream of ours."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if (
        torch is not None
        and torch.cuda.is_initialized()
        and torch.cuda.is_current_stream_capturing()
    ):
        raise RuntimeError(_IN_A_CAPTURE)
    if (
        cupy is not None
        and (stream := cupy.cuda.get_current_stream()).ptr
        and stream.is_capturing()
    ):
        raise RuntimeError(_IN_A_CAPTURE)


def _is_in_checkpoint() -> bool:
    frame: Any = sys._getframe()
    while frame and frame.f_globals.get("__name__") != "torch.utils.checkpoint":
        frame = frame.f_back
    return frame is not None


@functools.cache
def _jax_probe() -> Any:
    """A function that raises where JAX stages a program. Under `grad` or `vmap` alone it does not."""
    from jax.extend import core

    def refuse() -> None:
        raise RuntimeError(_IN_JAX)

    primitive = core.Primitive("quasirand_probe")
    primitive.multiple_results = True
    primitive.def_impl(list)
    primitive.def_abstract_eval(refuse)
    # To bind takes as long as a small draw, so the usual case is told apart first.
    return lambda: type(core.find_top_trace(())).__name__ == "EvalTrace" or primitive.bind()
