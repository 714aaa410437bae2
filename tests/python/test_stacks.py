"""Finding the drivers and compilers, on stacks that are made of the test double."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from support import PROGRAMS, sh

DRAW = "generate -d 2 -n 4 --device"


def without(environment, *names):
    return {name: value for name, value in environment.items() if name not in names}


def install(library, *files):
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(library, file)


def test_arrays_on_the_double(on_double):
    tests = PROGRAMS.parent / "on_double/arrays.py"
    assert " passed" in sh(sys.executable, "-m", "pytest", "-q", tests, env=on_double)


def test_the_toolkits_stub_is_not_taken_for_the_driver(quasirand_cli, on_double, tmp_path):
    sh(
        "cc",
        "-shared",
        "-xc",
        "-",
        "-o",
        tmp_path / "libcuda.so",
        input="int cuInit() { return 34; }",
    )
    path = {"LD_LIBRARY_PATH": f"{tmp_path}:{on_double['LD_LIBRARY_PATH']}"}
    assert quasirand_cli(f"{DRAW} cuda", env=on_double | path).stdout.startswith(b"0.0,0.0")


def test_it_finds_a_pip_installed_nvrtc(on_double, nvidia):
    script = """if True:
        import quasirand
        try:
            quasirand.Sobol(1, "owen").uniform(1, device="cuda")
        except RuntimeError as error:
            print(error)"""
    environment = {name: on_double[name] for name in ("LD_LIBRARY_PATH", "QUASIRAND_CACHE_DIR")}
    # The real compiler makes a real kernel, which is as far as the double can go.
    assert "could not load a kernel" in sh(sys.executable, "-c", script, env=environment)


def test_an_older_nvrtc_serves_a_card_that_the_newest_dropped(
    quasirand_cli, double_folder, nvidia, tmp_path
):
    v100 = {"DOUBLE_CAPABILITY": "70", "LD_LIBRARY_PATH": f"{double_folder}:{nvidia}/lib"}
    v100 |= {"QUASIRAND_CACHE_DIR": str(tmp_path / "cache"), "PATH": os.environ["PATH"]}
    listed = quasirand_cli("devices", env=v100).stdout.decode()
    assert re.search(r"cuda:0 +unavailable: .*sm_70.*NVRTC 13.0 knows sm_75", listed)
    install(double_folder / "libcuda.so.1", tmp_path / "cuda/lib64/libnvrtc.so.12")
    v100["CUDA_HOME"] = str(tmp_path / "cuda")
    assert re.search(r"cuda:0 +Test double", quasirand_cli("devices", env=v100).stdout.decode())
    assert quasirand_cli(f"{DRAW} cuda", env=v100).stdout.startswith(b"0.0,0.0")


def test_a_compiler_that_builds_nothing_makes_no_card_usable(quasirand_cli, on_double):
    listed = quasirand_cli("devices", env=on_double | {"DOUBLE_FAULT": "void=>broken"}).stdout
    assert len(re.findall(rb"(?m)^(cuda|hip):\d +unavailable", listed)) == 4


@pytest.mark.parametrize(
    ("runtime", "compiler", "prologue"),
    [
        ("rocm/lib/libamdhip64.so.6", "libhiprtc.so.6", "os.environ['ROCM_PATH'] = 'rocm'"),
        ("site/torch/lib/libamdhip64.so", "libhiprtc.so", "sys.path.append('site')"),
        ("site/_rocm_sdk_core/lib/libamdhip64.so.7", "libhiprtc.so.6", "sys.path.append('site')"),
        ("own/libamdhip64.so", "libhiprtc.so", "ctypes.CDLL('own/libamdhip64.so')"),
    ],
)
def test_hip_is_the_users_own_with_its_compiler(
    on_double, double_folder, tmp_path, runtime, compiler, prologue
):
    files = [tmp_path / runtime, (tmp_path / runtime).with_name(compiler)]
    install(double_folder / "libamdhip64.so.7", *files)
    # The loader's path holds another runtime, which must lose.
    script = f"""if True:
        import ctypes, os, sys, quasirand
        {prologue}
        quasirand.Sobol(1).uniform(1, device="hip")
        files = {{line.split()[-1] for line in open("/proc/self/maps")}}
        print(*(file for file in files if os.path.basename(file).startswith(("libamdhip", "libhip"))))"""
    environment = without(on_double, "QUASIRAND_HIPRTC")
    loaded = sh(sys.executable, "-c", script, env=environment, cwd=tmp_path).split()
    assert set(loaded) == set(map(str, files))


@pytest.mark.parametrize("device", ["cuda", "hip"])
def test_a_driver_that_failed_is_tried_again(on_double, device):
    script = f"""if True:
        import os, pytest, quasirand
        with pytest.raises(RuntimeError, match="no usable GPU"):
            quasirand.Sobol(1).uniform(1, device="{device}")
        del os.environ["DOUBLE_NO_DEVICE"]
        print(quasirand.Sobol(1).uniform(1, device="{device}").device)"""
    environment = on_double | {"DOUBLE_NO_DEVICE": "1"}
    assert sh(sys.executable, "-c", script, env=environment) == f"{device}:0\n"


def test_the_cache_tells_targets_and_compilers_apart(quasirand_cli, on_double, tmp_path):
    record, compiler = tmp_path / "compilations", tmp_path / "libhiprtc.so"
    install(on_double["QUASIRAND_HIPRTC"], compiler)
    environment = on_double | {
        "DOUBLE_COMPILATIONS": str(record),
        "QUASIRAND_HIPRTC": str(compiler),
    }
    for device in "hip:0", "hip:1", "hip:0":
        quasirand_cli(f"{DRAW} {device}", env=environment)
    targets = ["--offload-arch=gfx90a:sramecc+:xnack-", "--offload-arch=gfx1100"]
    assert record.read_text().split() == targets
    os.utime(compiler, (0, 0))
    quasirand_cli(f"{DRAW} hip:0", env=environment)
    assert record.read_text().split() == [*targets, targets[0]]


def test_a_missing_gpu_can_be_made_to_fail(program):
    command = [sys.executable, "-m", "pytest", "-q", PROGRAMS.parent / "test_frameworks.py", "-x"]
    environment = os.environ | {"QUASIRAND_REQUIRE_GPU": "cuda", "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 1 and "there is no NVIDIA GPU" in done.stdout
