"""The dimensions past Joe and Kuo's, against the definition in docs/values.md."""

import ctypes
from ctypes import c_uint64

import numpy as np
import pytest
from support import Generator

from quasirand import Sobol

MOST, LISTED = 2**20, 21_201


def absorb(z, value):
    z = (z + (value + 1) * 0x9E3779B97F4A7C15) % 2**64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return z ^ z >> 31


def vectors(first, count, bits, digits):
    """The point 2^k - 1 is direction vector k alone."""
    s = Sobol(count, first_dim=first, bits=bits)
    return np.concatenate([s.raw(1, offset=2**k - 1) for k in range(1, digits + 1)]).T


@pytest.mark.parametrize("dimension", [LISTED, 54_010, MOST - 1])
def test_direction_numbers_are_the_stated_hash(dimension):
    expected = [(absorb(absorb(0, dimension), k) >> 64 - k | 1) << 64 - k for k in range(1, 65)]
    assert vectors(dimension, 1, 64, 64)[0].tolist() == expected
    assert vectors(dimension, 1, 32, 32)[0].tolist() == [vector >> 32 for vector in expected[:32]]


def t_values(first, count, pairs, m=12):
    """Of random pairs, by counting the points in the boxes of every shape."""
    points = Sobol(count, first_dim=first).raw(2**m).T.astype(int) >> 32 - m
    rng = np.random.default_rng(1)

    def is_balanced(x, y, k):
        boxes = (x >> m - i << k - i | y >> m - k + i for i in range(k + 1))
        return all(np.bincount(box).max() == 2 ** (m - k) for box in boxes)

    def t(x, y):
        return next(t for t in range(m + 1) if is_balanced(x, y, m - t))

    return np.array([t(*points[rng.choice(count, 2, replace=False)]) for _ in range(pairs)])


def test_pairs_are_no_poorer_than_among_the_last_listed_dimensions():
    listed, hashed = t_values(LISTED - 2000, 2000, 3000), t_values(500_000, 2000, 3000)
    for t in 5, 7, 9:
        # Within the noise of this sample. benches/dimensions.py counts many more.
        assert (hashed >= t).sum() <= (listed >= t).sum() + 3 * np.sqrt(2 * (listed >= t).sum())


def test_every_front_end_reaches_the_last(quasirand_cli, libraries):
    expected = Sobol(MOST, "owen", 1).uniform(2, dtype="f4")
    done = quasirand_cli(
        f"generate -d {MOST} -n 2 --scramble owen --seed 1 --dtype f32 --format bin"
    )
    assert done.stdout == expected.tobytes()
    g = Generator(ctypes.CDLL(libraries / "libcurand.so"), "curandCreateGeneratorHost", 202)
    # The vendor's scramble has constants for 20,000.
    assert g.call("quasirand_set_dimensions", 20_001) == 104
    assert g.call("quasirand_set_scramble", 3, c_uint64(1), c_uint64(0)) == 0
    assert g.call("curandSetQuasiRandomGeneratorDimensions", 20_001) == 104
    assert [g.call("quasirand_set_dimensions", d) for d in (MOST, MOST + 1, 0)] == [0, 104, 104]
    assert np.array_equal(
        g.generate("quasirand_generate", "f4", 2 * MOST, 10, b"uniform"), expected.T.ravel()
    )
