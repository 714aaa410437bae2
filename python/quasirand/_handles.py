"""How an operator of PyTorch's finds a sequence, since it takes only tensors, numbers and text."""

import secrets
import weakref

import torch

from ._sobol import Sobol


class Handle:
    """A number that stands for a sequence, and a tensor that holds it.

    A compiled graph takes the tensor as an input, so a new seed needs no new compilation. On a GPU it
    is a `Parameter`: CUDA graphs then leave it where it is, and record anew for one that lies elsewhere.
    So there it is known by its address, which takes no wait to read.
    """

    def __init__(self, sequence: Sobol, device: torch.device) -> None:
        # It is random so that a program loaded in another process finds nothing, not another sequence.
        self.sequence, self.number = sequence, secrets.randbits(63)
        _BY_NUMBER[self.number] = self
        self.traced: list[object] = []
        # An engine unpickles where its GPU is missing too.
        is_on_gpu = device.type == "cuda" and (device.index or 0) < torch.cuda.device_count()
        # A tensor made in inference mode could not be declared as changed outside it.
        with torch.inference_mode(False):
            if is_on_gpu:
                filled = torch.full((1,), self.number, device=device)
                self.tensor: torch.Tensor = torch.nn.Parameter(filled, requires_grad=False)
                _BY_ADDRESS[self.tensor.data_ptr()] = self
            else:
                self.tensor = torch.tensor(self.number, device="cpu")


_BY_NUMBER: weakref.WeakValueDictionary[int, Handle] = weakref.WeakValueDictionary()
_BY_ADDRESS: weakref.WeakValueDictionary[int, Handle] = weakref.WeakValueDictionary()
# If another engine's tensor came to lie at one of these addresses, a graph would replay the old draw.
_CAPTURED: dict[int, torch.Tensor] = {}


def find(key: torch.Tensor | int) -> Sobol:
    """The sequence of a handle's tensor or number."""
    handle = None
    if isinstance(key, torch.Tensor) and key.is_cuda:
        handle = _BY_ADDRESS.get(key.data_ptr())
        if handle is not None and torch.cuda.is_current_stream_capturing():
            _CAPTURED[key.data_ptr()] = handle.tensor
    # Some back ends pass a copy of the tensor.
    handle = handle or _BY_NUMBER.get(int(key))
    if handle is None:
        raise RuntimeError("the SobolEngine of this compiled draw is gone; keep a reference to it")
    return handle.sequence
