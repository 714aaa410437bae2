"""Each row of the rocRAND ABI's contract that needs no GPU. programs/gpu.cpp has the rest."""

import ctypes
import hashlib
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_char_p, c_double, c_size_t, c_uint64, c_void_p

import numpy as np
import pytest
from support import ROOT, Generator, scalar, sh, table

from quasirand import Sobol

VECTORS = (ROOT / "tests/vectors/rocrand.txt").read_text().splitlines()
SUFFIXES = {"f2": "_half", "f4": "", "f8": "_double"}
PLAIN = {"": "u4", "_short": "u2", "_char": "u1", "_long_long": "u8"}
PLAIN |= {f"_uniform{suffix}": dtype for dtype, suffix in SUFFIXES.items()}
# Every generate function, with its type and valid further arguments.
GENERATE = [(f"rocrand_generate{name}", dtype, ()) for name, dtype in PLAIN.items()]
GENERATE += [("rocrand_generate_poisson", "u4", (c_double(3),))]
GENERATE += [
    (f"rocrand_generate_{name}{suffix}", dtype, (scalar(0, dtype), scalar(1, dtype)))
    for name in ("normal", "log_normal")
    for dtype, suffix in SUFFIXES.items()
]
DIMENSIONS = "rocrand_set_quasi_random_generator_dimensions"


@pytest.fixture(scope="module")
def roc(libraries):
    library = ctypes.CDLL(libraries / "librocrand.so")
    library.quasirand_last_error.restype = c_char_p
    return library


def make(roc, kind=501, dimensions=1, create="rocrand_create_generator_host_blocking"):
    g = Generator(roc, create, kind)
    assert g.call(DIMENSIONS, dimensions) == 0
    return g


def position(g, dimensions=1):
    """The index of the next point, which this draws."""
    word = g.generate("rocrand_generate", "u4", dimensions)[0]
    return list(Sobol(1).raw(64)[:, 0]).index(word)


@pytest.mark.parametrize("create", ["host", "host_blocking"])
def test_the_vendors_vectors(roc, create):
    rows = [line.split() for line in VECTORS if not line.startswith("#")]
    assert len(rows) == 58
    for kind, function, dimension, offset, *values in rows:
        d, dtype = int(dimension) + 1, f"u{len(values[0]) // 2}"
        g = make(roc, int(kind), d, f"rocrand_create_generator_{create}")
        g.set_offset(int(offset))
        last_row = g.generate(f"rocrand_{function}", dtype, 5 * d)[-5:]
        assert list(last_row) == [int(value, 16) for value in values], (kind, function)
        assert g.call("rocrand_destroy_generator") == 0


def test_the_tables_checksums(roc):
    rows = [
        line.split()[1:] for line in VECTORS if line[-2:].isdigit() and len(line.split()[1]) == 64
    ]
    assert len(rows) == 6
    for checksum, name, *vector_set in rows:
        bits, arguments = int(name[-2:]), map(int, vector_set[1:])
        count = 20000 * (bits if vector_set else 1)
        words = table(roc[f"rocrand_get_{name}"], f"u{bits // 8}", count, *arguments)
        assert hashlib.sha256(words).hexdigest() == checksum


def test_getters_refuse_null_and_other_sets(roc):
    version, out = ctypes.c_int(), byref(c_void_p())
    assert (roc.rocrand_get_version(byref(version)), version.value) == (0, 500200)
    assert roc.rocrand_get_version(None) == 104
    for bits, own, others in (32, 101, (100, 103, 104)), (64, 103, (101, 102, 105)):
        vectors = roc[f"rocrand_get_direction_vectors{bits}"]
        assert [vectors(out, other) for other in others] == [104] * 3
        assert vectors(None, own) == roc[f"rocrand_get_scramble_constants{bits}"](None) == 104


@pytest.mark.parametrize("create", ["", "_host", "_host_blocking"])
def test_other_types_and_null_are_refused(roc, create):
    function, handle = roc[f"rocrand_create_generator{create}"], c_void_p()
    for kind in -1, 0, 399, 412, 499, 503, 506, *range(400, 412):
        assert (function(byref(handle), kind), handle.value) == (103, None)
    assert b"QUASIRAND_VENDOR_ROCRAND" in roc.quasirand_last_error()
    assert function(None, 501) == 104


def test_a_null_generator(roc):
    setters = "stream", "seed", "seed_uint4", "offset", "ordering"
    names = [name for name, _, _ in GENERATE] + [f"rocrand_set_{name}" for name in setters]
    for name in *names, DIMENSIONS, "rocrand_initialize_generator", "quasirand_set_layout":
        assert roc[name](None, None, None) == 101
    assert roc.rocrand_destroy_generator(None) == 0


@pytest.mark.parametrize(("name", "dtype", "arguments"), GENERATE)
def test_lengths_null_buffers_and_advancing(roc, name, dtype, arguments):
    g = make(roc, 504, 3)
    assert g.attempt(name, dtype, 4, *arguments)[0] == 105
    assert g.call(name, None, c_size_t(4), *arguments) == 105
    assert g.call(name, None, c_size_t(3), *arguments) == 0
    assert g.attempt(name, dtype, 0, *arguments)[0] == 0
    assert position(g, 3) == 0
    g.generate(name, dtype, 15, *arguments)
    assert position(g, 3) == 6


@pytest.mark.parametrize("kind", [500, 501, 502])
def test_long_long_needs_64_bits_before_all_else(roc, kind):
    assert make(roc, kind, 3).call("rocrand_generate_long_long", None, c_size_t(4)) == 103


@pytest.mark.parametrize(("kind", "bits"), [(501, 32), (504, 64)])
@pytest.mark.parametrize("dtype", SUFFIXES)
def test_normals_are_ours_and_take_a_negative_stddev(roc, kind, bits, dtype):
    for name in "normal", "log_normal":
        function = f"rocrand_generate_{name}{SUFFIXES[dtype]}"
        values = make(roc, kind, 3).generate(
            function, dtype, 21, scalar(0.5, dtype), scalar(1.5, dtype)
        )
        expected = getattr(Sobol(3, bits=bits), name)(7, 0.5, 1.5, dtype=dtype)
        assert np.array_equal(values, expected.T.ravel())
        assert (
            make(roc).attempt(function, dtype, 1, scalar(np.nan, dtype), scalar(1, dtype))[0] == 104
        )
    function = f"rocrand_generate_normal{SUFFIXES[dtype]}"
    negated = make(roc, kind).generate(function, dtype, 7, scalar(0, dtype), scalar(-2, dtype))
    assert np.array_equal(negated, -Sobol(1, bits=bits).normal(7, 0, 2, dtype=dtype).ravel())


def test_poisson(roc):
    for lam in 0.1, 5000, 4e9:
        values = make(roc, 501, 2).generate("rocrand_generate_poisson", "u4", 200, c_double(lam))
        assert np.array_equal(values, Sobol(2).poisson(100, lam).T.ravel())
    for lam in 0, -1, np.nan, 5e9:
        assert (
            make(roc, 501, 2).attempt("rocrand_generate_poisson", "u4", 3, c_double(lam))[0] == 104
        )


@pytest.mark.parametrize(
    ("name", "arguments", "status", "next_point"),
    [
        ("rocrand_initialize_generator", (), 0, 9),
        ("rocrand_set_stream", (None,), 0, 9),
        ("rocrand_set_seed", (c_uint64(5),), 0, 9),
        ("rocrand_set_seed_uint4", (c_uint64(1), c_uint64(2)), 103, 9),
        ("rocrand_set_offset", (c_uint64(20),), 0, 20),
        ("rocrand_set_offset", (c_uint64(2**32 + 3),), 0, 3),
        ("rocrand_set_ordering", (201,), 0, 5),
        *[("rocrand_set_ordering", (other,), 104, 9) for other in (100, 101, 102, 103, 104, 200)],
        (DIMENSIONS, (1,), 0, 5),
        (DIMENSIONS, (0,), 104, 9),
        (DIMENSIONS, (20001,), 104, 9),
        ("quasirand_set_scramble", (0, c_uint64(0), c_uint64(0)), 0, 5),
        ("quasirand_set_scramble", (4, c_uint64(0), c_uint64(0)), 104, 9),
        ("quasirand_set_layout", (1,), 0, 9),
        ("quasirand_set_layout", (-1,), 104, 9),
        ("quasirand_get_view", (ctypes.create_string_buffer(32),), 103, 9),
    ],
)
def test_what_restarts(roc, name, arguments, status, next_point):
    g = make(roc)
    g.set_offset(5)
    g.generate("rocrand_generate", "u4", 4)
    assert (g.call(name, *arguments), position(g)) == (status, next_point)


@pytest.mark.parametrize(("kind", "bits"), [(501, 32), (504, 64)])
@pytest.mark.parametrize("layout", [0, 1])
def test_a_long_request_wraps_cleanly(roc, kind, bits, layout):
    g, s = make(roc, kind, 3), Sobol(3, bits=bits)
    assert g.call("quasirand_set_layout", layout) == 0
    g.set_offset(2**bits - 3001)
    expected = np.vstack([s.raw(3001, offset=2**bits - 3001, dtype="u4"), s.raw(5, dtype="u4")])
    assert np.array_equal(
        g.generate("rocrand_generate", "u4", 3 * 3006), expected.ravel("FC"[layout])
    )
    assert position(g, 3) == 5


@pytest.mark.parametrize(("number", "scramble"), [(1, "shift"), (2, "lms"), (3, "owen")])
def test_seeded_scrambles_replace_the_fixed_one(roc, number, scramble):
    g = make(roc, 505, 4)
    assert g.call("quasirand_set_scramble", number, c_uint64(2**63 + 1), c_uint64(3)) == 0
    expected = Sobol(4, scramble, 2**63 + 1, 3, bits=64).raw(10).T.ravel()
    assert np.array_equal(g.generate("rocrand_generate_long_long", "u8", 40), expected)


def test_bad_distributions_are_refused_without_a_gpu(roc):
    out, weights = byref(c_void_p()), (c_double * 2)(1, 2)
    for lam, pointer in (1, None), (0, out), (-1, out), (np.nan, out):
        assert roc.rocrand_create_poisson_distribution(c_double(lam), pointer) == 104
    bad = [(c_double * 2)(*pair) for pair in [(0, 0), (-1, 2), (np.nan, 1), (np.inf, 1)]]
    for arguments in (
        (None, 2, 0, out),
        (weights, 0, 0, out),
        (weights, 2, 0, None),
        *[(w, 2, 0, out) for w in bad],
    ):
        assert roc.rocrand_create_discrete_distribution(*arguments) == 104
    assert roc.rocrand_destroy_discrete_distribution(None) == 104


def test_the_last_error_is_the_threads_own(roc):
    assert make(roc, 501, 3).attempt("rocrand_generate", "u4", 4)[0] == 105
    assert ThreadPoolExecutor().submit(roc.quasirand_last_error).result() == b""
    assert roc.quasirand_last_error().startswith(b"rocrand_generate: 4 values")


def test_forwarding_to_itself_or_to_nothing_is_refused(libraries):
    script = f"""if True:
        import ctypes
        roc = ctypes.CDLL("{libraries}/librocrand.so")
        roc.quasirand_last_error.restype = ctypes.c_char_p
        print(roc.rocrand_create_generator(ctypes.byref(ctypes.c_void_p()), 401))
        print(roc.quasirand_last_error())"""
    for name, cause in ("librocrand.so.1", "quasirand's own"), ("/missing.so", "cannot be loaded"):
        output = sh(
            sys.executable, "-c", script, env=os.environ | {"QUASIRAND_VENDOR_ROCRAND": name}
        )
        assert output.startswith("103") and cause in output


def test_a_host_short_of_memory_gives_a_status(libraries):
    script = f"""if True:
        import ctypes, resource
        from ctypes import byref, c_double, c_size_t
        roc, g, out = ctypes.CDLL("{libraries}/librocrand.so"), ctypes.c_void_p(), ctypes.create_string_buffer(80000)
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + (8 << 20),) * 2)
        roc.rocrand_create_generator_host_blocking(byref(g), 505)
        print(roc.rocrand_get_direction_vectors64(out, 104), roc.rocrand_generate_poisson(g, out, c_size_t(1), c_double(4e9)))
        print(roc.{DIMENSIONS}(g, 20000), roc.rocrand_generate(g, out, c_size_t(20000)))"""
    assert sh(sys.executable, "-c", script) == "102 102\n0 102\n"
