"""Paths and correlated normals from each front end, against NumPy's own linear algebra."""

import ctypes
from ctypes import c_uint64, c_void_p

import numpy as np
import pytest
from support import Generator

import quasirand.dask
from quasirand import Sobol

TIMES = [0.25, 0.3, 1.5]
COVARIANCE = [[0.04, -0.012], [-0.012, 0.09]]
OWEN = "--scramble owen --seed 1 -n 64"


def basket(**options):
    return Sobol(6, "owen", 1).brownian(64, TIMES, "pca", covariance=COVARIANCE, **options)


def linear_map(d, draw):
    """The matrix that takes a sequence's normals to the draw's values."""
    normals = Sobol(d, "owen", 1).normal(4 * d)
    return np.linalg.lstsq(normals, draw(Sobol(d, "owen", 1), 4 * d).reshape(4 * d, d))[0]


def test_a_multivariate_normal_is_close_to_numpys_principal_components():
    loadings = np.random.default_rng(1).normal(size=(40, 40))
    mean, cov = np.arange(40), loadings @ loadings.T
    actual = linear_map(40, lambda s, n: s.multivariate_normal(n, mean, cov) - mean)
    assert actual.T @ actual == pytest.approx(cov, abs=1e-10)
    best = np.cumsum(np.linalg.eigvalsh(cov)[::-1])
    assert (np.cumsum((actual**2).sum(axis=1)) > 0.9 * best).all()


@pytest.mark.parametrize("construction", ["bridge", "steps", "pca"])
def test_a_vega_by_bumping_sees_the_same_paths(construction):
    def paths(bump):
        volatilities = np.array([0.2 + bump, 0.2, 0.2])
        covariance = np.outer(volatilities, volatilities) * (np.eye(3) + 1) / 2
        times = np.arange(1, 25) / 24
        return Sobol(72, "owen", 1).brownian(1024, times, construction, covariance=covariance)

    for bump in 1e-8, -1e-6, 1e-4:
        assert abs(paths(bump) - paths(0)).max() < 1000 * abs(bump)


def rounded_covariances():
    rng = np.random.default_rng(1)
    v = np.float32([0.2, 0.35])
    yield v[:, None] * np.float32([[1, 0.3], [0.3, 1]]) * v
    for size in 5, 50, 300:
        singular = np.corrcoef(rng.normal(size=(size, size // 2)))
        yield from (singular.astype("f4"), singular.round(6))
    for _ in range(30):
        seen = rng.uniform(0, 1, 4)
        x = np.r_[seen, np.linspace(0, 3, 12)]
        kernel = np.exp(-0.5 * np.subtract.outer(x, x) ** 2 / 0.3**2)
        yield kernel - kernel[:, :4] @ np.linalg.solve(kernel[:4, :4], kernel[:4])


def test_covariances_that_rounding_has_spoilt_are_drawn_from():
    for cov in rounded_covariances():
        d = len(cov)
        actual = linear_map(d, lambda s, n, cov=cov, d=d: s.multivariate_normal(n, [0] * d, cov))
        scales = np.sqrt(abs(np.diag(cov)) + 1e-5 * cov.max())
        assert (abs(actual.T @ actual - cov) <= 1e-5 * np.outer(scales, scales)).all()


def test_an_impossible_covariance_says_how_far_off_it_is():
    cov = np.corrcoef(np.random.default_rng(1).normal(size=(50, 20))).round(3)
    with pytest.raises(ValueError, match=r"by \d\.\de-[34] as a correlation"):
        Sobol(50, "owen", 1).multivariate_normal(1, np.zeros(50), cov)


def test_increments_are_the_differences():
    assert basket().shape == (64, 2, 3)
    assert np.array_equal(basket(increments=True), np.diff(basket(), prepend=0))


@pytest.mark.parametrize(("assets", "steps"), [(1, 252), (5, 64)])
def test_pca_prices_as_well_as_the_exact_decomposition(assets, steps):
    times, covariance = np.arange(1, steps + 1) / steps, 0.04 * (np.eye(assets) + 1) / 2
    values, vectors = np.linalg.eigh(np.kron(covariance, np.minimum.outer(times, times)))
    exact = (vectors * np.sqrt(values)).T[::-1].astype("f4")
    drift = np.tile(0.03 * times, assets).astype("f4")

    def price(paths):
        average = 100 * np.exp(paths.reshape(4096, -1) + drift).mean(axis=1, dtype="f8")
        return np.exp(-0.05) * np.maximum(average - 100, 0).mean()

    sequences = [Sobol(assets * steps, "owen", seed) for seed in range(400)]
    theirs = np.std([price(s.normal(4096, dtype="f4", offset=0) @ exact) for s in sequences])
    ours = np.std(
        [
            price(s.brownian(4096, times, "pca", covariance=covariance, dtype="f4"))
            for s in sequences
        ]
    )
    print(f"{assets} x {steps}: {ours:.2e} against {theirs:.2e}")
    assert ours < 1.25 * theirs


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda s: s.brownian(1, TIMES, covariance=[[1, 0, 0], [0, 1, 0]]), "not square"),
        (lambda s: s.brownian(1, TIMES, covariance=[[1, 0], [0]]), "square matrix"),
        (lambda s: s.brownian(1, TIMES, covariance=COVARIANCE, factors=3), "2 rows"),
        (lambda s: s.brownian(1, TIMES, covariance=np.eye(3)), "d = 6"),
        (lambda s: s.brownian(1, TIMES, covariance=np.eye(2) * 1j), "real numbers"),
        (lambda s: s.multivariate_normal(1, [0, 0], COVARIANCE), "d = 6"),
        (lambda s: s.multivariate_normal(1, np.zeros(6), np.eye(6) - 0.3), "semi-definite"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(ValueError, match=cause):
        call(Sobol(6, "owen", 1))


@pytest.mark.parametrize("chunks", ["auto", 10, (7, 1, 2)])
def test_dask(chunks):
    s = Sobol(6, "owen", 1)
    lazy = quasirand.dask.brownian(s, 64, TIMES, "pca", covariance=COVARIANCE, chunks=chunks)
    assert np.array_equal(lazy.compute(), basket()) and s.position == 64
    lazy = quasirand.dask.multivariate_normal(s, 9, np.ones(6), np.eye(6) + 1, chunks=4, offset=0)
    expected = s.multivariate_normal(9, np.ones(6), np.eye(6) + 1, offset=0)
    assert np.array_equal(lazy.compute(), expected)


def test_the_programs_factors_and_normals(quasirand_cli, tmp_path):
    np.savetxt(tmp_path / "c", COVARIANCE)
    quasirand_cli(f"generate {OWEN} -d 6 --dist brownian --factors 2 --horizon 3 -o w.npy")
    expected = Sobol(6, "owen", 1).brownian(64, [1, 2, 3], factors=2)
    assert np.array_equal(np.load(tmp_path / "w.npy"), expected.reshape(64, 6))
    quasirand_cli(
        f"generate {OWEN} --dist normal --mean 5 --covariance c --layout dim-major -o z.npy"
    )
    expected = Sobol(2, "owen", 1).multivariate_normal(64, [5, 5], COVARIANCE)
    assert np.array_equal(np.load(tmp_path / "z.npy"), expected.T)


def test_the_c_extension(libraries):
    def pointer(array):
        return array.ctypes.data_as(c_void_p)

    library = ctypes.CDLL(libraries / "libcurand.so")
    g, times, covariance = (
        Generator(library, "curandCreateGeneratorHost", 201),
        np.array(TIMES),
        np.array(COVARIANCE),
    )
    assert g.attempt("quasirand_generate_correlated", "f4", 6)[0] == 103
    assert g.call("quasirand_set_scramble", 3, c_uint64(1), c_uint64(0)) == 0
    assert g.call("quasirand_set_brownian", pointer(times), 3, pointer(covariance), 2, 2, 0) == 0
    # A refusal keeps what was set.
    assert g.call("quasirand_set_brownian", pointer(times), 3, pointer(-covariance), 2, 2, 0) == 104
    assert g.call("quasirand_set_brownian", None, 3, None, 2, 0, 0) == 104
    actual = g.generate("quasirand_generate_correlated_double", "f8", 6 * 64)
    assert np.array_equal(actual.reshape(6, 64).T, basket().reshape(64, 6))
    assert g.call("quasirand_set_multivariate_normal", pointer(times), pointer(covariance), 2) == 0
    expected = Sobol(2, "owen", 1).multivariate_normal(
        4, TIMES[:2], COVARIANCE, dtype="f4", offset=64
    )
    assert np.array_equal(g.generate("quasirand_generate_correlated", "f4", 8), expected.T.ravel())
