"""The pilot and the error bars, over seeds. benches/error_bars.py runs many more."""

import sys

import numpy as np
import pytest
from scipy import special
from support import ROOT

from quasirand import Brownian, BudgetWarning, integrate

sys.path.append(str(ROOT / "benches"))
from problems import ALL, log_normal_call


def runs(name, seeds, n=1024, **options):
    f, d, coordinates, _ = ALL[name]
    return [
        integrate(f, d, n, seed=seed, coordinates=coordinates, **options) for seed in range(seeds)
    ]


def error(name, results):
    return np.sqrt(np.mean([(result.estimate - ALL[name].value) ** 2 for result in results]))


def test_intervals_cover_and_the_pilot_keeps_to_its_share():
    misses = {}
    for name, problem in ALL.items():
        results = runs(name, 20)
        assert all(
            x.interval[0] < x.interval[1] and x.evaluations <= 2 * 16 * 1024 for x in results
        )
        misses[name] = sum(not x.interval[0] <= problem.value <= x.interval[1] for x in results)
    assert sum(misses.values()) <= 0.07 * 20 * len(ALL) and max(misses.values()) <= 5, misses


@pytest.mark.parametrize(
    ("name", "gain"),
    [
        ("call", 5),
        ("Asian", 5),
        ("call, strike 220", 100),
        ("5 sigma", 100),
        ("1e6 + exp(3z)", 100),
    ],
)
def test_tuning_gains_on_twice_the_plain_points(name, gain):
    assert gain * error(name, runs(name, 20)) < error(name, runs(name, 20, 2048, tune=False))


def test_the_work_is_counted_and_a_seed_repeats_it():
    counts = []

    def f(z):
        counts.append(len(z))
        return np.exp(2 * z[:, 0])

    result = integrate(f, 2, seed=1, coordinates="normal")
    assert result.tuning.gain > 1 and sum(counts) == result.evaluations <= 1.1 * 16 * 2**14
    assert result == integrate(f, 2, seed=1, coordinates="normal")
    assert integrate(f, 2, 8, seed=1, coordinates="normal").tuning is None


def test_an_integrand_sees_only_values_that_its_coordinates_take():
    def f(x):
        assert (
            ((x[:, 0] > 0) & (x[:, 0] < 1)).all()
            and np.isin(x[:, 1], range(5)).all()
            and (x[:, 2] >= 0).all()
        )
        return x[:, 0] ** -0.4 * (x[:, 1] == 4) * np.exp(x[:, 2] / 3)

    for dtype in "f4", "f8":
        result = integrate(
            f, 3, seed=1, dtype=dtype, coordinates=["uniform", "binomial(4, 0.1)", "gamma(2, 1)"]
        )
        assert (
            result.tuning and abs(result.estimate - 1e-4 / 0.6 * 2.25) < 5 * result.standard_error
        )


def call(strike):
    return lambda w: np.exp(-0.05) * (100 * np.exp(0.03 + 0.2 * w[:, 0]) - strike).clip(0)


def test_a_tolerance_waits_for_evidence():
    value = np.exp(-0.05) * log_normal_call(np.log(100) + 0.03, 0.2, 220)
    for tune in True, False:
        results = [
            integrate(call(220), 1, seed=seed, coordinates=Brownian([1.0]), atol=1e-4, tune=tune)
            for seed in range(70, 90)
        ]
        assert sum(abs(x.estimate - value) > 1e-4 for x in results) <= 1


def test_each_output_has_its_tolerance():
    def f(x):
        return np.c_[np.exp(x[:, 0]), np.full(len(x), 0.1), x[:, 0] < 0.3]

    result = integrate(f, 1, seed=1, atol=[1e-7, 1e-30, 1e-3])
    assert result.stop == "tolerance"
    assert np.all(abs(result.estimate - [np.e - 1, 0.1, 0.3]) <= [1e-7, 1e-16, 1e-3])
    with pytest.warns(BudgetWarning):
        assert integrate(f, 1, 1024, seed=1, atol=1e-12).stop == "budget"


@pytest.mark.parametrize("strike", [100, 160])
def test_two_runs_with_one_seed_give_a_slope(strike):
    def slope(seed):
        low, high = (
            integrate(call(k), 1, 1024, seed=seed, coordinates="normal").estimate
            for k in (strike, strike + 1e-6)
        )
        return (high - low) / 1e-6

    exact = -np.exp(-0.05) * special.ndtr((np.log(100 / strike) + 0.03) / 0.2)
    assert sum(abs(slope(seed) / exact - 1) > 0.05 for seed in range(100)) <= 1


def longstaff_schwartz(w):
    prices = 36 * np.exp(0.04 * np.arange(1, 5) / 4 + 0.2 * w)
    cash = (40 - prices[:, -1]).clip(0)
    for price in prices.T[-2::-1]:
        held = np.polynomial.Polynomial.fit(price, cash, 2)(price)
        cash = np.where((40 - price).clip(0) > held, 40 - price, cash)
    return cash


@pytest.mark.parametrize(
    "f", [longstaff_schwartz, lambda w: w[:, 0] - w[:, 0].mean(), lambda w: w[:, 0].cumsum()]
)
def test_rows_that_depend_on_each_other_are_refused(f):
    with pytest.raises(ValueError, match="other points"):
        integrate(f, 4, seed=1, coordinates=Brownian(np.arange(1, 5) / 4))


def test_noise_and_a_products_rounding_are_allowed():
    rng = np.random.default_rng(1)
    noisy = integrate(lambda x: x[:, 0] + rng.normal(size=len(x)), 1, seed=1)
    assert abs(noisy.estimate - 0.5) < 5 * noisy.standard_error
    weights = rng.normal(size=(100, 7)).astype("f4")
    product = integrate(lambda x: (x @ weights).sum(1), 100, 1024, seed=1, dtype="f4")
    assert product.estimate == pytest.approx(weights.sum() / 2, abs=1e-3)


@pytest.mark.parametrize(
    ("f", "value"), [(lambda x: (1 - x) ** -0.5, 2), (lambda x: np.log(1 - x) ** 4, 24)]
)
def test_the_interval_allows_for_what_float32_cannot_resolve(f, value):
    results = [integrate(f, 1, seed=seed, dtype="f4") for seed in range(40)]
    assert sum(x.interval[0] <= value <= x.interval[1] for x in results) >= 37
    assert np.median([x.interval[1] - x.interval[0] for x in results]) < value / 200


def test_a_tuned_median_covers_a_step():
    results = [
        integrate(lambda z: z > 4, 1, 1024, seed=seed, coordinates="normal", method="median")
        for seed in range(300)
    ]
    assert sum(x.interval[0] <= special.ndtr(-4) <= x.interval[1] for x in results) >= 279
