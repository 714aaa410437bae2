"""Paths, and both C ABIs through ctypes."""

import ctypes
import os
import subprocess
from ctypes import byref, c_double, c_float, c_size_t, c_uint16, c_uint64, c_void_p
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BUILT = Path(os.environ.get("QUASIRAND_BUILT", ROOT / "target/release")).resolve()
PROGRAMS = Path(__file__).parent / "programs"
INCLUDE = [f"-I{ROOT}/capi/include", f"-I{ROOT}/kernels"]


def sh(*command, **options):
    """The output of a command that must succeed with nothing on standard error."""
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout + done.stderr
    return done.stdout


def exports(library):
    lines = sh("nm", "-D", "--defined-only", library).splitlines()
    return {line.split()[2] for line in lines if line.split()[1] != "A"}


def scalar(value, dtype):
    if dtype == "f2":
        return c_uint16(np.float16(value).view("u2"))
    return c_float(value) if dtype == "f4" else c_double(value)


class Generator:
    """A handle, and the library's functions that take one."""

    def __init__(self, library, create, kind):
        self.library, self.handle = library, c_void_p()
        assert getattr(library, create)(byref(self.handle), kind) == 0

    def call(self, name, *arguments):
        return getattr(self.library, name)(self.handle, *arguments)

    def set_offset(self, offset):
        is_rocrand = hasattr(self.library, "rocrand_set_offset")
        name = "rocrand_set_offset" if is_rocrand else "curandSetGeneratorOffset"
        assert self.call(name, c_uint64(offset)) == 0

    def attempt(self, name, dtype, n, *arguments):
        """The status, and the buffer."""
        out = np.zeros(n, dtype)
        return self.call(name, c_void_p(out.ctypes.data), c_size_t(n), *arguments), out

    def generate(self, name, dtype, n, *arguments):
        status, out = self.attempt(name, dtype, n, *arguments)
        assert status == 0
        return out


def table(function, dtype, count, *arguments):
    """What one of the getters points to."""
    pointer = c_void_p()
    assert function(byref(pointer), *arguments) == 0
    return np.frombuffer(ctypes.string_at(pointer, count * np.dtype(dtype).itemsize), dtype)
