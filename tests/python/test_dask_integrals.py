"""Integrals on a local cluster of processes."""

import os
import signal
import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

import quasirand

distributed = pytest.importorskip("dask.distributed")
lazy = pytest.importorskip("quasirand.dask")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": folder}
    with distributed.LocalCluster(n_workers=3, threads_per_worker=1, **options) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with distributed.Client(cluster) as client:
        yield client


def assert_same(f, *arguments, **options):
    spread = lazy.integrate(f, *arguments, seed=1, **options)
    alone = quasirand.integrate(f, *arguments, seed=1, **options)
    assert spread == alone and np.array_equal(spread.replicate_means, alone.replicate_means)


def test_it_gives_the_single_machines_result(client):
    assert_same(lambda x: 1e9 + x[:, 0] * x[:, 63], 64, 50_001, 3)
    assert_same(lambda z: z * z[:, :1], 3, coordinates="normal", method="median", atol=1e-3)
    paths = quasirand.Brownian([1, 2, 4], "pca", factors=2)
    assert_same(lambda w: w.max(axis=2), 6, coordinates=paths)
    assert_same(lambda x: x[:, 1], 2, 2, dtype="f4", bits=64)


def test_it_tunes_as_the_single_machine_does(client):
    options = {"seed": 1, "coordinates": "normal", "rtol": 1e-4}
    spread = lazy.integrate(lambda z: (z.sum(1) - 6).clip(0), 3, **options)
    assert spread.tuning and spread == quasirand.integrate(
        lambda z: (z.sum(1) - 6).clip(0), 3, **options
    )


def test_it_takes_any_distribution(client):
    mixed = ["integers(1, 7)", stats.gamma(2.5), SimpleNamespace(ppf=lambda u: u**3)]
    assert_same(lambda x: x.cumprod(axis=1), 3, coordinates=mixed)


def test_a_worker_reads_a_quantile_function_once(client, tmp_path):
    def ppf(u):
        # Only the look for the support's lower end asks for 0.
        if u[0] == 0:
            with (tmp_path / "readers").open("a") as readers:
                print(os.getpid(), file=readers)
        return u

    lazy.integrate(lambda x: x, 1, coordinates=SimpleNamespace(ppf=ppf))
    readers = (tmp_path / "readers").read_text().split()
    assert len(readers) == len(set(readers)) > 1


def test_a_lost_worker_changes_nothing(client, tmp_path):
    here = os.getpid()

    def die_once(x):
        if os.getpid() != here and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return x[:, 0] * x[:, 1]

    assert_same(die_once, 2, 2**16)
    assert (tmp_path / "died").exists()


def test_errors_are_the_single_machines(client):
    messages = []
    for integrate in lazy.integrate, quasirand.integrate:
        with pytest.raises(FloatingPointError, match="output") as raised:
            integrate(lambda x: np.where(x < 1e-5, np.nan, x), 2, 2**16, seed=1)
        messages.append(str(raised.value))
    assert messages[0] == messages[1]
    with pytest.raises(ValueError, match="shape changed"):
        lazy.integrate(lambda x: x[:, : 1 + (x[0, 0] < 0.5)], 2, seed=1)


def test_an_interrupt_cancels_the_tasks(client):
    def interrupt(done, planned):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as raised:
        lazy.integrate(lambda x: x, 1, 2**32, client=client, progress=interrupt)
    # The traceback still holds the futures, so only cancelling can have let them go.
    assert raised.tb is not None and not client.futures


def test_source_runs_on_the_workers_gpus(cuda, client):
    source = "__device__ double integrand(const Point& x, const double* p) { return p[0] * x[1]; }"
    assert_same(source, 2, 2**27, parameters=[3])


def test_it_needs_a_client():
    with pytest.raises(ValueError, match="Client"):
        lazy.integrate(lambda x: x, 1)


def test_a_worker_that_joins_during_a_round_gets_a_task_for_each_thread(tmp_path):
    def slow(x):
        (tmp_path / f"thread-{threading.get_ident()}").touch()
        time.sleep(0.1)
        return x[:, 0]

    async def join(address):
        workers.append(await distributed.Worker(address, nthreads=32))

    workers, options = [], {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.Client(processes=False, **options) as client:
        joining = threading.Timer(1, client.sync, (join, client.scheduler.address))
        joining.start()
        lazy.integrate(slow, 64, 2**16, seed=1)
        joining.join()
        client.sync(workers[0].close)
    assert len(list(tmp_path.glob("thread-*"))) >= 24
