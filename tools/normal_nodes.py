"""Write the nodes of the inverse normal to sobol_tables/normal-nodes.bin.

A node is x = 2^e (1 + j/32), from 2^-33 to 2^31, and stands for the probability x / 2^32.
Its record is two little-endian doubles: the quantile z and the slope dz/dx.
"""

import struct
from pathlib import Path

import mpmath

PATH = Path(__file__).parent.parent / "sobol_tables" / "normal-nodes.bin"


def records() -> bytes:
    """Every node's record, correctly rounded."""
    out = bytearray()
    with mpmath.workdps(60):
        for node in range(64 * 32 + 1):
            octave, step = divmod(node, 32)
            probability = mpmath.ldexp(32 + step, octave - 70)
            z = mpmath.sqrt(2) * mpmath.erfinv(2 * probability - 1)
            out += struct.pack("<dd", float(z), float(mpmath.ldexp(1 / mpmath.npdf(z), -32)))
    return bytes(out)


if __name__ == "__main__":
    PATH.write_bytes(records())
