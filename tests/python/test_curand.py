"""Our libcurand against NVIDIA's, call by call, on host generators."""

import ctypes
import os
import random
import sys
from ctypes import byref, c_double, c_int, c_uint64, c_void_p

import numpy as np
import pytest
from support import INCLUDE, PROGRAMS, Generator, exports, scalar, sh, table

from quasirand import Sobol


@pytest.fixture(scope="module")
def both(libraries, nvidia):
    return [ctypes.CDLL(folder / "libcurand.so.10") for folder in (libraries, nvidia / "lib")]


def random_setting(rng):
    offset = rng.choice([rng.randrange(100), rng.getrandbits(32), rng.getrandbits(64), 2**32 - 2])
    return rng.choice(
        [
            ("curandSetGeneratorOffset", c_uint64(offset)),
            ("curandSetQuasiRandomGeneratorDimensions", rng.choice([0, 1, 2, 3, 6, 20001])),
            ("curandSetGeneratorOrdering", rng.choice([100, 101, 102, 103, 104, 201, 7])),
            ("curandSetPseudoRandomGeneratorSeed", c_uint64(1)),
            ("curandSetStream", None),
            ("curandGenerateSeeds",),
        ]
    )


def random_draw(rng):
    """A function, its type, its further arguments, and how far the two may differ."""
    real = rng.choice(["f4", "f8"])
    suffix, tolerance = ("", 5e-6) if real == "f4" else ("Double", 1e-12)
    moments = scalar(rng.uniform(-1, 1), real), scalar(rng.uniform(-1, 1), real)
    lam = c_double(rng.choice([-1, 0, 10, 40, 150]))
    return rng.choice(
        [
            ("curandGenerate", "u4", (), 0),
            ("curandGenerateLongLong", "u8", (), 0),
            (f"curandGenerateUniform{suffix}", real, (), 0),
            (f"curandGenerateNormal{suffix}", real, moments, tolerance),
            (f"curandGenerateLogNormal{suffix}", real, moments, tolerance),
            ("curandGeneratePoisson", "u4", (lam,), 0),
        ]
    )


@pytest.mark.parametrize("kind", [200, 201, 202, 203, 204])
def test_random_call_sequences(both, kind):
    rng, compared = random.Random(kind), 0
    for _ in range(40):
        generators = [Generator(library, "curandCreateGeneratorHost", kind) for library in both]
        history = []
        for _ in range(50):
            if rng.random() < 0.4:
                history.append(random_setting(rng))
                ours, theirs = (g.call(*history[-1]) for g in generators)
                assert ours == theirs, history
                continue
            (name, dtype, arguments, tolerance), n = (
                random_draw(rng),
                rng.choice([0, 1, 5, 6, 12, 600]),
            )
            history.append((name, n, arguments))
            (status, ours), (their_status, theirs) = (
                g.attempt(name, dtype, n, *arguments) for g in generators
            )
            assert status == their_status, history
            # The scrambled types have other tables.
            if kind in (202, 204):
                continue
            compared += n * (status == 0)
            # cuRAND's quantiles are approximate, and more so beyond 4 sigma. Below lambda 10 its
            # Poisson is no quantile at all.
            if status == 0 and name == "curandGeneratePoisson":
                lam = arguments[0].value
                central = np.abs(ours - lam) < 4 * abs(lam) ** 0.5
                assert np.all(np.abs(ours.astype(int) - theirs)[central] <= 1), history
            elif tolerance and status == 0:
                mean, stddev = (moment.value for moment in arguments)
                central = np.abs((np.log(ours) if "Log" in name else ours) - mean) < 4 * abs(stddev)
                assert np.allclose(ours[central], theirs[central], tolerance, tolerance), history
            else:
                assert np.array_equal(ours, theirs), history
        assert [g.call("curandDestroyGenerator") for g in generators] == [0, 0]
    assert compared > 10_000 or kind in (202, 204)


def test_functions_without_a_generator(both, libraries, nvidia):
    def answers(library):
        value, pointer = c_int(-1), byref(c_void_p())
        yield library.curandGetVersion(byref(value)), value.value
        yield from ((library.curandGetProperty(k, byref(value)), value.value) for k in range(-1, 4))
        yield from (library.curandCreateGeneratorHost(pointer, k) for k in (-1, 1, 102, 162, 205))
        yield library.curandCreateGeneratorHost(None, 201), library.curandDestroyDistribution(None)
        for bits in 32, 64:
            yield from (
                library[f"curandGetDirectionVectors{bits}"](pointer, k) for k in range(100, 106)
            )
        for name in sorted(exports(nvidia / "lib/libcurand.so.10")):
            if name.startswith(("curandGenerate", "curandSet", "curandDestroyGenerator")):
                yield (
                    name,
                    library[name.split("@")[0]](None, None, ctypes.c_size_t(1), c_double(1), 9),
                )

    assert list(answers(both[0])) == list(answers(both[1]))
    ours = {
        name for name in exports(libraries / "libcurand.so") if not name.startswith("quasirand_")
    }
    assert ours == exports(nvidia / "lib/libcurand.so.10")


@pytest.mark.parametrize(("bits", "kind", "plain"), [(32, 202, 101), (64, 204, 103)])
def test_the_getters_match_the_generators(both, bits, kind, plain):
    dtype, name = f"u{bits // 8}", f"curandGetDirectionVectors{bits}"
    assert np.array_equal(*(table(library[name], dtype, 20000 * bits, plain) for library in both))
    vectors = table(both[0][name], dtype, 20000 * bits, plain + 1).reshape(20000, bits)
    constants = table(both[0][f"curandGetScrambleConstants{bits}"], dtype, 20000)
    g = Generator(both[0], "curandCreateGeneratorHost", kind)
    assert g.call("curandSetQuasiRandomGeneratorDimensions", 20000) == 0
    g.set_offset(2**bits - 2)
    words = g.generate("curandGenerate" + "LongLong" * (bits == 64), dtype, 20000)
    assert np.array_equal(words, constants ^ vectors[:, 0] ^ vectors[:, -1])
    assert np.array_equal(words, Sobol(20000, "lms", 0, bits=bits).raw(1, offset=2**bits - 2)[0])


def test_the_documented_differences(both):
    g = Generator(both[0], "curandCreateGeneratorHost", 201)
    for method in range(14):
        g.set_offset(0)
        values = g.generate("curandGeneratePoissonMethod", "u4", 8, c_double(1e6), method)
        assert np.array_equal(values, Sobol(1).poisson(8, 1e6).ravel())
    assert g.attempt("curandGeneratePoissonMethod", "u4", 8, c_double(1), 14)[0] == 999
    assert g.attempt("curandGeneratePoisson", "u4", 8, c_double(np.nan))[0] == 104
    assert g.call("curandGenerate", None, ctypes.c_size_t(1)) == 0
    assert both[0].curandGetVersion(None) == both[0].curandGetScrambleConstants32(None) == 104
    assert both[0].curandCreateGeneratorHost(byref(c_void_p()), 101) == 103


def test_pseudo_random_generators_are_forwarded(libraries, nvidia):
    script = """if True:
        import ctypes, sys
        from support import Generator, scalar
        library = ctypes.CDLL(sys.argv[1], ctypes.RTLD_GLOBAL)
        for kind in 100, 121, 161, 201:
            g = Generator(library, "curandCreateGeneratorHost", kind)
            print(g.call("curandSetPseudoRandomGeneratorSeed", ctypes.c_uint64(5)))
            print(g.call("curandSetQuasiRandomGeneratorDimensions", 2))
            print(g.generate("curandGenerateUniform", "f4", 4))
            if kind != 201:
                print(g.attempt("curandGenerateNormal", "f4", 4, scalar(1, "f4"), scalar(2, "f4")))
            print(g.call("curandDestroyGenerator"))"""
    vendor, ours = nvidia / "lib/libcurand.so.10", libraries / "libcurand.so"

    def run(library, variables):
        environment = {name: os.environ[name] for name in ("PATH", "HOME")} | variables
        return sh(sys.executable, "-c", script, library, cwd=PROGRAMS.parent, env=environment)

    expected = run(vendor, {})
    assert run(ours, {"QUASIRAND_VENDOR_CURAND": str(vendor)}) == expected
    assert run(ours, {"LD_LIBRARY_PATH": f"{libraries}:{vendor.parent}"}) == expected
    assert run(ours, {"CUDA_HOME": str(nvidia)}) == expected


def test_a_preloaded_library_forwards_to_the_programs_own(libraries, nvidia, tmp_path):
    source = """#include <curand.h>
        #include <stdio.h>
        int main() {
            curandGenerator_t g;
            unsigned word = 0;
            int status = curandCreateGeneratorHost(&g, CURAND_RNG_PSEUDO_PHILOX4_32_10);
            if (!status) curandGenerate(g, &word, 1);
            printf("%d %u", status, word);
        }"""
    link = [nvidia / "lib/libcurand.so.10", f"-Wl,-rpath,{nvidia}/lib", "-o", tmp_path / "client"]
    sh("cc", *INCLUDE, "-xc", "-", "-xnone", *link, input=source)
    preload = {"LD_PRELOAD": str(libraries / "libcurand.so")}
    assert sh(tmp_path / "client", env=preload) == sh(tmp_path / "client", env={}) != "0 0"
    assert sh(tmp_path / "client", env=preload | {"QUASIRAND_VENDOR_CURAND": "none"}) == "103 0"


def test_forwarding_follows_the_runpath_of_a_shared_library(libraries, nvidia, tmp_path):
    plugin = """#include <curand.h>
        unsigned first_word(void) {
            curandGenerator_t g;
            unsigned word = 0;
            int status = curandCreateGeneratorHost(&g, CURAND_RNG_PSEUDO_DEFAULT);
            if (!status) curandGenerate(g, &word, 1);
            return status ? status : word;
        }"""
    main = """#include <stdio.h>
        unsigned first_word(void);
        int main() { printf("%u", first_word()); }"""
    link = [nvidia / "lib/libcurand.so.10", f"-Wl,--enable-new-dtags,-rpath,{nvidia}/lib"]
    shared, client = tmp_path / "libplugin.so", tmp_path / "client"
    sh("cc", *INCLUDE, "-shared", "-fPIC", "-xc", "-", "-xnone", *link, "-o", shared, input=plugin)
    sh("cc", "-xc", "-", "-xnone", shared, "-o", client, input=main)
    preload = {"LD_PRELOAD": str(libraries / "libcurand.so")}
    assert sh(client, env=preload) == sh(client, env={}) != "103"
