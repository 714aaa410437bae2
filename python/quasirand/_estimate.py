"""What an integration gives."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native


@dataclass(frozen=True)
class Tuning:
    """What a pilot learnt. It changes the standard normals from which the coordinates are made."""

    dimensions: int
    """It changes none but the first so many."""
    shift: float
    """How far it moves their mean."""
    stretch: float
    """The largest factor by which it widens them."""
    is_turned: bool
    """Whether it turns the first one onto the direction that matters most."""
    gain: float
    """How many times less error it had than plain points, in the pilot's short runs."""


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """The result of `integrate`.

    The estimate, the standard error and each end of the interval are floats or, if the integrand
    has k > 1 outputs, arrays of shape (k,).
    """

    estimate: Any
    standard_error: Any
    interval: tuple[Any, Any]
    """Student's t interval or, for a median, two order statistics. It is wider where the replicates
    are skewed, or where a step or a rare event could have been missed."""
    points: int
    """The points used in each replicate."""
    replicates: int
    stop: str
    """Why it ended: "count", "tolerance" or "budget"."""
    seed: int
    """Given or drawn. The same seed repeats the result."""
    evaluations: int = 0
    """The points that `f` was given in all, with the pilot and the checks."""
    tuning: Tuning | None = None
    """The change of variables, if the pilot found one that clearly won."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A result of 0.1.1 had no pilot.
        vars(self).update({"evaluations": state["points"] * state["replicates"]} | state)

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


def estimate_of(outcome: _native.Outcome, seed: int) -> Estimate:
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
        evaluations=outcome.evaluations,
        tuning=None if outcome.tuning is None else Tuning(*outcome.tuning),
    )
    vars(result)["_replicate_means"] = means[:, 0] if is_scalar else means
    return result
