"""Our values against SciPy's, cuRAND's and mpmath's. Run with -s for the figures."""

import ctypes
import runpy

import mpmath
import numpy as np
import pytest
from scipy.stats import qmc
from support import ROOT, Generator, table

from quasirand import Sobol

mpmath.mp.dps = 50


def at_word(word, bits):
    """The index of a word in dimension 0, where it is the Gray code reversed."""
    gray, index = int(f"{word:0{bits}b}"[::-1], 2), 0
    while gray:
        index, gray = index ^ gray, gray >> 1
    return index


@pytest.mark.parametrize("bits", [32, 64])
def test_points_equal_scipys_in_every_dimension(bits):
    engine, s = qmc.Sobol(21201, scramble=False, bits=bits), Sobol(21201, bits=bits)
    assert np.array_equal(s.uniform(256), engine.random(256))
    # Point 2^(k+1) - 1 is direction vector k alone.
    vectors = np.vstack([s.raw(1, offset=2 ** (k + 1) - 1) for k in range(bits)])
    assert np.array_equal(vectors.T, engine._sv)


@pytest.mark.parametrize(("bits", "kind", "vector_set"), [(32, 201, 101), (64, 203, 103)])
def test_words_equal_curands(nvidia, bits, kind, vector_set):
    library, s = ctypes.CDLL(nvidia / "lib/libcurand.so.10"), Sobol(20000, bits=bits)
    g, dtype = Generator(library, "curandCreateGeneratorHost", kind), f"u{bits // 8}"
    assert g.call("curandSetQuasiRandomGeneratorDimensions", 20000) == 0
    for offset in 0, 123_456_789, 2**bits - 40:
        g.set_offset(offset)
        words = g.generate("curandGenerate" + "LongLong" * (bits == 64), dtype, 20000 * 40)
        assert np.array_equal(words.reshape(20000, 40).T, s.raw(40, offset=offset))
    theirs = table(library[f"curandGetDirectionVectors{bits}"], dtype, 20000 * bits, vector_set)
    ours = np.vstack([s.raw(1, offset=2 ** (k + 1) - 1) for k in range(bits)])
    assert np.array_equal(ours.T.ravel(), theirs)


def test_the_nodes_are_what_their_tool_writes():
    tool = runpy.run_path(ROOT / "tools/normal_nodes.py")
    assert tool["records"]() == tool["PATH"].read_bytes()


@pytest.mark.parametrize("bits", [32, 64])
def test_normals_meet_their_bounds(bits):
    rng, half = np.random.default_rng(1), 2 ** (bits - 1)
    # Every scale from both ends of a half, and both sides of each midpoint between nodes.
    spread = [int(x) >> int(rng.integers(65 - bits, 64)) for x in rng.integers(2**63, size=4000)]
    even = [int(x) >> (64 - bits) for x in rng.integers(2**63, size=6000)]
    edges = [
        (65 + 2 * j << e >> 6) - side for e in range(bits - 1) for j in range(32) for side in (0, 1)
    ]
    s, worst = Sobol(1, bits=bits), {"f4": 0, "f8": 0}
    for word in {*spread, *(half - 1 - word for word in spread), *even, *edges}:
        z = s.normal(1, offset=at_word(word, bits))[0, 0]
        # One Newton step from our value is exact to 30 digits.
        exact = z - (mpmath.ncdf(z) - mpmath.mpf(2 * word + 1) / (4 * half)) / mpmath.npdf(z)
        worst["f8"] = max(worst["f8"], abs(z / exact - 1))
        if bits == 32:
            single = float(s.normal(1, offset=at_word(word, bits), dtype="f4")[0, 0])
            worst["f4"] = max(worst["f4"], abs(single / exact - 1))
    print(bits, {dtype: float(error) for dtype, error in worst.items()})
    assert worst["f8"] <= 1e-15 and worst["f4"] <= 5e-7


def test_f64_exp_is_within_2_ulp():
    s, worst = Sobol(1, "owen", 1), 0
    for mean, stddev in (0, 1e-3), (0, 1), (0, 400), (-730, 8):
        pairs = zip(
            s.normal(4096, mean, stddev, offset=0),
            s.log_normal(4096, mean, stddev, offset=0),
            strict=True,
        )
        for (x,), (value,) in pairs:
            exact = mpmath.exp(x)
            if exact > np.finfo("f8").max:
                assert value == np.inf
            else:
                worst = max(worst, abs(mpmath.mpf(value) - exact) / np.spacing(float(exact)))
    print(float(worst))
    assert worst <= 2


def poisson_cdf(k, lam):
    """By quadrature of the gamma density, which works where series are too long."""
    if lam < 1e4:
        return mpmath.gammainc(k + 1, lam, regularized=True)
    scale, sigma = mpmath.loggamma(k + 1), mpmath.sqrt(lam)
    cuts = [lam + step * sigma for step in range(0, 22, 3)]
    return mpmath.quad(lambda t: mpmath.exp(k * mpmath.log(t) - t - scale), cuts)


@pytest.mark.parametrize("lam", [1e-9, 0.3, 7, 1000.5, 1e6, 123456789.5, 4e9])
def test_poisson_steps_where_the_exact_cdf_does(lam):
    s = Sobol(1)

    def value(word):
        return int(s.poisson(1, lam, offset=at_word(word, 32))[0, 0])

    for word in 0, 1, 77, 2**16, 2**30, 2**31 - 1, 2**31, 3 << 30, 2**32 - 5000, 2**32 - 1:
        k = value(word)
        centre = mpmath.mpf(2 * word + 1) / 2**33
        assert poisson_cdf(k, lam) >= centre and (k == 0 or poisson_cdf(k - 1, lam) < centre)
        last = int(mpmath.floor(poisson_cdf(k, lam) * 2**32 - 0.5))
        assert value(last) == k and (last == 2**32 - 1 or value(last + 1) > k)
