"""Copulas and mixed lists from each front end, against SciPy."""

import ctypes
import io
import pickle
import re
from ctypes import c_uint64, c_void_p

import numpy as np
import pytest
from scipy import special, stats
from support import Generator

import quasirand.dask
from quasirand import Brownian, Copula, MultivariateNormal, Sobol, integrate

CORRELATION = np.array([[1, 0.6, -0.3], [0.6, 1, 0.1], [-0.3, 0.1, 1]])
FORMS = ["gamma(2, 1)", "poisson(3)", "uniform(10, 20)"]
COLUMNS = "generate -n 64 --scramble owen --seed 1 " + " ".join(
    f"--column '{name}={form}'" for name, form in zip("abc", FORMS, strict=True)
)


def owen(d, **options):
    return Sobol(d, "owen", 1, **options)


@pytest.mark.parametrize(("dtype", "tolerance"), [("f8", 1e-9), ("f4", 2e-5)])
@pytest.mark.parametrize(
    "dist",
    [
        stats.gamma(0.5),
        stats.t(3),
        stats.lognorm(2),
        stats.norm(1, 2),
        stats.beta(2, 5, 10, 3),
        stats.uniform(-1, 3),
        stats.pareto(1.5),
        stats.gumbel_r(1, 2),
    ],
)
def test_each_input_is_its_quantile_at_the_normal(dist, dtype, tolerance):
    y = owen(3).multivariate_normal(2**14, np.zeros(3), CORRELATION, dtype=dtype).astype(float)
    expected = np.where(y < 0, dist.ppf(special.ndtr(y)), dist.isf(special.ndtr(-y)))
    actual = owen(3).sample(2**14, Copula(dist, CORRELATION), dtype=dtype)
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)


def test_discrete_inputs_are_exact():
    dists = [stats.poisson(3), stats.nbinom(5, 0.2), stats.randint(-2, 9)]
    u = special.ndtr(owen(3).multivariate_normal(4096, np.zeros(3), CORRELATION))
    expected = np.transpose([dist.ppf(own) for dist, own in zip(dists, u.T, strict=True)])
    np.testing.assert_array_equal(owen(3).sample(4096, Copula(dists, CORRELATION)), expected)


def test_a_rank_correlation_is_met():
    copula = Copula(
        ["gamma(2, 1)", "log-normal", "beta(2, 5)"], 2 * np.sin(np.pi / 6 * CORRELATION)
    )
    ranks = stats.spearmanr(owen(3).sample(2**14, pickle.loads(pickle.dumps(copula)))).statistic
    np.testing.assert_allclose(ranks, CORRELATION, atol=1e-3)


@pytest.mark.parametrize(
    ("marginals", "matrix", "cause"),
    [
        (FORMS, 2 * CORRELATION, "1 on its diagonal"),
        (FORMS[:2], CORRELATION, "2 distributions"),
        (FORMS, 1.9 * np.eye(3) - 0.9, "correlation"),
        ([Brownian([1, 2]), "normal"], CORRELATION, "copula"),
    ],
)
def test_mistakes_are_named(marginals, matrix, cause):
    with pytest.raises(ValueError, match=cause):
        Copula(marginals, matrix)


def items():
    normal = MultivariateNormal([1, 2, 3], CORRELATION)
    return [
        "gamma(2, 1)",
        Brownian([1, 2], factors=2),
        Copula(FORMS, CORRELATION),
        stats.t(4),
        normal,
    ]


def test_each_item_of_a_list_has_its_own_bits():
    firsts, parts = [0, 1, 5, 8, 9, 12], []
    for item, first, end in zip(items(), firsts, firsts[1:], strict=False):
        parts.append(owen(end - first, first_dim=first).sample(100, item).reshape(100, -1))
    expected = np.hstack(parts)
    assert np.array_equal(owen(12).sample(100, items()), expected)
    assert np.array_equal(
        owen(12).sample(100, items(), out=np.empty((100, 12), order="F")), expected
    )
    assert np.array_equal(
        quasirand.dask.sample(owen(12), 100, items(), chunks=7).compute(), expected
    )


def test_a_list_serves_as_coordinates():
    result = integrate(lambda x: x, 12, 4096, seed=1, coordinates=items())
    means = [2, 0, 0, 0, 0, 2, 3, 15, 0, 1, 2, 3]
    assert np.all(abs(result.estimate - means) < 5 * result.standard_error + 1e-4)


def test_the_c_extension(libraries):
    g = Generator(ctypes.CDLL(libraries / "libcurand.so"), "curandCreateGeneratorHost", 201)
    text, matrix = f"[{', '.join(FORMS)}]".encode(), c_void_p(CORRELATION.ctypes.data)
    assert g.call("quasirand_set_scramble", 3, c_uint64(1), c_uint64(0)) == 0
    assert g.call("quasirand_set_copula", text, matrix, 3) == 0
    for bad in (None, matrix, 3), (text, None, 3), (text, matrix, 0), (text, matrix, 5000):
        assert g.call("quasirand_set_copula", *bad) == 104
    actual = g.generate("quasirand_generate_correlated_double", "f8", 3 * 64)
    assert np.array_equal(actual.reshape(3, 64).T, owen(3).sample(64, Copula(FORMS, CORRELATION)))


@pytest.fixture
def run(quasirand_cli, tmp_path):
    def run(arguments, text, status=0):
        (tmp_path / "f").write_text(text)
        return quasirand_cli(arguments, status)

    return run


def table(done, **options):
    return np.loadtxt(io.BytesIO(done.stdout), delimiter=",", **options)


@pytest.mark.parametrize(
    "text",
    [
        "1,0,0.5\n0,1,0\n0.5,0,1",
        ",0,1,2\n0,1,0,0.5\n1,0,1,0\n2,0.5,0,1",
        "c,a\n1,0.5\n0.5,1",
        "c 1 0.5\na 0.5 1",
        "Correlations\r\n\r\n;b;c;a\r\na;0;0,5;1\r\nb;1;0;0\r\nc;0;1;0,5\r\n",
    ],
)
def test_the_program_matches_a_file_by_its_names(run, text):
    expected = owen(3).sample(64, Copula(FORMS, [[1, 0, 0.5], [0, 1, 0], [0.5, 0, 1]]))
    assert np.array_equal(table(run(f"{COLUMNS} --correlation f", text)), expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,x\n1,0.5\n0.5,1", "no --column is called .*x"),
        ("a 1 0.5\na 0.5 1", "a.* twice"),
        ("1,0.5\n0.5,1", "2 rows and no names, for 3 columns"),
        (",a,b\na,1,0.6\nc,0.6,1", "a row is called .*c"),
        (",a,b\nB,1,0.6\nA,0.6,1", "names differ"),
        ("# c b a\n1 0 0\n0 1 0\n0 0 1", "line 1: it names columns"),
        ("c,b\n1,0,0\n0,1,0\n0,0,1", "line 1: it names columns"),
        ("a,b\n2,0.5\n0.5,1", "1 on its diagonal"),
    ],
)
def test_the_program_names_a_files_fault(run, text, cause):
    done = run(f"{COLUMNS} --correlation f", text, 1)
    assert done.stdout == b"" and re.search(cause, done.stderr.decode())


def test_a_covariance_keeps_its_names_and_takes_a_mean_for_each(run):
    command, text = (
        "generate -n 8 --scramble owen --seed 1 --covariance f --header --dist",
        ",x,y\nx,2,1\ny,1,3",
    )
    done = run(f"{command} normal --mean -1,5", text)
    assert done.stdout.startswith(b"x,y\n")
    assert np.array_equal(
        table(done, skiprows=1), owen(2).multivariate_normal(8, [-1, 5], [[2, 1], [1, 3]])
    )
    assert run(f"{command} brownian -d 4", text).stdout.startswith(b"x_0,x_1,y_0,y_1\n")
    assert b"--mean has 3 values" in run(f"{command} normal --mean 1,2,3", text, 1).stderr


def test_a_correlation_needs_columns(run):
    assert (
        b"needs --column" in run("generate -n 2 -d 1 --dist normal --correlation f", "1", 1).stderr
    )
