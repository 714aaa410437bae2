"""Time and weigh a draw in many dimensions, and judge the pairs of the hashed ones."""

import subprocess
import sys

import numpy as np
from timing import header, row

import quasirand

DRAW = """
import resource, sys, time, numpy, quasirand
start = time.perf_counter()
quasirand.Sobol(int(sys.argv[1]), sys.argv[2], *[1][: sys.argv[2] != "none"]).uniform(16)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""
DIGITS, PAIRS = 12, 200_000


def cost(d: int, scramble: str) -> str:
    seconds, kilobytes = subprocess.check_output(
        [sys.executable, "-c", DRAW, str(d), scramble]
    ).split()
    return f"{1e3 * float(seconds):.0f} ms, {int(kilobytes) * 1024 / 1e6:.0f} MB"


def matrix_rows(first: int, count: int) -> list[list[int]]:
    """Each dimension's generating matrix, with a row as a number."""
    s = quasirand.Sobol(count, first_dim=first)
    columns = np.concatenate([s.raw(1, offset=2 ** (k + 1) - 1) for k in range(DIGITS)]).astype(int)
    bits = columns.T[:, None] >> 31 - np.arange(DIGITS)[:, None] & 1
    rows: list[list[int]] = (bits @ (1 << np.arange(DIGITS))).tolist()
    return rows


def t_value(ours: list[int], theirs: list[int]) -> int:
    """The digits less the most leading rows that are independent, however the two share them."""
    strength = DIGITS
    for taken in range(DIGITS):
        basis: list[int] = []
        for bits in (ours[:taken] + theirs)[:strength]:
            for known in basis:
                bits = min(bits, bits ^ known)
            if bits == 0:
                strength = len(basis)
                break
            basis.append(bits)
    return DIGITS - strength


if __name__ == "__main__":
    scrambles = "none", "lms", "owen"
    header("16 points in f64, and the process's peak", *scrambles)
    for d in 2**16, 2**18, 2**20:
        row(f"{d:,} dimensions", *(cost(d, scramble) for scramble in scrambles))
    header("% of pairs, at 2^12 points", *(f"t of {t} or more" for t in (5, 7, 9)))
    for name, first, count in (
        ("Joe and Kuo's last 2,000", 19_201, 2000),
        ("hashed", 21_201, 100_000),
    ):
        rows, rng = matrix_rows(first, count), np.random.default_rng(1)
        values = np.array(
            [t_value(rows[i], rows[j]) for i, j in rng.integers(count, size=(PAIRS, 2)) if i != j]
        )
        row(name, *(f"{100 * np.mean(values >= t):.2f}" for t in (5, 7, 9)))
