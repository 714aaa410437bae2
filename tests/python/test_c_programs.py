"""The C libraries as compilers, linkers and loaders see them."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import existing
from support import INCLUDE, PROGRAMS, ROOT, exports, sh

STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic", "-fsyntax-only"]
HIP = "-D__HIP_PLATFORM_AMD__"
SYSTEM = Path("/usr/lib", f"{os.uname().machine}-linux-gnu")


def declared(header, prefix):
    return set(
        re.findall(rf"\b({prefix}\w+)\(\w* ?\w", re.sub(r"(?s)/\*.*?\*/", "", header.read_text()))
    )


@pytest.mark.parametrize(
    ("name", "header", "soname", "version", "count"),
    [
        ("rocrand", "rocrand/rocrand.h", "librocrand.so.1", "ROCRAND_1", 33),
        ("curand", "curand.h", "libcurand.so.10", "libcurand.so.10", 27),
    ],
)
def test_each_library_exports_its_header_and_no_more(
    libraries, name, header, soname, version, count
):
    library, include = libraries / soname, ROOT / "capi/include"
    vendors = {f"{function}@@{version}" for function in declared(include / header, name)}
    assert len(vendors) == count
    assert exports(library) == vendors | declared(include / "quasirand.h", "quasirand_")
    dynamic = sh("readelf", "-d", library)
    assert f"soname: [{soname}]" in dynamic
    assert not re.search("NEEDED.*(hip|cuda)", dynamic)


def compiles(language, headers, *flags, body=""):
    source = "".join(f"#include <{header}>\n" for header in headers) + body
    standard = "-std=c99" if language == "c" else "-std=c++17"
    sh("gcc", f"-x{language}", standard, *STRICT, *flags, "-", input=source)


@pytest.mark.parametrize("language", ["c", "c++"])
def test_headers_need_no_toolkit(language):
    headers = ["rocrand/rocrand.h", "rocrand.h", "curand.h", "quasirand.h"]
    for chosen in *([header] for header in headers), headers:
        compiles(language, chosen, *INCLUDE)


@pytest.mark.parametrize("language", ["c", "c++"])
@pytest.mark.parametrize("order", [1, -1])
def test_headers_sit_beside_the_toolkits(language, order, nvidia):
    existing("/usr/include/hip/hip_runtime.h", "libamdhip64-dev")
    ours, use = (
        ["rocrand/rocrand.h", "curand.h", "quasirand.h"],
        "int f(@ s) { return (int)rocrand_set_stream(0, s) + (int)curandSetStream(0, s); }",
    )
    compiles(
        language,
        [*ours, "hip/hip_runtime.h"][::order],
        *INCLUDE,
        HIP,
        body=use.replace("@", "hipStream_t"),
    )
    cuda = [*INCLUDE, "-isystem", nvidia / "include"]
    compiles(
        language,
        [*ours, "cuda_runtime.h", "cuda.h"][::order],
        *cuda,
        body=use.replace("@", "cudaStream_t"),
    )


def test_constants_equal_the_vendors(nvidia, tmp_path):
    def values(header, names, *flags):
        prints = "".join(f'printf("%d ", (int){name});' for name in names)
        source = f"#include <{header}>\n#include <stdio.h>\nint main() {{ {prints} }}"
        sh("g++", "-w", "-xc++", *flags, "-", "-o", tmp_path / "print", input=source)
        return sh(tmp_path / "print")

    for header, theirs, flags in [
        ("curand.h", nvidia / "include/curand.h", [f"-I{nvidia}/include"]),
        ("rocrand/rocrand.h", existing("/usr/include/rocrand/rocrand.h", "librocrand-dev"), [HIP]),
    ]:
        names = re.findall(r"(?m)^\s+((?:CU|ROC)RAND_\w+) = ", theirs.read_text())
        assert len(names) > 15 and values(header, names, *INCLUDE) == values(header, names, *flags)


def test_the_abi_on_the_double(libraries, double_folder, on_double, tmp_path):
    link = [libraries / "librocrand.so", double_folder / "libamdhip64.so.7", "-pthread"]
    sh("g++", "-std=c++17", *INCLUDE, PROGRAMS / "gpu.cpp", *link, "-o", tmp_path / "gpu")
    # CUDA's double is in the loader's path too, but the program has loaded HIP's.
    environment = on_double | {"LD_LIBRARY_PATH": f"{libraries}:{double_folder}"}
    assert sh(tmp_path / "gpu", env=environment) == "passed\n"


def test_a_client_of_debians_rocrand_runs_on_ours(libraries, double_folder, on_double, tmp_path):
    theirs, client = existing(SYSTEM / "librocrand.so", "librocrand-dev"), tmp_path / "client"
    # The linker warns that Debian's library wants another HIP runtime than the double.
    inputs = [PROGRAMS / "amd_client.cpp", double_folder / "libamdhip64.so.7", theirs]
    subprocess.run(["g++", "-w", HIP, *inputs, "-o", client], check=True)
    environment = on_double | {"LD_LIBRARY_PATH": f"{libraries}:{double_folder}"}
    assert sh(client, env=environment) == "80000000 c0000000 40000000 60000000 4200\n"


def test_host_threads_can_be_bounded(libraries, tmp_path):
    program, link = tmp_path / "threads", [f"-L{libraries}", "-lrocrand", f"-Wl,-rpath,{libraries}"]
    sh("cc", *INCLUDE, PROGRAMS / "threads.c", *link, "-o", program)
    assert sh(program, env={"QUASIRAND_THREADS": "1"}) == "0"
    assert sh(program, env={"QUASIRAND_THREADS": "3"}) == "2"
    assert sh(program, "5", env={"QUASIRAND_THREADS": "1"}) == "4"
    assert 'QUASIRAND_THREADS is "all"' in sh(program, env={"QUASIRAND_THREADS": "all"})


def test_debians_hiprand_resolves_against_ours(libraries):
    hiprand = existing(SYSTEM / "libhiprand.so", "libhiprand-dev")
    report = sh("ldd", "-r", hiprand, env=os.environ | {"LD_LIBRARY_PATH": str(libraries)})
    assert f"{libraries}/librocrand.so.1" in report and "undefined" not in report


def test_install_then_build_with_pkg_config_and_cmake(libraries, tmp_path):
    if not all(map(shutil.which, ["cargo", "cmake", "pkg-config"])):
        pytest.skip("needs cargo, cmake and pkg-config")
    prefix, example = tmp_path / "prefix", ROOT / "examples/rocrand.c"
    subprocess.run([ROOT / "capi/install", "prefix"], cwd=tmp_path, check=True)
    environment = os.environ | {
        "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig",
        "LD_LIBRARY_PATH": f"{prefix}/lib",
    }
    flags = sh("pkg-config", "--cflags", "--libs", "rocrand", "curand", env=environment).split()
    sh("cc", "-std=c99", example, *flags, "-o", tmp_path / "example")
    assert sh(tmp_path / "example", env=environment) == "pi is about 3.14\n"
    # Linked against ours, it asks for the versioned symbols of newer rocRAND releases.
    assert "rocrand_generate_uniform_double@ROCRAND_1" in sh("nm", "-D", tmp_path / "example")

    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.16)
        project(example C)
        find_package(rocrand 5.3 QUIET)
        if(rocrand_FOUND)
            message(FATAL_ERROR "5.3 has another scramble")
        endif()
        foreach(version 3.2 4 4.2 5.0 5.2)
            find_package(rocrand ${{version}} REQUIRED)
        endforeach()
        find_package(curand REQUIRED)
        add_executable(example {example})
        target_link_libraries(example roc::rocrand quasirand::curand)""")
    sh("cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    sh("cmake", "--build", tmp_path / "build")
    assert sh(tmp_path / "build/example") == "pi is about 3.14\n"

    (prefix / "include/quasirand.h").unlink()
    refused = subprocess.run([ROOT / "capi/install", prefix], capture_output=True, text=True)
    assert refused.returncode == 1 and "not quasirand's" in refused.stderr


def test_the_abi_on_cuda(cuda, libraries, tmp_path):
    link = [f"-L{libraries}", "-lrocrand", "-o", tmp_path / "gpu"]
    sh(
        "nvcc",
        "-w",
        "-std=c++17",
        "-arch=native",
        *INCLUDE,
        PROGRAMS / "gpu.cpp",
        "-x",
        "cu",
        *link,
    )
    assert sh(tmp_path / "gpu", env=os.environ | {"LD_LIBRARY_PATH": str(libraries)}) == "passed\n"


def test_a_client_of_nvidias_curand_runs_on_ours(cuda, libraries, tmp_path):
    client, source = tmp_path / "client", PROGRAMS / "nvidia_client.cu"
    sh("nvcc", "-w", "-arch=native", source, "-lcurand", "-o", client)
    environment = os.environ | {
        "LD_LIBRARY_PATH": str(libraries),
        "QUASIRAND_VENDOR_CURAND": "",
    }
    assert str(libraries) in sh("ldd", client, env=environment)
    expected = sh(client)
    assert sh(client, env=environment) == expected
    # Our curand.h also serves NVIDIA's device headers.
    sh("nvcc", "-w", "-arch=native", *INCLUDE, source, f"-L{libraries}", "-lcurand", "-o", client)
    assert sh(client, env=environment) == expected
