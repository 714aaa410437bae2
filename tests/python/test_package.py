"""The Python package on the CPU, and on the test double."""

import multiprocessing
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import integrate
from scipy.stats import qmc
from support import ROOT, sh

import quasirand
import quasirand.scipy
from quasirand import Sobol

needs_unix = pytest.mark.skipif(sys.platform == "win32", reason="needs Unix")

# Sobol(2, "owen", seed=5, replicate=1, bits=64, first_dim=3) at point 9, from release 0.1.0.
PICKLE_FORMAT_1 = (
    "80049598000000000000008c10717561736972616e642e5f736f626f6c948c05536f626f6c9493942981947d9428"
    "8c06666f726d6174944b018c0774687265616473944e8c08706f736974696f6e944b098c0164944b028c09666972"
    "73745f64696d944b038c0462697473944b408c08736372616d626c65948c046f77656e948c0473656564944b058c"
    "097265706c6963617465944b018c057461626c65944e75622e"
)


def test_known_answers_are_the_rust_librarys():
    lines = (ROOT / "tests/vectors/known-answers.txt").read_text().splitlines()
    for bits, scramble, name, dtype, dimension, index, value in map(str.split, lines[3:]):
        keys = () if scramble == "none" else (7, 2)
        s, size = (
            Sobol(1, scramble, *keys, bits=int(bits), first_dim=int(dimension)),
            int(dtype[1:]) // 8,
        )
        own = {"uniform-open": {"open": True}, "poisson": {"lam": 431.5}}.get(name, {})
        draw = getattr(s, name.removesuffix("-open").replace("-", "_"))
        assert draw(1, dtype=f"{dtype[0]}{size}", offset=int(index), **own).view(f"u{size}") == int(
            value, 16
        )


def test_draws_advance_unless_given_an_offset():
    s, whole = Sobol(3), Sobol(3).uniform(8)
    assert whole.shape == (8, 3) and whole.dtype == "f8" and s.seed is None
    assert np.array_equal(s.uniform(3), whole[:3]) and np.array_equal(
        s.uniform(2, offset=6), whole[6:]
    )
    assert s.raw(0).dtype == s.poisson(0, 1).dtype == "u4" and s.position == 3
    s.seek(5)
    assert np.array_equal(s.uniform(np.int64(3)), whole[5:])
    last = Sobol(1, bits=64)
    last.seek(2**64 - 1)
    assert last.raw(1) == 1 and pickle.loads(pickle.dumps(last)).position == 2**64


def test_a_drawn_seed_repeats():
    s = Sobol(2, "lms")
    assert s.seed != Sobol(2, "lms").seed and np.array_equal(
        s.raw(4), Sobol(2, "lms", s.seed).raw(4)
    )


def test_pickles_keep_the_position_and_the_table(tmp_path):
    (tmp_path / "table").write_text("\ufeff2,1,0,1\r\n3,2,1,1,1\r\n", "utf-8", newline="")
    s = Sobol(3, "owen", directions=tmp_path / "table")
    s.normal(5)
    (tmp_path / "table").unlink()
    assert np.array_equal(pickle.loads(pickle.dumps(s)).raw(9), s.raw(9))
    stored = pickle.loads(bytes.fromhex(PICKLE_FORMAT_1))
    assert np.array_equal(stored.raw(4), Sobol(2, "owen", 5, 1, 64, first_dim=3).raw(4, offset=9))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(50, 3), (1, 3), (50, 1), (0, 3)])
def test_out_is_filled_in_place(order, shape):
    out = np.zeros(shape, "f4", order)
    assert Sobol(shape[1]).normal(shape[0], out=out) is out
    assert np.array_equal(out, Sobol(shape[1]).normal(shape[0], dtype=np.float32))


def test_several_factors():
    s, times = Sobol(6, "owen", 1), [0.5, 0.7, 2]
    paths = s.brownian(2**12, times, factors=2, offset=0)
    assert paths.shape == (2**12, 2, 3)
    assert np.allclose(
        np.cov(paths.reshape(-1, 6).T),
        np.kron(np.eye(2), np.minimum.outer(times, times)),
        atol=0.01,
    )
    assert np.array_equal(
        s.brownian(2**12, times, factors=2, out=np.empty((6, 2**12)).T.reshape(-1, 2, 3)), paths
    )
    sums = np.cumsum(Sobol(4).normal(9), axis=1)
    assert np.array_equal(Sobol(4).brownian(9, [1, 2, 3, 4], construction="steps"), sums)


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda s: s.uniform(4, out=np.empty((3, 4))), ValueError, r"shape \(4, 3\)"),
        (lambda s: s.uniform(4, out=np.empty((4, 6))[:, ::2]), ValueError, "contiguous"),
        (lambda s: s.uniform(4, out=np.empty((4, 3))[::-1]), ValueError, "contiguous"),
        (lambda s: s.uniform(4, out=np.broadcast_to(0.0, (4, 3))), ValueError, "read-only"),
        (
            lambda s: s.uniform(4, out=np.empty(97, "u1")[1:].view("f8").reshape(4, 3)),
            ValueError,
            "aligned",
        ),
        (lambda s: s.uniform(4, out=np.empty((4, 3), ">f8")), TypeError, "cannot be generated"),
        (lambda s: s.uniform(4, out=np.empty((4, 3), object)), TypeError, "cannot be generated"),
        (lambda s: s.uniform(4, out=np.empty((4, 3)), dtype="f4"), TypeError, "out holds float64"),
        (lambda s: s.uniform(4, out=[]), TypeError, "not list"),
        (lambda s: s.uniform(4, dtype=int), TypeError, "int64"),
        (lambda s: s.uniform(4, dtype="u4"), ValueError, "not u32"),
        (lambda s: s.uniform(-1), ValueError, "n must be"),
        (lambda s: s.uniform(1e3), TypeError, "n must be an integer"),
        (lambda s: s.uniform(2**40), ValueError, "bits=64"),
        (lambda s: s.uniform(1, device="tpu"), ValueError, "cuda:N"),
        (lambda s: s.uniform(1, device="cuda:99"), RuntimeError, "cuda"),
        (lambda s: s.normal(1, stddev=-1), ValueError, "stddev"),
        (lambda s: s.poisson(1, np.nan), ValueError, "lambda"),
        (lambda s: s.brownian(1, [1]), ValueError, "factors"),
        (lambda s: s.normal(1, np.ones(2)), ValueError, "mean must be one"),
        (lambda s: s.brownian(1, [3, 2, 1]), ValueError, "rise"),
        (lambda s: s.brownian(1, [1, 2, 3], "walk"), ValueError, "'bridge'"),
        (lambda s: s.seek(2**32 + 1), ValueError, "index"),
        (lambda s: Sobol(0), ValueError, "at least 1"),
        (lambda s: Sobol(1, seed=1), ValueError, "needs a scramble"),
        (lambda s: Sobol(1, True), TypeError, "'owen'"),
        (lambda s: Sobol(1, "owen", -1), ValueError, "seed"),
        (lambda s: Sobol(1, bits=30), ValueError, "32 or 64"),
        pytest.param(
            lambda s: Sobol(1, directions="/dev/zero"), ValueError, "64 MiB", marks=needs_unix
        ),
    ],
)
def test_refusals_name_the_cause_and_keep_the_position(call, error, cause):
    s = Sobol(3)
    with pytest.raises(error, match=cause):
        call(s)
    assert s.position == 0


def test_the_gil_is_released():
    s, out, started = Sobol(1, threads=1), np.zeros((2**25, 1)), threading.Event()
    worker = threading.Thread(target=lambda: (started.set(), s.log_normal(2**25, out=out)))
    worker.start()
    started.wait()
    saw_it_half_done = False
    while worker.is_alive():
        first = out[0, 0]
        saw_it_half_done |= first > 0 and out[-1, 0] == 0
    assert saw_it_half_done


def test_threads_get_disjoint_points():
    s = Sobol(1)
    words = np.vstack(list(ThreadPoolExecutor(8).map(s.raw, [2**12] * 64)))
    assert len(np.unique(words)) == s.position == 2**18


@needs_unix
def test_a_forked_child_can_draw_on_threads():
    s = Sobol(4, threads=4)
    expected = s.poisson(2**20, 5, offset=0)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(not np.array_equal(s.poisson(2**20, 5), expected)), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_the_scipy_engine():
    ours, theirs = quasirand.scipy.Sobol(5, scramble=False), qmc.Sobol(5, scramble=False)
    assert isinstance(ours, qmc.QMCEngine) and np.array_equal(
        ours.random_base2(4), theirs.random_base2(4)
    )
    assert np.array_equal(ours.fast_forward(7).random(9), theirs.fast_forward(7).random(9))
    assert np.array_equal(ours.reset().integers(10, n=8), theirs.reset().integers(10, n=8))
    with pytest.raises(ValueError, match="power of two"):
        ours.random_base2(2)
    with pytest.warns(UserWarning, match="power of 2"):
        ours.reset().random(3)
    with pytest.raises(ValueError, match="bits"):
        quasirand.scipy.Sobol(1, bits=3).random(16)
    for source in {"rng": 1}, {"seed": 1}:
        assert np.array_equal(*(quasirand.scipy.Sobol(2, **source).random(4) for _ in range(2)))

    covariance = [[2, 1], [1, 3]]
    normal = qmc.MultivariateNormalQMC([0, 0], covariance, engine=quasirand.scipy.Sobol(2, rng=1))
    assert np.allclose(np.cov(normal.random(2**12).T), covariance, atol=0.01)
    result = integrate.qmc_quad(
        lambda x: x[0] * x[1], [0, 0], [1, 2], qrng=quasirand.scipy.Sobol(2, rng=1)
    )
    assert abs(result.integral - 1) < 1e-4 and 0 < result.standard_error < 1e-4


def test_integrate():
    def f(x):
        return np.prod(x * np.exp(x), axis=1)

    result = quasirand.integrate(f, 2, n=2**10, replicates=4, seed=1)
    means = [f(Sobol(2, "owen", 1, r).uniform(2**10, open=True)).mean() for r in range(4)]
    assert result.estimate == pytest.approx(np.mean(means), rel=1e-14) and result.stop == "count"
    assert result.standard_error == pytest.approx(np.std(means, ddof=1) / 2, rel=1e-8)
    drawn = quasirand.integrate(f, 2, atol=1e-5)
    assert drawn.stop == "tolerance" and drawn == quasirand.integrate(
        f, 2, atol=1e-5, seed=drawn.seed
    )
    with pytest.warns(quasirand.BudgetWarning):
        assert quasirand.integrate(f, 2, n=2**11, rtol=1e-12).stop == "budget"
    tail = quasirand.integrate(lambda z: z[:, 0] > 1, 1, coordinates="normal", dtype="f4", seed=1)
    assert tail.estimate == pytest.approx(0.158655, abs=1e-4)
    for bad, error, cause in [
        (
            lambda x: np.where(x[:, 0] < 0.01, np.nan, 0),
            FloatingPointError,
            r"point \d+ of replicate 0: x = \[0.00",
        ),
        (lambda x: x.sum(), ValueError, "one value for each row"),
        (lambda x: 1j * x[:, 0], TypeError, "complex"),
        (lambda x: 1 / 0, ZeroDivisionError, "zero"),
    ]:
        with pytest.raises(error, match=cause):
            quasirand.integrate(bad, 2, seed=1)
    with pytest.raises(ValueError, match=r"x\[:, j\]"):
        quasirand.integrate(lambda x: x[0] * x[1], 16, n=16)


def test_the_examples():
    prices = [
        float(line.split()[1])
        for line in sh(sys.executable, ROOT / "examples/asian.py").splitlines()
    ]
    assert np.allclose(prices, [5.6204344318, 5.8368], atol=0.001, rtol=0)
