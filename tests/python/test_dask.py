"""Lazy arrays, on a local scheduler and on a cluster of processes."""

import os
import signal
import time

import numpy as np
import pytest

from quasirand import Sobol

distributed = pytest.importorskip("dask.distributed")
lazy = pytest.importorskip("quasirand.dask")


@pytest.mark.parametrize("chunks", ["auto", 7, (33, 2), (-1, 1), ((1, 0, 99), (4, 0, 1))])
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("uniform", {"open": True, "dtype": "f4"}),
        ("normal", {"mean": 1, "stddev": 2}),
        ("log_normal", {"dtype": "f2"}),
        ("poisson", {"lam": 5}),
        ("raw", {}),
    ],
)
def test_any_chunking_equals_the_single_draw(chunks, name, arguments):
    s = Sobol(5, "owen", 1, bits=64, first_dim=2)
    s.seek(2**63)
    expected = getattr(s, name)(100, offset=2**63, **arguments)
    array = getattr(lazy, name)(s, 100, chunks=chunks, **arguments)
    assert array.dtype == expected.dtype and np.array_equal(array.compute(), expected)
    assert s.position == 2**63 + 100


def test_it_is_lazy_and_checks_at_once():
    s = Sobol(4)
    huge = lazy.uniform(s, 2**32, chunks=(2**22, 2), offset=0)
    assert np.array_equal(huge[-3:].compute(), s.uniform(3, offset=2**32 - 3))
    assert lazy.raw(s, 8).name != lazy.raw(s, 8).name
    for bad in lambda: lazy.uniform(s, 2**32), lambda: lazy.poisson(s, 1, -1):
        with pytest.raises(ValueError):
            bad()
    assert s.position == 16


def test_a_cluster_that_loses_a_worker(tmp_path):
    def die_once(block, block_id):
        time.sleep(0.02)
        if block_id[0] == 20 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    s = Sobol(8, "owen")
    array = lazy.normal(s, 2**16, chunks=(2**10, 8), offset=0)
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with (
        distributed.LocalCluster(n_workers=3, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster),
    ):
        result = array.map_blocks(die_once, meta=array._meta).compute()
    assert (tmp_path / "died").exists() and np.array_equal(result, s.normal(2**16))
