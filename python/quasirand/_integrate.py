"""Integrals with error bars."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _native, _progress
from ._checks import Seed, real, reals, seed_or_drawn, value_type, whole
from ._frameworks import Batch
from ._integral import Integral, Prepared


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """The result of `integrate`.

    The estimate, the standard error and each end of the interval are floats or, if the integrand
    has k > 1 outputs, arrays of shape (k,).
    """

    estimate: Any
    standard_error: Any
    interval: tuple[Any, Any]
    """Student's t interval or, for a median, two order statistics."""
    points: int
    """The points used in each replicate."""
    replicates: int
    stop: str
    """Why it ended: "count", "tolerance" or "budget"."""
    seed: int
    """Given or drawn. The same seed repeats the result."""

    # It is no field, so that the fields of a scalar result stay plain numbers.
    @property
    def replicate_means(self) -> NDArray[np.float64]:
        """Each replicate's mean, of shape (replicates,) or (replicates, k).

        Replicates are independent, so the spread of a ratio or a difference over them gives its
        error bar.
        """
        means: NDArray[np.float64] | None = vars(self).get("_replicate_means")
        if means is None:
            raise AttributeError("only an Estimate that integrate returned has replicate_means")
        return means

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        names = (field.name for field in fields(self))
        return all(np.array_equal(getattr(self, name), getattr(other, name)) for name in names)


def integrate(
    f: Callable[[Any], Any] | str,
    d: int,
    n: int | None = None,
    replicates: int = 16,
    seed: Seed = None,
    *,
    coordinates: Any = "uniform",
    method: Literal["mean", "median"] = "mean",
    atol: float | None = None,
    rtol: float | None = None,
    confidence: float = 0.95,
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

    Each replicate has `n` points, 2**14 by default. With `atol` or `rtol`, the points double
    until every output's interval meets either, and `n`, 2**24 by default, is their budget.
    A value that is not finite raises FloatingPointError, which names the point.

    - `coordinates`: "uniform" in (0, 1), standard "normal", or any other `dist` of `Sobol.sample`,
      which `f` gets in the shape that that gives. A uniform one never reaches its ends.
    - `method`: the "mean" of Owen replicates, or the "median" of `lms` replicates, which has far
      less error on smooth integrands.
    - `arrays`: the arrays that `f` takes and returns. PyTorch's and CuPy's are on `device`, which is
      then a GPU by default, and only sums leave it.
    - `progress`: True shows a line on standard error. A function is called after each batch with
      the points done and planned, over all replicates.
    """
    prepared = prepare(
        f,
        d,
        n,
        replicates,
        seed,
        coordinates=coordinates,
        method=method,
        atol=atol,
        rtol=rtol,
        confidence=confidence,
        parameters=parameters,
        outputs=outputs,
        dtype=dtype,
        device=device,
        arrays=arrays,
        bits=bits,
    )
    summer = prepared.summer()
    return run(prepared, lambda batches, _: ((batch, summer(batch)) for batch in batches), progress)


def prepare(
    f: Callable[[Any], Any] | str,
    d: int,
    n: int | None,
    replicates: int,
    seed: Seed,
    *,
    coordinates: Any = "uniform",
    method: str = "mean",
    atol: float | None = None,
    rtol: float | None = None,
    confidence: float = 0.95,
    parameters: Sequence[float] = (),
    outputs: int | None = None,
    dtype: Any = np.float64,
    device: Any = None,
    arrays: str = "numpy",
    bits: int = 32,
) -> Prepared:
    """Check the arguments of `integrate`."""
    kind = value_type(dtype)
    if kind not in (np.float32, np.float64):
        raise TypeError(f"coordinates are float32 or float64, not {kind}")
    if not isinstance(method, str):
        raise TypeError(f"method must be 'mean' or 'median', not {method!r}")
    if arrays not in ("numpy", "torch", "cupy"):
        raise ValueError(f"arrays must be 'numpy', 'torch' or 'cupy', not {arrays!r}")
    is_source = isinstance(f, str)
    if not is_source and not callable(f):
        raise TypeError(f"f must be a function, or CUDA or HIP source, not {f!r}")
    if is_source and arrays != "numpy":
        raise ValueError("arrays is for an integrand given as a function")
    if not is_source and len(parameters):
        raise ValueError("parameters are for an integrand given as source")
    if not is_source and outputs is not None:
        raise ValueError("outputs is for source; a function returns the shape (m, outputs)")
    evaluator = "source" if is_source else arrays
    usual_device = "cpu" if evaluator == "numpy" else "gpu"
    absolute = 0.0 if atol is None else real("atol", atol)
    relative = 0.0 if rtol is None else real("rtol", rtol)
    integral = Integral(
        f=f,
        d=whole("d", d),
        bits=bits,
        coordinates=coordinates,
        device=usual_device if device is None else str(device),
        evaluator=evaluator,
        parameters=reals("parameters", parameters).tolist(),
        outputs=None if outputs is None else whole("outputs", outputs),
        method=method,
        seed=seed_or_drawn(seed),
        replicates=whole("replicates", replicates),
        confidence=real("confidence", confidence),
        points=None if n is None else whole("n", n),
        tolerance=None if atol is None and rtol is None else (absolute, relative),
        is_single=kind == np.float32,
    )
    return Prepared(integral)


def run(
    prepared: Prepared,
    sum_round: Callable[[Iterable[Batch], int], Iterable[tuple[Batch, bytes]]],
    progress: bool | _progress.Observer,
) -> Estimate:
    """`sum_round` takes a round's batches and their number, and gives each with its sums, in order."""
    rounds = _native.Rounds(prepared.checked, prepared.integral.evaluator)
    outcome = None
    with _progress.observer(progress) as observe:
        while outcome is None:
            count = rounds.batch_count()
            for batch, sums in sum_round(map(rounds.batch, range(count)), count):
                rounds.add(batch, sums)
                if observe is not None:
                    observe(*rounds.progress())
            outcome = rounds.end_round()
    return _estimate(outcome, prepared.integral.seed)


def _estimate(outcome: _native.Outcome, seed: int) -> Estimate:
    is_scalar = len(outcome.outputs) == 1
    numbers: Any = outcome.outputs[0] if is_scalar else np.array(outcome.outputs).T.copy()
    estimate, standard_error, low, high = numbers
    means = np.array(outcome.replicate_means)
    result = Estimate(
        estimate=estimate,
        standard_error=standard_error,
        interval=(low, high),
        points=outcome.points,
        replicates=len(means),
        stop=outcome.stop,
        seed=seed,
    )
    vars(result)["_replicate_means"] = means[:, 0] if is_scalar else means
    return result
