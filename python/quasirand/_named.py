"""The draws that have methods of their own, for every front end."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, cast

from numpy.typing import ArrayLike

from ._coordinates import Construction
from ._draw import Named

Array = TypeVar("Array")
Arguments = ParamSpec("Arguments")


class NamedDraws(Generic[Array]):
    """Each method is `sample` with one kind of draw, and takes its keywords as `options`."""

    def _named(self, name: str, *arguments: Any) -> Any:
        """What `sample` takes for that draw."""
        return Named(name, *arguments)

    def _sample(self, n: int, dist: Any) -> Array:
        """`sample`, by a name that a user's subclass will not replace."""
        raise NotImplementedError

    def uniform(
        self,
        /,
        n: int,
        *,
        low: ArrayLike = 0,
        high: ArrayLike = 1,
        open: bool = False,
        **options: Any,
    ) -> Array:
        """Uniform values in [low, high) or, if `open`, in (low, high). Bounds may be arrays."""
        name = "uniform-open" if open else "uniform"
        return self._sample(n, self._named(name, low, high), **options)

    def normal(
        self, /, n: int, mean: ArrayLike = 0, stddev: ArrayLike = 1, **options: Any
    ) -> Array:
        """Normal values. Scramble them: the plain sequence starts with a 6-sigma outlier."""
        return self._sample(n, self._named("normal", mean, stddev), **options)

    def log_normal(
        self, /, n: int, mean: ArrayLike = 0, stddev: ArrayLike = 1, **options: Any
    ) -> Array:
        """The exponentials of the normal values with these parameters."""
        return self._sample(n, self._named("log-normal", mean, stddev), **options)

    def poisson(self, /, n: int, lam: float, **options: Any) -> Array:
        """Exact Poisson quantiles, by default as uint32, for 0 < lam <= 4e9."""
        return self._sample(n, self._named("poisson", lam), **options)

    def raw(self, /, n: int, **options: Any) -> Array:
        """The top bits of the words, by default all of them."""
        return self._sample(n, self._named("raw"), **options)

    def brownian(
        self,
        /,
        n: int,
        times: ArrayLike,
        construction: Construction = "bridge",
        *,
        factors: int | None = None,
        covariance: ArrayLike | None = None,
        increments: bool = False,
        **options: Any,
    ) -> Array:
        """Brownian paths at rising `times`, as float32 or float64, or else their `increments`.

        There is one time for each dimension. With independent `factors`, or a `covariance` between
        factors for each unit of time, d is that many times as large, and the shape is
        (n, factors, len(times)).
        """
        paths = self._named("brownian", times, construction, factors, covariance, increments)
        return self._sample(n, paths, **options)

    def multivariate_normal(
        self, /, n: int, mean: ArrayLike, cov: ArrayLike, **options: Any
    ) -> Array:
        """Correlated normals, as float32 or float64. `cov` may be singular."""
        return self._sample(n, self._named("multivariate-normal", mean, cov), **options)


def as_function(
    method: Callable[Concatenate[Any, Arguments], Any], sample: Callable[..., Array]
) -> Callable[Concatenate[Any, Arguments], Array]:
    """One of those methods, for a front end whose `sample` takes the sequence `s` first."""

    def function(s: Any, *arguments: Any, **keywords: Any) -> Any:
        draws: NamedDraws[Array] = NamedDraws()
        vars(draws)["_sample"] = functools.partial(sample, s)
        return method(draws, *arguments, **keywords)

    functools.update_wrapper(function, method)
    signature = inspect.signature(method)
    _, *others = signature.parameters.values()
    first = inspect.Parameter("s", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    vars(function)["__signature__"] = signature.replace(parameters=[first, *others])
    # A pickle finds it by these.
    function.__module__, function.__qualname__ = sample.__module__, method.__name__
    return cast("Callable[..., Array]", function)
