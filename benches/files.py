"""Time `quasirand generate` beside dd and numpy.savetxt, each writing and syncing a file.

Usage: python benches/files.py PROGRAM FOLDER [DEVICE]
"""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

DIMENSIONS = 32


def run(*command: str) -> None:
    subprocess.run(command, check=True)


def savetxt(source: Path, path: Path) -> None:
    with path.open("wb") as file:
        np.savetxt(file, np.load(source, mmap_mode="r"), delimiter=",")
        file.flush()
        os.fsync(file.fileno())


def race(path: Path, rounds: int, rivals: list[Callable[[], None]]) -> list[float]:
    """Each rival's median seconds. They take turns, and each starts with no file."""
    times: list[list[float]] = [[] for _ in rivals]
    for _ in range(rounds):
        for rival, own in zip(rivals, times, strict=True):
            os.sync()
            start = time.perf_counter()
            rival()
            own.append(time.perf_counter() - start)
            path.unlink()
    return [statistics.median(own) for own in times]


def main(program: str, folder: str, device: str = "cpu") -> None:
    def generate(points: int, path: Path, layout: str = "point-major") -> None:
        shape = f"-d {DIMENSIONS} -n {points} --layout {layout} --device {device} -q"
        run(program, "generate", *shape.split(), "--scramble=owen", "--seed=1", f"-o{path}")

    def report(name: str, megabytes: float, times: list[float]) -> None:
        rates = " | ".join(f"{megabytes / seconds:.0f}" for seconds in times)
        print(f"| {name} | {rates} | {times[2] / max(times[:2]):.2f} |", flush=True)

    layouts = "point-major", "dim-major"
    print("| MB of f64 a second | point-major | dim-major | peer | least ratio |")
    print("| --- | --- | --- | --- | --- |")
    for mebibytes in 1024, 10240:
        path, points = Path(folder, "bench.bin"), mebibytes * 2**20 // 8 // DIMENSIONS
        dd = f"bs=1M count={mebibytes} conv=fsync status=none if=/dev/zero"
        rivals: list[Callable[[], None]] = [partial(generate, points, path, x) for x in layouts]
        rivals.append(partial(run, "dd", *dd.split(), f"of={path}"))
        report(
            f"binary, {mebibytes >> 10} GiB, beside dd", mebibytes * 1.048576, race(path, 7, rivals)
        )
    for points in 2**17, 10 * 2**17:
        path, source = Path(folder, "bench.csv"), Path(folder, "bench.npy")
        generate(points, source)
        rivals = [partial(generate, points, path, layout) for layout in layouts]
        times = race(path, 3, [*rivals, partial(savetxt, source, path)])
        source.unlink()
        report(f"CSV, {points:,} points, beside savetxt", points * DIMENSIONS * 8e-6, times)


if __name__ == "__main__":
    main(*sys.argv[1:])
