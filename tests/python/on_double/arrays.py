"""GPU arrays in the package. test_stacks.py runs this file on the test double."""

import contextlib
import ctypes
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import quasirand

S = quasirand.Sobol(3, "owen", 1)
EXPECTED = S.normal(99, dtype="f4", offset=0)


def draw(device, offset=0):
    return S.normal(99, dtype="f4", offset=offset, device=device)


def address_of(array):
    return array.__cuda_array_interface__["data"][0]


def holds_expected(address):
    """The double's device memory is the host's."""
    return ctypes.string_at(address, EXPECTED.nbytes) == EXPECTED.tobytes()


def test_a_draw_gives_a_finished_array():
    array = draw("cuda:1")
    assert (array.shape, array.device, array.__dlpack_device__()) == ((99, 3), "cuda:1", (2, 1))
    assert holds_expected(address_of(array))
    assert np.array_equal(
        S.normal(99, out=np.empty((99, 3), "f4"), offset=0, device="hip"), EXPECTED
    )


def test_a_device_array_cannot_be_reshaped_or_taken_for_a_hosts():
    array = draw("cuda")
    for name in "shape", "dtype", "device":
        with pytest.raises(AttributeError):
            setattr(array, name, getattr(array, name))
    with pytest.raises(TypeError, match="from_dlpack"):
        np.asarray(array)


@pytest.mark.parametrize(
    ("version", "name", "device_at"), [(None, b"dltensor", 8), ((1, 1), b"dltensor_versioned", 40)]
)
def test_numpy_reads_the_capsule(version, name, device_at):
    array = draw("cuda:1")
    capsule = array.__dlpack__(max_version=version)
    del array
    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    tensor = pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, name)
    device = (ctypes.c_int32 * 2).from_address(tensor + device_at)
    assert list(device) == [2, 1]
    # Called the host's, the memory is NumPy's to read.
    device[:] = 1, 0
    on_host = SimpleNamespace(__dlpack__=lambda **_: capsule, __dlpack_device__=lambda: (1, 0))
    taken = np.from_dlpack(on_host)
    assert taken.dtype == EXPECTED.dtype and np.array_equal(taken, EXPECTED)


@pytest.mark.parametrize("device", ["cuda:1", "hip:1"])
def test_numpy_copies_it_to_the_host(device):
    array = draw(device)
    for copy in True, None:
        taken = np.from_dlpack(array, device="cpu", copy=copy)
        assert taken.dtype == EXPECTED.dtype and np.array_equal(taken, EXPECTED)
        taken[:] = 0
    assert holds_expected(address_of(array))
    with pytest.raises(BufferError, match="only as a copy"):
        np.from_dlpack(array, device="cpu", copy=False)


@pytest.mark.parametrize("device", ["cuda:1", "hip:1"])
def test_the_driver_says_where_a_bare_array_is(device):
    array = draw(device, offset=5)
    bare = SimpleNamespace(__cuda_array_interface__=array.__cuda_array_interface__)
    with pytest.raises(ValueError, match=f"out is on {device}"):
        S.normal(99, out=bare, device="cuda:0")
    S.normal(99, out=bare, offset=0)
    quasirand._native.Device(device, None).wait_for(0)
    assert holds_expected(address_of(array))
    bare.__cuda_array_interface__["data"] = (EXPECTED.ctypes.data, False)
    with pytest.raises(ValueError, match="no GPU's memory"):
        S.normal(99, out=bare)


def test_cupy_on_rocm(monkeypatch):
    array, stream = draw("hip:1", offset=5), 12345

    class RocmArray:
        shape, strides, dtype = EXPECTED.shape, EXPECTED.strides, EXPECTED.dtype
        data, device = SimpleNamespace(ptr=address_of(array)), contextlib.nullcontext()

        def __dlpack_device__(self):
            return 10, 1

    cuda = SimpleNamespace(get_current_stream=lambda: SimpleNamespace(ptr=stream))
    monkeypatch.setitem(sys.modules, "cupy", SimpleNamespace(ndarray=RocmArray, cuda=cuda))
    S.normal(99, out=RocmArray(), offset=0)
    assert not holds_expected(address_of(array))
    quasirand._native.Device("hip:1", None).wait_for(stream)
    assert holds_expected(address_of(array))


def test_a_fused_integral():
    source = "__device__ double integrand(const Point& x, const double* p) { return p[0] * x[0]; }"
    assert abs(quasirand.integrate(source, 1, parameters=[4]).estimate - 2) < 1e-5


def test_many_fused_outputs_equal_a_functions():
    source = """__device__ void integrand(const Point& x, const double*, double* values) {
        values[0] = x[0], values[1] = x[0] * x[1];
    }"""
    common = {"d": 2, "n": 1000, "seed": 1, "method": "median", "device": "hip:1"}
    common["coordinates"] = ["gamma(2, 1)", SimpleNamespace(ppf=np.sqrt)]
    fused = quasirand.integrate(source, outputs=2, **common)
    drawn = quasirand.integrate(lambda x: x.cumprod(axis=1), **common)
    np.testing.assert_allclose(fused.replicate_means, drawn.replicate_means, rtol=1e-14)
