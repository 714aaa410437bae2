"""A case of each of Sobol's draws, in D dimensions, for the PyTorch and JAX modules to match."""

import inspect

import numpy as np
import pytest

from quasirand import Brownian, Copula, MultivariateNormal, Sobol

D = 6
CASES = [
    ("uniform", (), {"dtype": "float32"}),
    ("uniform", (), {"dtype": "float16", "open": True}),
    ("normal", (1, 2.5), {"dtype": "float32"}),
    ("normal", (), {"dtype": "float64", "stddev": 0.1}),
    ("log_normal", (0.1, 0.3), {"dtype": "float32"}),
    ("uniform", (), {"dtype": "float32", "low": -2.5, "high": 3}),
    ("uniform", (), {"dtype": "float64", "high": np.arange(1, D + 1) / 7, "open": True}),
    ("normal", (list(range(D)), np.linspace(0.1, 1, D)), {"dtype": "float32"}),
    ("log_normal", (0.1, (0.1, 0.2, 0.3) * 2), {"dtype": "float32"}),
    ("poisson", (3.5,), {"dtype": "uint32"}),
    ("poisson", (3.5,), {"dtype": "int32"}),
    ("sample", ("gamma(2.5, 1)",), {"dtype": "float32"}),
    ("sample", (["beta(2, 5)", "integers(-3, 3)", "normal"] * 2,), {"dtype": "float64"}),
    ("sample", ("categorical(1, 2, 3)",), {"dtype": "int8"}),
    (
        "sample",
        (Brownian([0.1, 0.5, 2], "pca", covariance=[[2, 1], [1, 2]]),),
        {"dtype": "float32"},
    ),
    ("sample", (MultivariateNormal(np.arange(D), np.eye(D) + 0.5),), {"dtype": "float64"}),
    (
        "sample",
        (Copula(["gamma(2, 1)", "poisson(3)"] * 3, (np.eye(D) + 1) / 2),),
        {"dtype": "float32"},
    ),
    ("sample", (["gamma(2, 1)", Brownian([1, 3], factors=2), "poisson(3)"],), {"dtype": "float64"}),
    ("raw", (), {"dtype": "uint8"}),
    ("raw", (), {"dtype": "uint32"}),
    ("brownian", (np.arange(1, D + 1) / 7,), {"dtype": "float32"}),
    ("brownian", ([0.1, 0.5, 2], "steps"), {"dtype": "float64", "factors": 2}),
    (
        "brownian",
        ([0.1, 0.5, 2], "pca"),
        {"dtype": "float32", "covariance": [[2, 1], [1, 2]], "increments": True},
    ),
    ("brownian", ([1, 3], "bridge"), {"dtype": "float64", "covariance": np.eye(3) + 0.1}),
    ("brownian", (range(1, D + 1), "steps"), {"dtype": "float32", "increments": True}),
    ("multivariate_normal", (np.arange(D), np.eye(D) + 0.5), {"dtype": "float32"}),
    ("multivariate_normal", ([0.1] * D, [[2] * D] * D), {"dtype": "float64"}),
]
every_draw = pytest.mark.parametrize(("method", "arguments", "keywords"), CASES)
# Each method's first case, in replicates.
REPLICATED = {name: (name, given, named | {"replicates": 3}) for name, given, named in CASES[::-1]}
every_draw_and_replicates = pytest.mark.parametrize(
    ("method", "arguments", "keywords"), [*CASES, *REPLICATED.values()]
)


def assert_has_every_draw(owner):
    """`owner` has each of Sobol's draws with each of its parameters, and each has a case."""
    methods = inspect.getmembers(Sobol, inspect.isfunction)
    parameters = {name: set(inspect.signature(method).parameters) for name, method in methods}
    draws = {name for name in parameters if name[0] != "_" and "n" in parameters[name]}
    assert draws == {case[0] for case in CASES}
    for name in draws:
        offered = inspect.signature(getattr(owner, name)).parameters
        assert parameters[name] - set(offered) <= {"self", "out", "device"}, name


def assert_same(actual, expected):
    actual = np.asarray(actual)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    assert actual.tobytes() == expected.tobytes()
