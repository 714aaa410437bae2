"""The standard draws need only NVIDIA's driver, and the others say what they need."""

import os
import sys

import pytest
from support import PROGRAMS, sh

PLAIN = "generate -d 3 -n 4096 --scramble lms --seed 1 --format bin"


@pytest.fixture
def bare(tmp_path):
    caches = {"QUASIRAND_CACHE_DIR": str(tmp_path / "cache"), "CUDA_CACHE_DISABLE": "1"}
    return caches | {"QUASIRAND_NVRTC": "/missing.so", "PYTHONPATH": str(PROGRAMS.parent)}


def vendors_calls(libraries, environment, *arguments):
    return int(
        sh(sys.executable, PROGRAMS / "without_nvrtc.py", libraries, *arguments, env=environment)
    )


def test_each_vendor_function_finds_its_kernel(libraries, on_double, bare):
    assert vendors_calls(libraries, on_double | bare | {"DOUBLE_TAKES_PTX": "1"}) > 400


def test_each_vendor_function_gives_the_cpus_bits(cuda, libraries, bare):
    assert vendors_calls(libraries, os.environ | bare, "compare") > 400


@pytest.mark.parametrize("dist", ["uniform", "normal --dtype f16", "poisson --lambda 1e5"])
def test_the_program_gives_the_cpus_bits(cuda, quasirand_cli, bare, dist):
    on_gpu = quasirand_cli(f"{PLAIN} --dist {dist} --device cuda", env=os.environ | bare)
    assert on_gpu.stdout == quasirand_cli(f"{PLAIN} --dist {dist}").stdout


def test_other_draws_say_how_to_get_nvrtc(quasirand_cli, on_double, bare):
    environment = on_double | bare | {"DOUBLE_TAKES_PTX": "1"}
    assert b"standard draws only" in quasirand_cli("devices", env=environment).stdout
    quasirand_cli(f"{PLAIN} --device cuda", env=environment)
    error = quasirand_cli(f"{PLAIN} --device cuda --dist brownian", 1, env=environment).stderr
    assert b"only the standard draws are built in" in error and b"NVRTC" in error
