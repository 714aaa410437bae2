"""Integrals of many outputs, in other frameworks' arrays, and with progress."""

import dataclasses
import json
import pickle
import signal

import numpy as np
import pytest

from quasirand import Brownian, BudgetWarning, Estimate, Sobol, integrate

POWERS = np.arange(1, 4)


def powers(x):
    return x[:, :1] ** POWERS * x[:, 1:2]


def test_many_outputs_give_arrays():
    result = integrate(powers, 2, 1000, replicates=5, seed=1)
    points = [Sobol(2, "owen", 1, r).uniform(1000, open=True) for r in range(5)]
    means = np.array([powers(x).mean(axis=0) for x in points])
    np.testing.assert_allclose(result.replicate_means, means, rtol=1e-14, strict=True)
    for k in range(3):
        alone = integrate(lambda x, k=k: powers(x)[:, k], 2, 1000, replicates=5, seed=1)
        numbers = result.estimate, result.standard_error, *result.interval
        assert [x[k] for x in numbers] == [alone.estimate, alone.standard_error, *alone.interval]
        assert np.array_equal(alone.replicate_means, result.replicate_means[:, k])
    assert result == integrate(lambda x: np.asfortranarray(powers(x)), 2, 1000, 5, seed=1)
    assert result != integrate(powers, 2, 1000, replicates=5, seed=2)


def test_a_scalar_estimate_is_plain_data():
    result = integrate(lambda x: x, 1, 64, seed=1)
    fields = json.loads(json.dumps(dataclasses.asdict(result)))
    assert (
        " ".join(fields)
        == "estimate standard_error interval points replicates stop seed evaluations tuning"
    )
    made = Estimate(**fields | {"interval": tuple(fields["interval"])})
    assert type(result.estimate) is float and made == result and hash(made) == hash(result)
    assert not hasattr(made, "replicate_means")
    copy = pickle.loads(pickle.dumps(result))
    assert copy == result and np.array_equal(copy.replicate_means, result.replicate_means)


def test_the_median():
    result = integrate(powers, 2, 256, seed=1, method="median", bits=64)
    points = [Sobol(2, "lms", 1, r, bits=64).uniform(256, open=True) for r in range(16)]
    means = np.sort([powers(x).mean(axis=0) for x in points], axis=0)
    np.testing.assert_allclose(result.estimate, np.median(means, axis=0), rtol=1e-14)
    np.testing.assert_allclose(result.interval, means[[3, 12]], rtol=1e-14)


def changing():
    widths = iter(range(2, 100))
    return lambda x: np.zeros((len(x), next(widths)))


@pytest.mark.parametrize(
    ("f", "options", "error", "cause"),
    [
        (changing(), {"n": 2**16}, ValueError, "shape changed between batches, from 2 to 3"),
        (lambda x: np.array([x[:, 0]] * 8), {}, ValueError, "one value for each row"),
        (lambda x: x[:, 0] * x[:, 1:], {}, ValueError, "shape changed"),
        (lambda x: x[:, :, None], {}, ValueError, r"the shape \(128, 2, 1\)"),
        (lambda x: x[:, :0], {}, ValueError, "1 to 1024 outputs, not 0"),
        (lambda x: np.zeros((len(x), 1025)), {}, ValueError, "1 to 1024 outputs"),
        (lambda x: x * [1, np.inf], {}, FloatingPointError, "output 1 .* point 0 of replicate 0"),
        (lambda x: None, {}, TypeError, "f must return real values, not None"),
        (None, {}, TypeError, "f must be a function"),
        (powers, {"method": None}, TypeError, "method must be 'mean' or 'median', not None"),
        (powers, {"atol": np.ones(2)}, ValueError, "2 tolerances, but the integrand has 3"),
        (powers, {"rtol": "1e-3"}, TypeError, "rtol must be real numbers"),
        (powers, {"confidence": None}, TypeError, "confidence must be one real number"),
        (powers, {"method": "mode"}, ValueError, "'mean', 'median'"),
        (powers, {"method": "median", "replicates": 4}, ValueError, "at least 6 replicates"),
        (powers, {"coordinates": "gaussian"}, ValueError, "gaussian"),
        (powers, {"outputs": 3}, ValueError, "outputs is for source"),
        (powers, {"arrays": "jax"}, ValueError, "'torch' or 'cupy'"),
        (powers, {"arrays": "cupy", "device": "cpu"}, ValueError, "needs a GPU"),
        (powers, {"progress": "yes"}, TypeError, "progress"),
        ("", {"arrays": "torch"}, ValueError, "given as a function"),
    ],
)
def test_mistakes_are_named(f, options, error, cause):
    with pytest.raises(error, match=cause):
        integrate(f, 2, **{"n": 8} | options)


def test_progress(capsys):
    seen = []
    with pytest.warns(BudgetWarning):
        integrate(powers, 2, 2**15, replicates=2, atol=0, progress=lambda *now: seen.append(now))
    assert seen == [(2048, 2048), (17408, 32768), (32768, 32768), (49152, 65536), (65536, 65536)]
    assert capsys.readouterr() == ("", "")
    integrate(powers, 2, 2048, replicates=2, progress=True)
    assert "\r4,096 of 4,096 points in " in capsys.readouterr().err


def interrupt_endless(f, **options):
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    seen = []

    def set_alarm(done, planned):
        if not seen:
            signal.setitimer(signal.ITIMER_REAL, 0.05)
        seen.append(done)

    with pytest.raises(KeyboardInterrupt):
        integrate(f, 2, 2**59, bits=64, progress=set_alarm, **options)
    signal.signal(signal.SIGALRM, previous)


def test_ctrl_c_stops_a_function():
    interrupt_endless(powers)


def test_ctrl_c_stops_source(cuda):
    interrupt_endless("__device__ double integrand(const Point& x, const double*) { return x[0]; }")


def check_arrays(module, arrays, device, is_in_place):
    """`is_in_place` says whether an array is the framework's, and on the device."""

    def f(z):
        assert is_in_place(z)
        return module.stack([z[:, 0] * z[:, 1], z[:, 0] > 1, 1e6 + z[:, 1]], 1)

    def on_host(z):
        return np.stack([z[:, 0] * z[:, 1], z[:, 0] > 1, 1e6 + z[:, 1]], 1)

    there = {"arrays": arrays, "device": device}
    for n, dtype in (2, "f8"), (3, "f8"), (2**20 + 5, "f4"):
        common = {"d": 2, "n": n, "replicates": 2, "seed": 1, "coordinates": "normal"}
        actual = integrate(f, **common, dtype=dtype, **there).replicate_means
        expected = integrate(on_host, **common, dtype=dtype).replicate_means
        np.testing.assert_allclose(actual, expected, rtol=1e-15, atol=1e-12)
    assert integrate(lambda x: 0 * x[:, 0] + 0.1, 1, 1000, **there).estimate == 0.1

    for coordinates in Brownian([1, 2, 4], factors=2), ["gamma(2, 1)", "poisson(3)"] * 3:
        common = {"d": 6, "n": 100, "seed": 1, "coordinates": coordinates}
        actual = integrate(lambda w: w[:, 0] * w[:, 1], **common, **there).replicate_means
        expected = integrate(lambda w: w[:, 0] * w[:, 1], **common).replicate_means
        np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-12)

    common = {"d": 3, "n": 1024, "seed": 1, "coordinates": ["normal", "gamma(2, 1)", "uniform"]}
    actual, expected = (
        integrate(lambda x: (x.sum(1) - 12).clip(0), **common, **options) for options in (there, {})
    )
    assert actual.tuning and actual.estimate == pytest.approx(expected.estimate, rel=1e-6)

    messages = []
    for where, options in (module.where, there), (np.where, {}):
        with pytest.raises(FloatingPointError, match="output") as raised:
            integrate(lambda x, where=where: where(x < 0.001, np.nan, x), 2, seed=1, **options)
        messages.append(str(raised.value))
    assert messages[0] == messages[1]
    for bad, error, cause in [
        (lambda x: np.zeros(len(x)), TypeError, "not ndarray"),
        (lambda x: 1j * x, TypeError, "complex"),
        (lambda x: 0 * x + 1e308, FloatingPointError, "overflows"),
    ]:
        with pytest.raises(error, match=cause):
            integrate(bad, 1, 64, **there)


def test_pytorch_on_the_cpu():
    torch = pytest.importorskip("torch")
    check_arrays(torch, "torch", "cpu", lambda x: x.is_cpu)


def test_pytorch_on_the_gpu(cuda):
    torch = pytest.importorskip("torch")
    with torch.cuda.stream(torch.cuda.Stream()):
        check_arrays(torch, "torch", None, lambda x: x.is_cuda)


def test_cupy(cuda):
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True):
        check_arrays(cupy, "cupy", "cuda", lambda x: isinstance(x, cupy.ndarray))


def test_a_gpu_still_gives_numpy_arrays(cuda):
    assert integrate(powers, 2, seed=1, device="cuda") == integrate(powers, 2, seed=1)
