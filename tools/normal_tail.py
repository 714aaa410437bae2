"""Prints the series of kernels/quasirand/constants.h for the normal's tail, and their errors.

The tail beyond `a` is `exp(-a^2 / 2) * p(v)`, where `v = (PIVOT - a) / (PIVOT + a)`.
"""

import mpmath

PIVOT, LIMIT = 3, 9.2
mpmath.mp.dps = 50


def scaled_tail(v: mpmath.mpf) -> mpmath.mpf:
    a = PIVOT * (1 - v) / (1 + v)
    return mpmath.ncdf(-a) * mpmath.exp(a * a / 2)


if __name__ == "__main__":
    span = [(PIVOT - LIMIT) / (PIVOT + LIMIT), 1]
    for name, terms in ("F32", 9), ("F64", 20):
        series, error = mpmath.chebyfit(scaled_tail, span, terms, error=True, asc=True)
        print(f"// relative error: {float(error / scaled_tail(span[0])):.1e}")
        print(f"#define QUASIRAND_TAIL_{name}", ", ".join(repr(float(x)) for x in series))
