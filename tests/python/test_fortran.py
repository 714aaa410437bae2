"""The Fortran module, against the C headers and the C libraries."""

import ctypes
import math
import re
import shutil
from ctypes import c_double, c_float, c_uint64

import pytest
from support import INCLUDE, PROGRAMS, ROOT, Generator, sh

from quasirand import Copula, Sobol

MODULE = ROOT / "capi/fortran/quasirand.f90"
SOURCE = "".join(file.read_text() for file in sorted(MODULE.parent.glob("quasirand*")))
HEADERS = ["quasirand.h", "rocrand/rocrand.h", "curand.h"]
STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic", "-fcheck=all"]
# Sobol generators ignore or refuse these.
SEEDS = {"rocrand_set_seed", "rocrand_set_seed_uint4", "curandSetPseudoRandomGeneratorSeed"}
# How a C type is passed, by the first pattern that it matches.
KINDS = {
    "address": r"void|\*\*|generator\b|Generator_t|[dD]istribution(_t)?\b",
    "view": "quasirand_view",
    "f32": "float",
    "f64": "double",
    "i64": "long|size_t",
    "i16": "short|half",
    "i8": "char",
    "i32": "",
}


def header(name):
    return re.sub(r"(?s)/\*.*?\*/", "", (ROOT / "capi/include" / name).read_text())


def kind(parameter):
    c_type = re.sub(r"\w+\s*$", "", parameter)
    name = next(name for name, pattern in KINDS.items() if re.search(pattern, c_type))
    return name + "*" * (name != "address" and "*" in c_type)


def signatures(c_source):
    found = re.findall(r"\b((?:quasirand_|rocrand_|curand)\w+) ?\(([^()]*)\);", c_source)
    return {name: list(map(kind, parameters.split(","))) for name, parameters in found}


@pytest.fixture
def gfortran(tmp_path):
    if not shutil.which("gfortran"):
        pytest.skip("needs gfortran")
    return lambda *arguments: sh("gfortran", *STRICT, MODULE, *arguments, cwd=tmp_path)


@pytest.fixture
def run(gfortran, libraries, tmp_path):
    def build_and_run(source, library, standard):
        link = [f"-L{libraries}", f"-l{library}", f"-Wl,-rpath,{libraries}"]
        gfortran(f"-std={standard}", source, *link, "-o", "program")
        return sh(tmp_path / "program")

    return build_and_run


@pytest.mark.parametrize("name", HEADERS)
def test_the_module_has_every_function(name):
    declared = set(signatures(header(name))) - SEEDS
    missing = declared - set(re.findall(r'bind\(c, name="(\w+)"\)', SOURCE))
    assert len(declared) >= 5
    assert not missing, f"add these to {MODULE.parent}"


def test_arguments_have_the_headers_types(gfortran):
    declared = signatures("".join(map(header, HEADERS)))
    # The covariance may be null, which in Fortran 2003 only a bare address can be.
    declared["quasirand_set_brownian"][3] = "address"
    bound = signatures(gfortran("-fsyntax-only", "-fc-prototypes"))
    assert len(bound) > 50
    assert bound == {name: declared[name] for name in bound}


def test_constants_have_the_headers_values(run, tmp_path):
    names = re.findall(r"parameter :: (\w+)", SOURCE)
    enums = "".join(re.findall(r"enum[^{]*{([^}]*)}", header("quasirand.h")))
    assert set(names) > set(re.findall(r"QUASIRAND_\w+", enums)) > {"QUASIRAND_POINT_MAJOR"}

    includes = "".join(f"#include <{name}>\n" for name in [*HEADERS, "stdio.h"])
    prints = "".join(f'printf("%d\\n", (int){name});' for name in names)
    sh("cc", "-xc", *INCLUDE, "-", "-o", tmp_path / "c", input=f"{includes}int main() {{{prints}}}")
    prints = "".join(f"print '(i0)', {name}\n" for name in names)
    (tmp_path / "print.f90").write_text(f"use quasirand\nimplicit none\n{prints}end\n")
    assert run("print.f90", "rocrand", "f2003") == sh(tmp_path / "c")


def test_the_example(run):
    estimate, error = map(
        float, run(ROOT / "examples/integral.f90", "rocrand", "f2003").split("+-")
    )
    assert 0 < error < 2e-5 and abs(estimate - math.exp(1 / 16)) < 4 * error


def test_calls_give_what_they_give_from_c(run, libraries):
    output = run(PROGRAMS / "fortran_calls.f90", "curand", "f2018")
    no_error, *numbers, failure = output.splitlines()

    g = Generator(ctypes.CDLL(libraries / "libcurand.so"), "curandCreateGeneratorHost", 203)
    assert g.call("curandSetQuasiRandomGeneratorDimensions", 3) == 0
    assert g.call("quasirand_set_scramble", 3, c_uint64(2**40), c_uint64(5)) == 0
    g.set_offset(2**33)
    assert [list(map(int, line.split())) for line in numbers] == [
        g.generate("curandGenerateLongLong", "i8", 6).tolist(),
        g.generate("curandGenerateNormal", "i4", 3, c_float(10), c_float(0.5)).tolist(),
        g.generate("curandGeneratePoisson", "i4", 3, c_double(431.5)).tolist(),
        [1, 10400, 32],
    ]
    assert no_error == "[]"
    assert re.fullmatch(r" *105 curandGeneratePoisson: [ -~]+", failure)


def test_draws_are_pythons(run):
    *rows, status, failure = run(PROGRAMS / "fortran_draws.f90", "rocrand", "f2003").splitlines()
    times, covariance, pairs = [0.25, 1, 1.5], [[2, 1], [1, 3]], Sobol(2, "owen", 7)
    expected = [
        pairs.multivariate_normal(4, [10, 20], covariance),
        pairs.sample(4, Copula(["gamma(2, 1)", "poisson(3)"], [[1, 0.5], [0.5, 1]])),
        pairs.sample(4, ["uniform(10, 20)", "gamma(2.5, 1)"]),
        pairs.sample(4, "integers(-3, 4)"),
        Sobol(6, "owen", 7).brownian(4, times, "pca", covariance=covariance, increments=True),
        Sobol(3, "owen", 7).brownian(4, times, dtype="f4"),
    ]
    assert [list(map(float, row.split())) for row in rows] == [x.ravel().tolist() for x in expected]
    assert int(status) == 104 and "quasirand_generate: gamma: shape must be" in failure
