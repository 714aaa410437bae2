"""Every example distribution that SciPy lists, and those that have only a density or a CDF."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats
from scipy.stats._distr_params import distcont, distdiscrete

from quasirand import Sobol

REFUSED = ("levy_stable", "studentized_range")
# Its quantile function takes a minute.
SLOW = ("kstwo",)


def draw(dist, n=64):
    """Values, and their words' probabilities."""
    s = Sobol(1, "owen", 3)
    return s.sample(n, dist, offset=0)[:, 0], s.uniform(n, open=True, offset=0)[:, 0]


def extremes(dist):
    """The values at the 8 words nearest each end, and those words' tails."""
    indices = [int(f"{word:032b}"[::-1], 2) for word in [*range(8), *range(2**32 - 8, 2**32)]]
    for shift in 1, 2, 4, 8, 16:
        indices = [index ^ index >> shift for index in indices]
    s, tails = Sobol(1), (np.arange(8) + 0.5) / 2**32
    values = np.array([s.sample(1, dist, offset=index or 0)[0, 0] for index in indices])
    return values[:8], values[:7:-1], tails


@pytest.mark.parametrize(("name", "args"), [pair for pair in distcont if pair[0] not in SLOW])
def test_continuous(name, args):
    dist = getattr(stats, name)(*args)
    if name in REFUSED:
        with pytest.raises(ValueError, match="too roughly"):
            draw(dist)
        return
    values, u = draw(dist, 16)
    # SciPy's own CDF is a numerical integral for some.
    np.testing.assert_allclose(
        dist.cdf(values), u, rtol=1e-7 if name in ("gausshyper", "norminvgauss") else 1e-9
    )


@pytest.mark.parametrize(("name", "args"), distdiscrete)
def test_discrete(name, args):
    dist = (getattr(stats, name) if isinstance(name, str) else name)(*args)
    values, u = draw(dist, 512)
    np.testing.assert_array_equal(values, dist.ppf(u))


@pytest.mark.parametrize(
    "dist",
    [
        stats.rv_discrete(values=([-2.5, 7, 0.1], [0.2, 0.5, 0.3])),
        stats.poisson(3, loc=-10),
        stats.poisson(0),
        stats.nbinom(5e5, 0.01),
        stats.geom(1e-4),
        stats.skellam(5000, 9000),
    ],
)
def test_other_discrete_ones(dist):
    values, u = draw(dist, 512)
    np.testing.assert_array_equal(values, dist.ppf(u))


@pytest.mark.filterwarnings("ignore::quasirand.OriginWarning")
def test_discrete_tails_and_types():
    lowest, highest, tails = extremes(stats.dlaplace(0.8))
    np.testing.assert_array_equal(lowest, stats.dlaplace(0.8).ppf(tails))
    np.testing.assert_array_equal(highest, -lowest)
    s = Sobol(1, "owen", 1)
    assert s.sample(8, stats.dlaplace(0.8), dtype="i1").dtype == np.int8
    values, u = draw(stats.Binomial(n=10, p=0.3))
    np.testing.assert_array_equal(values, stats.binom(10, 0.3).ppf(u))
    with pytest.raises(ValueError, match="holds every whole number only"):
        s.sample(8, stats.dlaplace(0.8), dtype="u1")


@pytest.mark.parametrize("dist", [stats.zipf(1.01), stats.geom(1e-6), stats.yulesimon(0.5)])
def test_too_many_values_are_refused(dist):
    with pytest.raises(ValueError, match="more than 1,048,576 values"):
        draw(dist)


class OnlyDensity(stats.rv_continuous):
    def _pdf(self, x):
        return np.exp(-x) * np.sqrt(x) * 2 / np.sqrt(np.pi)


class OnlyCdf(stats.rv_continuous):
    def _cdf(self, x):
        return -np.expm1(-x * x)

    def _sf(self, x):
        return np.exp(-x * x)


@pytest.mark.filterwarnings("ignore::quasirand.OriginWarning")
@pytest.mark.parametrize(
    ("dist", "twin"),
    [
        (stats.make_distribution(stats.triang)(c=0.3), stats.triang(0.3)),
        (stats.truncate(stats.Normal(), lb=2.5), None),
        (stats.foldcauchy(0), stats.halfcauchy()),
        (OnlyDensity(a=0)(), stats.gamma(1.5)),
        (OnlyCdf(a=0)(), stats.weibull_min(2)),
    ],
)
def test_no_formula_for_the_quantile(dist, twin):
    values, u = draw(dist, 4096)
    if twin is None:
        np.testing.assert_allclose(stats.norm.sf(values) / stats.norm.sf(2.5), 1 - u, rtol=1e-10)
    else:
        np.testing.assert_allclose(twin.cdf(values), u, rtol=1e-10)
        np.testing.assert_allclose(twin.sf(values), 1 - u, rtol=1e-10)


@pytest.mark.filterwarnings("ignore::quasirand.OriginWarning")
def test_a_density_keeps_its_tails():
    lowest, highest, tails = extremes(stats.foldcauchy(0))
    np.testing.assert_allclose(lowest, np.tan(np.pi / 2 * tails), rtol=1e-10)
    np.testing.assert_allclose(highest, 1 / np.tan(np.pi / 2 * tails), rtol=1e-10)


@pytest.mark.parametrize("method", ["linear", "inverted_cdf"])
def test_ten_thousand_observations(method):
    data = np.sort(np.random.default_rng(1).lognormal(size=10_000))

    def ppf(u):
        return np.quantile(data, u, method=method)

    values, u = draw(SimpleNamespace(ppf=ppf), 4096)
    slack = 1e-10 * np.minimum(u, 1 - u)
    assert (ppf(u - slack) * (1 - 5e-16) <= values).all() and (
        values <= ppf(u + slack) * (1 + 5e-16)
    ).all()


@pytest.mark.parametrize(
    ("form", "twin"),
    [
        ("gumbel(10, 2)", stats.gumbel_r(10, 2)),
        ("beta(2, 5, -3, 7)", stats.beta(2, 5, -3, 10)),
        ("beta(3, 0.9, 1, 2)", stats.beta(3, 0.9, 1)),
    ],
)
def test_text_forms(form, twin):
    values, u = draw(form, 4096)
    np.testing.assert_allclose(twin.cdf(values), u, rtol=1e-10)
    np.testing.assert_allclose(twin.sf(values), 1 - u, rtol=1e-10)


def test_a_constant_takes_a_dimension_and_moves_no_other():
    s = Sobol(3, "owen", 1)
    fixed, free = (
        s.sample(8, ["normal", form, "gamma(2, 1)"], offset=0)
        for form in ("constant(0.1)", "uniform")
    )
    np.testing.assert_array_equal(fixed, np.where([0, 1, 0], 0.1, free))
    assert (s.sample(2, "constant(-7)", dtype="i2") == -7).all()
    assert (s.sample(2, "constant(210e9)", dtype="f4") == np.float32(210e9)).all()
    with pytest.raises(ValueError, match=r"write constant\(5\)"):
        s.sample(2, "uniform(5, 5)")


def test_just_too_many_values_are_refused():
    with pytest.raises(ValueError, match="reach more than 1,048,576 values"):
        draw(stats.nbinom(1e6, 0.01))
