"""Uses of the package that could give a wrong answer with no error."""

import copy
import pickle
import signal
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.stats import qmc

import quasirand
import quasirand.dask
import quasirand.scipy
from quasirand import Sobol


def test_a_net_ends_and_its_comments_may_be_any_bytes(tmp_path):
    (tmp_path / "net").write_bytes(b"# dnet\n# Universit\xe9\n2\n2\n8\n4\n9 6 3\n15 4 10\n")
    s = pickle.loads(pickle.dumps(Sobol(2, directions=tmp_path / "net")))
    assert s.uniform(8)[1].tolist() == [9 / 16, 15 / 16]
    for draw in s.uniform, lambda n: quasirand.dask.uniform(s, n):
        with pytest.raises(ValueError, match=r"2\^3 points"):
            draw(1)


def test_a_released_pickle_opens():
    s = Sobol.__new__(Sobol)
    recipe = {"d": 2, "first_dim": 0, "bits": 32, "scramble": "none", "seed": None, "replicate": 0}
    s.__setstate__(recipe | {"format": 1, "threads": None, "position": 2, "table": "2 1 0 1\n"})
    assert s.uniform(1).tolist() == [[0.75, 0.25]]


class Labelled(Sobol):
    __slots__ = ("unit",)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda s: pickle.loads(pickle.dumps(s))])
def test_a_subclass_keeps_its_attributes(duplicate):
    s = Labelled(2, "owen", 1)
    s.labels, s.unit = ["load", "span"], "kN"
    twin = duplicate(s)
    assert (type(twin), twin.labels, twin.unit) == (Labelled, s.labels, "kN")
    assert twin.labels is not s.labels and (twin.uniform(4) == s.uniform(4)).all()


def test_hidden_values_are_not_summed():
    with pytest.raises(ValueError, match="masked"):
        quasirand.integrate(lambda x: np.ma.sqrt(x[:, 0] - 0.5), 1, 64)


def test_pytorch_learns_of_a_refill():
    torch = pytest.importorskip("torch")
    s, weight = Sobol(2, "owen", 1), torch.ones(4, 2, requires_grad=True)
    noise = s.normal(4, out=torch.empty(4, 2))
    loss = (weight * noise).sum()
    s.normal(2, out=noise[:2])
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    with torch.inference_mode():
        assert (s.normal(4, out=torch.empty(4, 2), offset=0)[2:] == noise[2:]).all()


def test_threads_that_share_a_scipy_engine_get_different_points():
    engine = quasirand.scipy.Sobol(1, rng=1)
    with ThreadPoolExecutor(8) as threads:
        points = np.concatenate(list(threads.map(engine.random, [2**14] * 64)))
    assert len(np.unique(points)) == engine.num_generated == 2**20


@pytest.mark.parametrize("engine", [qmc.Sobol, quasirand.scipy.Sobol])
def test_the_engine_complains_as_scipys_does(engine):
    assert engine(0).random(4).shape == (4, 0)
    with pytest.warns(UserWarning, match="^The balance properties of Sobol' points") as caught:
        engine(2).random(3)
    assert caught[0].filename == __file__
    for call, words in [
        (lambda: engine(2**20 + 1), "^Maximum supported dimensionality"),
        (lambda: engine(-1), "^d must be a non-negative integer"),
        (lambda: engine(1, bits=65), "^Maximum supported 'bits' is 64"),
        (lambda: engine(1, bits=2).random(8), r"^At most 2\*\*2=4 distinct points"),
        (lambda: engine(1).fast_forward(1).random_base2(2), "^The balance properties"),
    ]:
        with pytest.raises(ValueError, match=words):
            call()


@pytest.mark.parametrize("d", [1, 21201])
def test_dask_draws_no_points(d):
    assert quasirand.dask.uniform(Sobol(d), 0).compute().shape == (0, d)


def test_the_origin_as_a_normal_gets_a_warning():
    for draw in [
        lambda s, **at: s.normal(2, **at),
        lambda s, **at: s.log_normal(2, **at),
        lambda s, **at: s.brownian(2, [1, 2], **at),
        lambda s, **at: quasirand.dask.normal(s, 2, chunks=1, **at).compute(),
    ]:
        with pytest.warns(quasirand.OriginWarning, match="scramble") as caught:
            draw(Sobol(2))
        assert [warning.filename for warning in caught] == [__file__]
        with warnings.catch_warnings(action="error"):
            draw(Sobol(2), offset=2)
            draw(Sobol(2, "shift"))
            Sobol(2).uniform(2)


def test_two_seeds_correlate_and_two_dimensions_do_not():
    def correlation(first, second):
        return abs(np.corrcoef(first.uniform(4096)[:, 0], second.uniform(4096)[:, 0])[0, 1])

    seeds = [correlation(Sobol(1, "owen", k), Sobol(1, "owen", k + 1)) for k in range(100)]
    assert 0.7 < np.mean(seeds) < 0.8
    assert correlation(Sobol(1, "owen", 1), Sobol(1, "owen", 1, first_dim=1)) < 0.01


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_a_large_draw(threads):
    # The system gives memory only for the pages that are written.
    s, out = Sobol(2, "owen", 1, bits=64, threads=threads), np.zeros((2**28, 2))
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    with pytest.raises(KeyboardInterrupt):
        s.log_normal(2**28, out=out)
    signal.signal(signal.SIGALRM, previous)
    assert (s.position, out[-1, -1]) == (0, 0)


def large_covariance():
    loadings = np.random.default_rng(1).normal(size=(1024, 1024))
    return loadings @ loadings.T


@pytest.mark.parametrize(
    ("d", "draw", "argument"),
    [
        (
            8000,
            lambda s, betas: s.sample(1, betas),
            lambda: [f"beta({1 + k / 999}, 2)" for k in range(8000)],
        ),
        (1024, lambda s, cov: s.multivariate_normal(1, np.zeros(1024), cov), large_covariance),
    ],
)
def test_ctrl_c_stops_the_work_before_a_draw(d, draw, argument):
    s, argument, handled = Sobol(d, "owen", 1), argument(), []

    def stop(*_):
        handled.append(time.process_time())
        raise KeyboardInterrupt

    previous, start = signal.signal(signal.SIGALRM, stop), time.process_time()
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    with pytest.raises(KeyboardInterrupt):
        draw(s, argument)
    signal.signal(signal.SIGALRM, previous)
    # The whole work takes several seconds of the processor's time.
    assert s.position == 0 and handled[0] - start < 1
