"""Integrals with error bars. Pickles of 0.1.1 name this module for `Estimate`."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _native, _progress
from ._checks import Seed, warn
from ._estimate import Estimate, estimate_of
from ._frameworks import Evaluated
from ._integral import Prepared
from ._settings import Settings

SumRound = Callable[[Iterable[_native.Batch], int], Iterable[tuple[_native.Batch, Evaluated]]]


class BudgetWarning(RuntimeWarning):
    """An integral used up its points before it met its tolerance."""


def integrate(
    f: Callable[[Any], Any] | str,
    d: int,
    n: int | None = None,
    replicates: int = 16,
    seed: Seed = None,
    *,
    coordinates: Any = "uniform",
    method: Literal["mean", "median"] = "mean",
    atol: ArrayLike | None = None,
    rtol: ArrayLike | None = None,
    confidence: float = 0.95,
    tune: bool = True,
    parameters: Sequence[float] = (),
    outputs: int | None = None,
    dtype: Any = np.float64,
    device: Any = None,
    arrays: Literal["numpy", "torch", "cupy"] = "numpy",
    bits: int = 32,
    progress: bool | Callable[[int, int], object] = False,
) -> Estimate:
    """Estimate the mean of `f` over `d` coordinates, from independent replicates.

    `f` takes points of shape (m, d), and returns the shape (m,) or, for up to 1,024 outputs, (m, k).
    Or it is CUDA or HIP source, which runs fused on a GPU, where `x[j]` has the type `real` that
    `dtype` names. It has the first form or, with up to 64 `outputs`, the second:

        __device__ double integrand(const Point& x, const double* parameters)
        __device__ void integrand(const Point& x, const double* parameters, double* values)

    Each replicate has `n` points, 2**14 by default. With `atol` or `rtol`, the points grow
    until every output's interval meets either, and `n`, 2**24 by default, is their budget. Each is
    one number, or one for each output. A run that ends at its budget gives a `BudgetWarning`.
    A value that is not finite raises FloatingPointError, which names the point.

    - `tune`: a pilot looks for a change of variables that cuts the error, and the run uses it if it
      clearly wins. The estimate stays unbiased. False gives the plain points.
    - `coordinates`: "uniform" in (0, 1), standard "normal", or any other `dist` of `Sobol.sample`,
      which `f` gets in the shape that that gives. A uniform one never reaches its ends.
    - `method`: the "mean" of Owen replicates, or the "median" of `lms` replicates, which has far
      less error on smooth integrands.
    - `arrays`: the arrays that `f` takes and returns. PyTorch's and CuPy's are on `device`, which is
      then a GPU by default, and only sums leave it.
    - `progress`: True shows a line on standard error. A function is called after each batch with
      the points done and planned, over all replicates.
    """
    prepared = Prepared(Settings(locals()))
    summer = prepared.summer()
    return run(prepared, lambda batches, _: ((batch, summer(batch)) for batch in batches), progress)


def run(prepared: Prepared, sum_round: SumRound, progress: bool | _progress.Observer) -> Estimate:
    """`sum_round` takes some batches and their number, and gives each with what came of it, in order."""

    def evaluate(batches: list[_native.Batch]) -> list[Evaluated]:
        return [evaluated for _, evaluated in sum_round(batches, len(batches))]

    outcome = None
    with _progress.observer(progress) as observe:
        rounds = _native.Rounds(prepared.checked, prepared.kind, evaluate)
        while outcome is None:
            count = rounds.batch_count()
            for batch, evaluated in sum_round(map(rounds.batch, range(count)), count):
                rounds.add(batch, evaluated)
                if observe is not None:
                    observe(*rounds.progress())
            outcome = rounds.end_round(evaluate)
    if outcome.stop == "budget":
        reach = max(max(mean - low, high - mean) for mean, _, low, high in outcome.outputs)
        warn(
            f"the tolerance was not met within the budget of n = {outcome.points:,} points; the "
            f"widest interval reaches {reach:.2g} from its estimate",
            BudgetWarning,
        )
    return estimate_of(outcome, prepared.settings.seed)
