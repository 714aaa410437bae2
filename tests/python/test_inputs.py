"""Inputs that look like numbers and are not, or that mean something else than they say."""

import datetime
import decimal
import fractions
import pickle
import xml.dom.minidom
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import quasirand.dask
from quasirand import Brownian, Sobol, integrate

DATES = pd.to_datetime(["2027-03-31", "2027-06-30"])
DURATIONS = (DATES - pd.Timestamp("2027-01-01")) / 365
NO_NUMBERS = [
    (DATES, "dates"),
    (DATES.tz_localize("UTC"), "dates"),
    (pd.Series(DATES), "dates"),
    (list(DATES.date), "dates"),
    (DATES.to_numpy("M8[ns]"), "dates"),
    (DURATIONS, "durations"),
    (DURATIONS.to_numpy("m8[ns]"), "durations"),
    ([datetime.timedelta(1), datetime.timedelta(2)], "durations"),
    (np.array([0.5, np.timedelta64(1, "ns")], object), "durations"),
    (["0.5", "1"], "text"),
    (pd.Series(["0.5", "1"]), "text"),
    ([b"0.5", b"1"], "text"),
]
USES = [
    lambda s, x: s.brownian(1, x),
    lambda s, x: Brownian(x),
    lambda s, x: s.brownian(1, [1], covariance=[x, x]),
    lambda s, x: s.multivariate_normal(1, x, np.eye(2)),
    lambda s, x: s.normal(1, mean=x),
    lambda s, x: s.log_normal(1, stddev=x),
    lambda s, x: s.uniform(1, high=x),
    lambda s, x: s.normal(1, mean=list(x)[1]),
    lambda s, x: s.poisson(1, list(x)[1]),
    lambda s, x: s.sample(1, stats.poisson(list(x)[1])),
    lambda s, x: quasirand.dask.brownian(s, 1, x),
    lambda s, x: quasirand.dask.normal(s, 1, x),
    lambda s, x: integrate(np.sum, 2, atol=list(x)[1]),
    lambda s, x: integrate("source", 2, parameters=x),
]


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize(("values", "what"), NO_NUMBERS)
def test_dates_durations_and_text_are_no_numbers(use, values, what):
    s = Sobol(2, "owen", 1)
    with pytest.raises(TypeError, match=f"must be (real numbers, not {what}|one real number)"):
        use(s, values)
    assert s.position == 0


def test_a_quantile_function_cannot_give_durations():
    days = SimpleNamespace(ppf=lambda u: (u * 100).astype("m8[D]"))
    with pytest.raises((TypeError, ValueError), match="not durations"):
        Sobol(1).sample(1, days)


def test_other_numbers_and_years_are_taken():
    s, years = Sobol(2, "owen", 1), DURATIONS * 365 / np.timedelta64(365, "D")
    assert np.allclose(s.brownian(4, years, offset=0), s.brownian(4, [89 / 365, 180 / 365]))
    exact = [decimal.Decimal("0.5"), fractions.Fraction(3, 2)]
    assert np.array_equal(s.brownian(4, exact, offset=0), s.brownian(4, [0.5, 1.5], offset=0))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_any_atom_of_a_65536th_is_found(dtype):
    n, rng = 2**18, np.random.default_rng(1)
    u = Sobol(1).uniform(n) + 2.0**-33
    for start, mass in [(0.518, 0.0024), *((start, 2.0**-16) for start in rng.uniform(0, 1, 20))]:
        atom = special.ndtri(start + rng.uniform() * mass)

        def ppf(p, start=start, mass=mass, atom=atom):
            return np.where((start <= p) & (p <= start + mass), atom, special.ndtri(p))

        values = Sobol(1).sample(n, SimpleNamespace(ppf=ppf), dtype=dtype)
        allowed = np.maximum(5e-6 if dtype == "f4" else 1e-9, 1e-6 * abs(ppf(u)))
        assert np.all(abs(values - ppf(u)) <= allowed)
        assert abs((values == np.dtype(dtype).type(atom)).sum() - mass * n) <= 1


@pytest.mark.parametrize(
    ("form", "dtype"),
    [
        ("log-normal(30000, 3000)", "f8"),
        ("log-normal(89, 1)", "f4"),
        ("log-normal(11.2, 1)", "f2"),
        ("normal(70000, 1)", "f2"),
        ("gamma(2, 1e5)", "f2"),
        ("truncated-normal(-1e5, 1, -inf, inf)", "f2"),
    ],
)
def test_a_median_that_overflows_is_refused(form, dtype):
    with pytest.raises(ValueError, match=r"the median, .* is too large"):
        Sobol(1).sample(1, form, dtype=dtype)


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        ("e=log-normal(30000,3000)", "column `e`: log-normal: the median"),
        ("e=log-normal(30000,3000)", "of the logarithm, so for a value with the mean 30000"),
        ("e=log-normal(30000,3000)", "give 10.303977 and 0.099751"),
        ("e=normal(mean=1,stddev=2)", "in the order of normal(mean, stddev)"),
        ("normal(mean=1,stddev=2)", "NAME=FORM"),
        ("e=raw", "raw words"),
    ],
)
def test_a_columns_error_names_it_and_its_cause(quasirand_cli, column, cause):
    done = quasirand_cli(f"generate -n 4 --column a=uniform --column '{column}'", status=None)
    assert cause in done.stderr.decode() and not done.stdout


def test_any_name_gives_a_valid_svg(quasirand_cli, tmp_path):
    columns = "--column 'a\uffff\x01<&=uniform' --column 'b (x=1)\ufffe=normal(0,1)'"
    quasirand_cli(f"plot -n 4 {columns} -o a.svg")
    assert "b (x=1)" in xml.dom.minidom.parse(str(tmp_path / "a.svg")).toxml()


@pytest.mark.parametrize("part", ["--offset 256", "--shard 1/2"])
def test_a_part_of_a_scrambled_sequence_needs_its_seed(quasirand_cli, part):
    done = quasirand_cli(f"generate -d 2 -n 256 --scramble owen {part}", status=1)
    assert b"needs --seed" in done.stderr and not done.stdout


def test_a_pickled_table_keeps_the_header_that_it_was_stored_with(tmp_path):
    (tmp_path / "table").write_text("2008\n2 1 0 1\n")
    with pytest.raises(ValueError, match="no format explains"):
        Sobol(2, directions=tmp_path / "table")
    (tmp_path / "table").write_text("#008\n2 1 0 1\n")
    stored = pickle.dumps(Sobol(2, directions=tmp_path / "table")).replace(b"#008", b"2008")
    assert np.array_equal(pickle.loads(stored).uniform(8), Sobol(2).uniform(8))
