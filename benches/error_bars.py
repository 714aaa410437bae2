"""Judge the error bars of `integrate`, and its error beside `tune=False`, over many seeds.

usage: error_bars.py SEEDS POINTS [NAME ...]. Errors are compared at equal evaluations: plain points get the
pilot's too, at the rate at which their error falls when they double.
"""

import concurrent.futures
import functools
import sys
import warnings
from typing import Any

import numpy as np
from problems import ALL

import quasirand


def run(name: str, n: int, seeds: range, **options: Any) -> list[quasirand.Estimate]:
    f, d, coordinates, _ = ALL[name]
    return [
        quasirand.integrate(f, d, n, seed=seed, coordinates=coordinates, **options)
        for seed in seeds
    ]


def judge(name: str, n: int, seeds: range) -> str:
    value = ALL[name].value
    tuned = run(name, n, seeds)
    plain, doubled = run(name, n, seeds, tune=False), run(name, 2 * n, seeds[::4], tune=False)

    def covers(results: list[quasirand.Estimate]) -> float:
        return float(np.mean([x.interval[0] <= value <= x.interval[1] for x in results]))

    def gain(size: Any) -> float:
        doublings = np.log2(np.mean([x.evaluations for x in tuned]) / (16 * n))
        return float(size(plain) ** (1 - doublings) * size(doubled) ** doublings / size(tuned))

    def error(results: list[quasirand.Estimate]) -> float:
        return float(np.sqrt(np.mean([(x.estimate - value) ** 2 for x in results])))

    def width(results: list[quasirand.Estimate]) -> float:
        return float(np.mean([x.interval[1] - x.interval[0] for x in results]))

    # A tolerance that about this many points meet.
    atol = width(tuned) / 2
    with warnings.catch_warnings(action="ignore", category=quasirand.BudgetWarning):
        stopped = run(name, 16 * n, seeds, atol=atol)
    missed = np.mean([x.stop == "tolerance" and abs(x.estimate - value) > atol for x in stopped])
    used = np.mean([x.tuning is not None for x in tuned])
    pilot = max(x.evaluations for x in tuned) / (16 * n) - 1
    return (
        f"| {name} | {covers(tuned):.1%} | {covers(plain):.1%} | {missed:.1%} | {used:.0%} | {pilot:.0%} "
        f"| {gain(error):,.2f} | {gain(width):,.2f} |"
    )


if __name__ == "__main__":
    count, points = map(int, sys.argv[1:3])
    columns = [
        "covers",
        "untuned",
        "tolerance missed",
        "tuned",
        "most extra work",
        "less error",
        "narrower",
    ]
    print(f"| {points:,} points | {' | '.join(columns)} |\n|{' --- |' * (len(columns) + 1)}")
    with concurrent.futures.ProcessPoolExecutor() as pool:
        for row in pool.map(
            functools.partial(judge, n=points, seeds=range(count)), sys.argv[3:] or ALL
        ):
            print(row, flush=True)
