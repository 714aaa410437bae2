"""The draws that have methods of their own, for `Sobol` and for PyTorch's engine."""

from typing import Any, Generic, TypeVar

from numpy.typing import ArrayLike

from ._coordinates import Construction

Array = TypeVar("Array")


class NamedDraws(Generic[Array]):
    """Each method is `sample` with one kind of draw, and takes its keywords as `options`."""

    def _named(self, name: str, *arguments: Any) -> Any:
        """What `sample` takes for that draw."""
        raise NotImplementedError

    def _sample(self, n: int, dist: Any) -> Array:
        """`sample`, by a name that a user's subclass will not replace."""
        raise NotImplementedError

    def uniform(
        self, n: int, *, low: ArrayLike = 0, high: ArrayLike = 1, open: bool = False, **options: Any
    ) -> Array:
        """Uniform values in [low, high) or, if `open`, in (low, high). Bounds may be arrays."""
        name = "uniform-open" if open else "uniform"
        return self._sample(n, self._named(name, low, high), **options)

    def normal(self, n: int, mean: ArrayLike = 0, stddev: ArrayLike = 1, **options: Any) -> Array:
        """Normal values. Scramble them: the plain sequence starts with a 6-sigma outlier."""
        return self._sample(n, self._named("normal", mean, stddev), **options)

    def log_normal(
        self, n: int, mean: ArrayLike = 0, stddev: ArrayLike = 1, **options: Any
    ) -> Array:
        """The exponentials of the normal values with these parameters."""
        return self._sample(n, self._named("log-normal", mean, stddev), **options)

    def poisson(self, n: int, lam: float, **options: Any) -> Array:
        """Exact Poisson quantiles, by default as uint32, for 0 < lam <= 4e9."""
        return self._sample(n, self._named("poisson", lam), **options)

    def raw(self, n: int, **options: Any) -> Array:
        """The top bits of the words, by default all of them."""
        return self._sample(n, self._named("raw"), **options)

    def brownian(
        self,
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
        (n, factors, len(times)). Such an `out` is in C order, or else a transposed
        (factors, len(times), n) array.
        """
        paths = self._named("brownian", times, construction, factors, covariance, increments)
        return self._sample(n, paths, **options)

    def multivariate_normal(self, n: int, mean: ArrayLike, cov: ArrayLike, **options: Any) -> Array:
        """Correlated normals, as float32 or float64. `cov` may be singular."""
        return self._sample(n, self._named("multivariate-normal", mean, cov), **options)
