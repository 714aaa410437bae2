"""The handler that XLA calls on a GPU. test_xla.py runs this file on the test double."""

import ctypes
import os
from ctypes import c_char_p, c_int64, c_void_p
from types import SimpleNamespace

import numpy as np
import pytest

from quasirand import Sobol, _native

S, N, STREAM = Sobol(3, "owen", 1), 10, 12345
CALL = ctypes.CDLL(os.environ["XLA_CALLER"]).call
CALL.argtypes = [c_void_p, c_void_p, c_char_p, c_void_p, c_int64, c_void_p, c_int64]
CALL.restype = c_char_p


HELD = _native.XlaDraw(
    "s", S._sequence, _native.Draw("normal"), "f4", _native.Device("cpu", None), (None, (N, 3))
)


def address_of(array):
    return array.__cuda_array_interface__["data"][0]


def call(key, offsets, out):
    handler = _native.xla_handlers()[1]
    return CALL(handler, STREAM, key, address_of(offsets), offsets.shape[0], address_of(out), N * 3)


@pytest.mark.parametrize("device", ["cuda:1", "hip:1"])
def test_it_reads_its_offsets_in_the_streams_order_and_never_waits(device):
    # The double's device memory is the host's, and its streams run only when they are waited for.
    offsets = Sobol(3).raw(2, device=device)
    ctypes.memset(address_of(offsets), 0, 24)
    first_word = {"shape": (1, 1), "typestr": "<u4", "data": (address_of(offsets), False)}
    queued = SimpleNamespace(__cuda_array_interface__=first_word | {"stream": STREAM})
    Sobol(1).raw(1, out=queued, offset=1)
    assert ctypes.string_at(address_of(offsets), 24) == bytes(24)

    out = S.uniform(2 * N, dtype="f4", offset=0, device=device)
    expected = np.stack([S.normal(N, dtype="f4", offset=k) for k in (2**31, 0)]).tobytes()
    assert call(HELD.key.encode(), offsets, out) is None
    assert ctypes.string_at(address_of(offsets), 24) == bytes(24)
    _native.Device(device, None).wait_for(STREAM)
    assert ctypes.string_at(address_of(out), len(expected)) == expected


def test_an_unknown_plan_is_an_error():
    offsets, out = Sobol(3).raw(2, device="cuda"), S.uniform(2 * N, dtype="f4", device="cuda")
    assert call(b"other", offsets, out).startswith(b"3 quasirand: this draw was traced in another")
