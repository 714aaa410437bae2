"""Distributions through each front end: the package, Dask, the program and the C libraries."""

import csv
import ctypes
import io
import math
import shlex
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import stats
from support import Generator

import quasirand
import quasirand.dask

DESIGN = ["uniform(10,20)", "gamma(2.5,1)", "integers(1,5)"]


def sobol(d=3, **options):
    return quasirand.Sobol(d, "owen", 1, **options)


def test_arrays_are_shorthand_for_a_list():
    listed = sobol().sample(64, ["normal(1,2)", "normal(2,2)", "normal(3,2)"])
    assert (sobol().normal(64, [1, 2, 3], 2) == listed).all()
    assert (listed[:, 1] == sobol().normal(64, 2, 2)[:, 1]).all()
    listed = sobol().sample(64, ["uniform(0,1)", "uniform(0,2)", "uniform(0,3)"])
    assert (sobol().uniform(64, high=np.arange(1, 4)) == listed).all()
    with pytest.raises(ValueError, match="mean must be one number or 3"):
        sobol().normal(1, [1, 2])


@pytest.mark.parametrize(
    "dist",
    [
        stats.norm(1000, 1e-6),
        stats.beta(2, 5),
        stats.t(4),
        stats.lognorm(0.5),
        stats.uniform(-1, 2),
        stats.triang(0.3),
        stats.truncnorm(-1, 2),
        stats.trapezoid(0.2, 0.7),
        # These four round a small probability, or a value beside a bound.
        stats.truncnorm(0.1, 2),
        stats.halfnorm(),
        stats.powernorm(4.5),
        stats.mielke(10.4, 4.6),
        stats.rv_histogram(([1, 0, 3], [0, 1, 2, 3]), density=False),
        SimpleNamespace(ppf=lambda u: -np.log1p(-u)),
    ],
)
def test_quantile_functions(dist):
    expected = dist.ppf(sobol().uniform(4096, open=True))
    np.testing.assert_allclose(sobol().sample(4096, dist), expected, rtol=1e-9, atol=1e-10)
    np.testing.assert_allclose(sobol().sample(4096, dist, dtype="f4"), expected, 1e-5, 1e-5)


@pytest.mark.parametrize(
    "dist",
    [stats.Normal(mu=3, sigma=2), stats.Uniform(a=1, b=4), stats.exp(0.5 * stats.Normal())],
    ids=["normal", "uniform", "transformed"],
)
def test_scipys_random_variables(dist):
    expected = dist.icdf(sobol().uniform(4096, open=True))
    np.testing.assert_allclose(sobol().sample(4096, dist), expected, rtol=1e-9, atol=1e-9)


def test_a_function_may_take_only_numbers():
    dist = SimpleNamespace(ppf=lambda u: -math.log(1 - u), isf=lambda t: -math.log(t))
    expected = sobol().sample(4096, "exponential(1)")
    np.testing.assert_allclose(sobol().sample(4096, dist), expected, rtol=1e-9)
    # It refuses 1, but still has the end that it gives for 0.
    assert quasirand.Sobol(1).sample(1, dist)[0, 0] == pytest.approx(2**-33, rel=1e-5)


def test_an_object_that_is_listed_often_has_one_table():
    values = sobol(21201).sample(4, [SimpleNamespace(ppf=np.sqrt)] * 21201)
    np.testing.assert_allclose(values**2, sobol(21201).uniform(4, open=True), rtol=1e-10)


def test_u_stops_short_of_1_without_isf():
    dist = SimpleNamespace(ppf=lambda u: -np.log1p(-u))
    last = quasirand.Sobol(1, bits=64).sample(1, dist, offset=0xAAAA_AAAA_AAAA_AAAA)
    assert last[0, 0] == pytest.approx(53 * np.log(2))


def test_equal_frozen_distributions_share_a_table(monkeypatch):
    first = sobol().sample(8, stats.gamma(3.25, scale=2))
    again = stats.gamma(a=3.25, loc=0, scale=2)
    monkeypatch.setattr(again, "ppf", None)
    assert (sobol().sample(8, again) == first).all()


@pytest.mark.parametrize("family", [stats.norm, stats.poisson])
def test_a_wrapper_is_not_taken_for_the_family_that_it_holds(family):
    wrappers = [SimpleNamespace(dist=family, ppf=lambda u, m=m: m + u) for m in (100, 200)]
    means = sobol().sample(1024, [*wrappers, stats.norm()]).mean(axis=0)
    assert means == pytest.approx([100.5, 200.5, 0], abs=0.01)


@pytest.mark.parametrize("is_frozen", [False, True])
def test_a_subclass_of_scipys_may_change(is_frozen):
    class Scaled(stats.rv_continuous):
        scale = 1.0

        def _ppf(self, u):
            return self.scale * u

    dist = Scaled()() if is_frozen else Scaled()
    before = sobol().sample(8, dist)
    Scaled.scale = 100.0
    np.testing.assert_allclose(sobol().sample(8, dist), 100 * before, rtol=1e-9)


def test_scipys_discrete_laws_become_ours():
    theirs = [stats.poisson(3), stats.binom(9, 0.5), stats.randint(1, 7, loc=2)]
    ours = ["poisson(3)", "binomial(9,0.5)", "integers(3,9)"]
    assert (sobol().sample(64, theirs, dtype="i1") == sobol().sample(64, ours)).all()
    assert (sobol().poisson(64, 3, dtype="i8") == sobol().poisson(64, 3)).all()


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ("gama(1,1)", 'no distribution is called "gama"'),
        ("gamma(-1,1)", "gamma: shape must be"),
        (stats.geom(1e-7), "reach more than 1,048,576 values"),
        (stats.Normal(mu=[1, 2]), "array parameters"),
        (stats.gamma(-1), "not valid"),
        (SimpleNamespace(ppf=lambda u: np.sin(7 * u) + 9), "falls"),
        (SimpleNamespace(ppf=lambda u: np.sqrt(u - 0.1)), "not finite"),
        (SimpleNamespace(ppf=lambda u: np.ma.masked_less(u, 0.1)), "not finite"),
        (SimpleNamespace(ppf=lambda u: u + 1j), "complex"),
        (SimpleNamespace(ppf=lambda u: 1 / 0), "ZeroDivisionError"),
    ],
)
def test_errors_name_the_dimension_and_the_cause(second, cause):
    with pytest.raises(ValueError, match=f"dimension 1: .*{cause}"):
        sobol().sample(1, ["normal", second, "normal"])


def test_dask_follows():
    for dist in DESIGN, f"[{','.join(DESIGN)}]", [stats.norm(), *DESIGN[1:]], "beta(2,3)":
        lazy = quasirand.dask.sample(sobol(), 100, dist, chunks=(30, 2))
        assert (lazy.compute() == sobol().sample(100, dist)).all()
    lazy = quasirand.dask.normal(sobol(), 9, [1, 2, 3], chunks=(5, 1))
    assert (lazy.compute() == sobol().normal(9, [1, 2, 3])).all()


def test_dask_keeps_the_list_that_it_was_given():
    dist = list(DESIGN)
    lazy = quasirand.dask.sample(sobol(), 9, dist)
    dist.reverse()
    assert (lazy.compute() == sobol().sample(9, DESIGN)).all()


def test_dask_keeps_the_object_that_it_was_given():
    class Scaled:
        scale = 1.0

        def ppf(self, u):
            return self.scale * u

    dist = Scaled()
    lazy, expected = quasirand.dask.sample(sobol(), 8, dist), sobol().sample(8, dist)
    dist.scale = 100.0
    assert (lazy.compute() == expected).all()


def test_the_programs_columns(quasirand_cli):
    names = ["=1+1", 'a,"b"', "lanes"]
    columns = shlex.join(
        f"--column={name}={form}" for name, form in zip(names, DESIGN, strict=True)
    )
    command = f"generate -n 64 --scramble owen --seed 1 {columns}"
    header, *rows = csv.reader(io.StringIO(quasirand_cli(f"{command} --header").stdout.decode()))
    assert header == ["'=1+1", *names[1:]]
    assert {row[2] for row in rows} == {"1", "2", "3", "4"}
    assert (np.array(rows, float) == sobol().sample(64, DESIGN)).all()

    long = quasirand_cli(f"{command.replace('-n 64', '-n 2^17')} --layout dim-major --format bin")
    assert (sobol().sample(2**17, DESIGN) == np.frombuffer(long.stdout).reshape(3, -1).T).all()
    assert b"each of the 2 dimensions" in quasirand_cli(f"{command} -d 2", status=1).stderr


def test_the_programs_forms_and_plots(quasirand_cli, tmp_path):
    text = quasirand_cli("generate -d 3 -n 8 --scramble owen --seed 1 --dist beta(2,5)").stdout
    assert (np.loadtxt(io.BytesIO(text), delimiter=",") == sobol().sample(8, "beta(2,5)")).all()
    quasirand_cli("plot -n 64 --column <load\x01&>=gamma(2,1) --column lanes=poisson(3) -o p.svg")
    labels = {text.strip() for text in ElementTree.parse(tmp_path / "p.svg").getroot().itertext()}
    assert labels > {"<load &>", "lanes"}


def test_the_c_extension(libraries):
    library = ctypes.CDLL(str(libraries / "libcurand.so"))
    generator, f64 = Generator(library, "curandCreateGeneratorHost", 201), 11
    assert generator.call("curandSetQuasiRandomGeneratorDimensions", 3) == 0
    text = f"[{','.join(DESIGN)}]".encode()
    values = generator.generate("quasirand_generate", "f8", 3 * 8, f64, text)
    assert (quasirand.Sobol(3).sample(8, DESIGN) == values.reshape(3, 8).T).all()
    for dtype, bad in (f64, None), (f64, b"gamma(0,1)"), (12, text), (0, text):
        assert generator.attempt("quasirand_generate", "f8", 3, dtype, bad)[0] == 104
