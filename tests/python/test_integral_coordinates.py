"""An integrand gets the values that the draws give."""

import pickle
import runpy
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats
from support import ROOT

from quasirand import Brownian, Sobol, integrate

TIMES = [0.25, 1.0, 1.5]
SQUARE = SimpleNamespace(ppf=np.square)
MIXED = ["uniform(10, 20)", stats.beta(2, 5), SQUARE, stats.poisson(3), "uniform"]


def given(d, coordinates, **options):
    """The points that each of two replicates gives its integrand."""
    batches = []

    def keep(x):
        batches.append(x)
        return np.zeros(len(x))

    integrate(keep, d, 100, 2, seed=5, coordinates=coordinates, **options)
    return np.stack(np.split(np.concatenate(batches), 2))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"construction": "steps", "factors": 1},
        {"construction": "pca", "covariance": [[2, 1], [1, 3]], "increments": True},
    ],
)
def test_paths_are_the_draws(options, dtype):
    paths = pickle.loads(pickle.dumps(Brownian(TIMES, **options)))
    drawn = [
        Sobol(paths.d, "owen", 5, r).brownian(100, TIMES, dtype=dtype, **options) for r in (0, 1)
    ]
    np.testing.assert_array_equal(given(paths.d, paths, dtype=dtype), drawn, strict=True)


def test_bad_paths_are_named():
    with pytest.raises(ValueError, match="times must rise"):
        Brownian([1, 1])
    with pytest.raises(ValueError, match="d = 3 must be factors"):
        given(3, Brownian(TIMES, factors=2))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(
    "dist",
    [
        "normal",
        "uniform(0, 1)",
        "gamma(2.5, 1)",
        stats.t(4),
        SQUARE,
        MIXED,
        np.array(["normal"] * 5),
    ],
)
def test_distributions_are_the_draws(dist, dtype):
    def opened(item):
        return item.replace("uniform", "uniform-open") if isinstance(item, str) else item

    same = list(map(opened, dist)) if isinstance(dist, list) else opened(dist)
    drawn = [Sobol(5, "owen", 5, r).sample(100, same, dtype=dtype) for r in (0, 1)]
    np.testing.assert_array_equal(given(5, dist, dtype=dtype), drawn, strict=True)


def test_the_bare_uniform_is_open():
    drawn = [Sobol(2, "owen", 5, r).uniform(100, open=True) for r in (0, 1)]
    np.testing.assert_array_equal(given(2, "uniform"), drawn, strict=True)


def test_a_table_lasts_while_the_integrand_draws_others():
    dist, shapes = SimpleNamespace(), iter(range(1, 1000))

    def f(x):
        dist.ppf = None
        for _ in range(70):
            Sobol(1).sample(1, f"weibull({next(shapes)}, 1)", dtype="f4")
        return x

    def square(u):
        assert dist.ppf is not None
        return u * u

    dist.ppf = square
    assert integrate(f, 1, 256, 2, seed=1, coordinates=dist).estimate == pytest.approx(1 / 3, 1e-3)


def test_a_mixed_design_has_its_means():
    result = integrate(lambda x: x, 5, seed=1, coordinates=MIXED)
    np.testing.assert_allclose(result.estimate, [15, 2 / 7, 1 / 3, 3, 0.5], rtol=1e-5)


@pytest.mark.parametrize(
    ("dist", "error", "cause"),
    [
        (MIXED, ValueError, "each of the 2 dimensions, but has 5"),
        (["normal", "gamma(-1, 1)"], ValueError, "coordinates: dimension 1: gamma: shape"),
        (["normal", SimpleNamespace(ppf=np.cos)], ValueError, "dimension 1: .* falls"),
        ("integers(0, 20000000)", ValueError, "f32 holds every whole number only"),
        ("raw", ValueError, "not f32"),
        (None, TypeError, "coordinates: .* not None"),
    ],
)
def test_bad_distributions_are_named(dist, error, cause):
    with pytest.raises(error, match=cause):
        given(2, dist, dtype="f4")


def test_the_baskets_deltas_are_the_slopes_of_its_prices():
    example = runpy.run_path(ROOT / "examples/basket.py")

    def table():
        return example["price"](seed=1).estimate.reshape(5, 4)

    deltas = table()[:, 1:]
    for asset in range(3):
        example["SPOTS"][asset] += 0.01
        up = table()[:, 0]
        example["SPOTS"][asset] -= 0.02
        down = table()[:, 0]
        example["SPOTS"][asset] += 0.01
        np.testing.assert_allclose((up - down) / 0.02, deltas[:, asset], atol=1e-4)


def test_the_basket_example_runs(capsys):
    runpy.run_path(ROOT / "examples/basket.py", run_name="__main__")
    *rows, spread = capsys.readouterr().out.splitlines()[1:]
    prices = [float(row.split()[1]) for row in rows]
    assert float(spread.split()[-2]) == pytest.approx(prices[0] - prices[-1], abs=2e-5)


def test_fused_paths_equal_a_functions(cuda):
    source = "__device__ double integrand(const Point& w, const double*) { return w[1] * w[5]; }"
    common = {"d": 6, "seed": 1, "coordinates": Brownian(TIMES, "pca", covariance=[[2, 1], [1, 3]])}
    fused = integrate(source, **common).replicate_means
    drawn = integrate(lambda w: w[:, 0, 1] * w[:, 1, 2], **common).replicate_means
    np.testing.assert_allclose(fused, drawn, rtol=1e-13)


def test_a_fused_list_equals_a_functions(cuda):
    source = """__device__ void integrand(const Point& x, const double*, double* values) {
        for (int j = 0; j < 5; j++) values[j] = x[0] * x[j];
    }"""
    fused = integrate(source, 5, seed=1, coordinates=MIXED, outputs=5).replicate_means
    drawn = integrate(lambda x: x[:, :1] * x, 5, seed=1, coordinates=MIXED).replicate_means
    np.testing.assert_allclose(fused, drawn, rtol=1e-13)
