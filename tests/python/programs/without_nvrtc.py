"""Calls each of the vendors' generate functions on a GPU, in a process that has no NVRTC.

usage: without_nvrtc.py LIBRARIES [compare]. It prints the number of calls.
"""

import ctypes
import itertools
import sys
from ctypes import byref, c_double, c_size_t, c_void_p

import numpy as np
from support import Generator, scalar

N = 3 * 4000
cuda, context, out = ctypes.CDLL("libcuda.so.1"), c_void_p(), c_void_p()
assert cuda.cuInit(0) == cuda.cuDevicePrimaryCtxRetain(byref(context), 0) == 0
assert cuda.cuCtxPushCurrent_v2(context) == cuda.cuMemAlloc_v2(byref(out), c_size_t(8 * N)) == 0


def calls(prefix, integers, reals, names, poisson):
    yield from ((prefix + suffix, dtype, ()) for suffix, dtype in integers)
    for suffix, dtype in reals:
        yield prefix + names[0] + suffix, dtype, ()
        for name, moments in itertools.product(names[1:], [(0, 1), (2, -0.5), (-3, 50), (1, 0)]):
            yield prefix + name + suffix, dtype, [scalar(x, dtype) for x in moments]
    for lam in np.geomspace(0.01, 4e5, 30):
        yield prefix + poisson, "u4", [c_double(lam)]


CURAND = calls(
    "curandGenerate",
    [("", "u4"), ("LongLong", "u8")],
    [("", "f4"), ("Double", "f8")],
    ["Uniform", "Normal", "LogNormal"],
    "Poisson",
)
ROCRAND = calls(
    "rocrand_generate",
    [("_char", "u1"), ("_short", "u2"), ("", "u4"), ("_long_long", "u8")],
    [("_half", "f2"), ("", "f4"), ("_double", "f8")],
    ["_uniform", "_normal", "_log_normal"],
    "_poisson",
)
count = 0
for file, create, on_host, set_dimensions, first_kind, cases in [
    (
        "libcurand.so",
        "curandCreateGenerator",
        "Host",
        "curandSetQuasiRandomGeneratorDimensions",
        201,
        list(CURAND),
    ),
    (
        "librocrand.so",
        "rocrand_create_generator",
        "_host_blocking",
        "rocrand_set_quasi_random_generator_dimensions",
        501,
        list(ROCRAND),
    ),
]:
    library = ctypes.CDLL(f"{sys.argv[1]}/{file}")
    for kind in range(first_kind, first_kind + 4):
        # rocRAND's 64-bit types start at 504.
        kind += kind >= 503
        gpu, cpu = (Generator(library, create + where, kind) for where in ("", on_host))
        assert gpu.call(set_dimensions, 3) == cpu.call(set_dimensions, 3) == 0
        for name, dtype, arguments in cases:
            status, expected = cpu.attempt(name, dtype, N, *arguments)
            assert gpu.call(name, out, c_size_t(N), *arguments) == status, (name, kind, arguments)
            count += status == 0
            if status == 0 and "compare" in sys.argv:
                actual = np.empty_like(expected)
                assert (
                    cuda.cuMemcpyDtoH_v2(c_void_p(actual.ctypes.data), out, c_size_t(actual.nbytes))
                    == 0
                )
                assert actual.tobytes() == expected.tobytes(), (name, kind, arguments)
print(count)
