"""A draw as one value: made beforehand, pickled, and kept within the cache's bound."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

import quasirand
from quasirand import Brownian, MultivariateNormal, Sobol

COVARIANCE = [[2, 1], [1, 2]]
S = Sobol(6, "owen", 1)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("construction", ["bridge", "steps", "pca"])
def test_build_gives_the_bits_of_a_draw(construction, dtype):
    paths = Brownian([0.1, 0.5, 2], construction, covariance=COVARIANCE, increments=True)
    normals = S.normal(64, dtype=dtype, offset=0, replicates=2)
    built = paths.build(normals)
    assert built.dtype == dtype
    assert np.array_equal(built, S.sample(64, paths, dtype=dtype, offset=0, replicates=2))
    assert np.array_equal(paths.build(normals[1, 5]), built[1, 5])
    with pytest.raises(ValueError, match="last axis of 6"):
        paths.build(normals[..., :5])


def test_a_multivariate_normal_pickles_as_it_was_made():
    mean, cov = np.arange(6.0), np.eye(6) + 0.5
    normal, expected = MultivariateNormal(mean, cov), S.multivariate_normal(8, mean, cov, offset=0)
    mean[:] = cov[:] = 0
    assert np.array_equal(S.sample(8, pickle.loads(pickle.dumps(normal)), offset=0), expected)
    moments = quasirand.integrate(lambda x: x[:, 1:3] * x[:, 2:3], 6, coordinates=normal, seed=1)
    assert np.allclose(moments.estimate, [2.5, 5.5], atol=1e-2)


@pytest.mark.parametrize(
    "form", ["uniform", ["uniform"], "[uniform]", "uniform(0, 1)", stats.uniform()]
)
def test_uniform_coordinates_never_reach_their_ends(form):
    extremes = []

    def watch(x):
        extremes.extend([x.min(), x.max()])
        return x[:, 0]

    # In float32, one of 2^24 points is in the cell that starts at 0.
    quasirand.integrate(watch, 1, 2**24, 2, seed=1, coordinates=form, dtype="f4")
    assert 0 < min(extremes) < 2**-23 and max(extremes) < 1


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_arrays_give_the_bits_of_their_list(dtype):
    first, second = np.arange(6) / 7, 1 + np.arange(6) / 3
    for name, draw in (
        ("normal", lambda **k: S.normal(99, first, second, **k)),
        ("log-normal", lambda **k: S.log_normal(99, first, second, **k)),
        ("uniform", lambda **k: S.uniform(99, low=first, high=second, **k)),
    ):
        forms = [
            f"{name}({a!r}, {b!r})" for a, b in zip(first.tolist(), second.tolist(), strict=True)
        ]
        expected = S.sample(99, forms, dtype=dtype, offset=3)
        assert np.array_equal(draw(dtype=dtype, offset=3), expected)
        assert np.array_equal(draw(out=np.empty((99, 6), dtype, order="F"), offset=3), expected)


@pytest.mark.parametrize(
    "call",
    [
        "s.normal(1, mean=rng.normal(size=10_000))",
        "s.brownian(1, np.cumsum(rng.random(10_000)))",
        "s.poisson(1, 1e8 * (1 + rng.random()))",
    ],
)
def test_new_parameters_keep_a_bounded_memory(call):
    program = f"""
import resource, numpy as np, quasirand
s, rng = quasirand.Sobol(10_000, "owen", 1), np.random.default_rng(1)
peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
{call}
before = peak()
for _ in range(400):
    {call}
print(peak() - before)
"""
    assert int(subprocess.check_output([sys.executable, "-c", program])) < 100 << 10


def test_a_table_is_not_lost_to_another_list():
    histogram, calls = stats.rv_histogram(([1, 2], [0, 1, 2])), []
    quantile = histogram.ppf
    histogram.ppf = lambda u: calls.append(1) or quantile(u)
    s = Sobol(801, "owen", 1)
    lists = [[histogram] + [f"exponential({k + first})" for k in range(800)] for first in (1, 1001)]
    s.sample(1, lists[0], dtype="f4")
    tabulated = len(calls)
    for dist in lists * 2:
        s.sample(1, dist, dtype="f4")
    assert 0 < tabulated == len(calls)
