"""Time small draws inside compiled PyTorch and JAX code on a GPU, beside their own generators."""

from typing import Any

import jax
import jax.numpy as jnp
import torch
from small import compare

import quasirand
import quasirand.jax
from quasirand.torch import SobolEngine


def in_pytorch(n: int) -> None:
    engine = SobolEngine(16, scramble=True, seed=1, device="cuda")
    mean, wait = torch.ones(16, device="cuda"), torch.cuda.synchronize

    def ours(mean: Any) -> Any:
        return (mean + engine.normal(n)).square().mean()

    def theirs(mean: Any) -> Any:
        return (mean + torch.randn(n, 16, device="cuda")).square().mean()

    torch.compiler.reset()
    first, second = (torch.compile(step, mode="reduce-overhead") for step in (ours, theirs))
    name = f"a step with {n} x 16 normals under `reduce-overhead`, beside `randn`"
    compare(name, lambda: first(mean), lambda: second(mean), 200, wait)
    eager = SobolEngine(16, scramble=True, seed=1, device="cuda")
    name = f"{n} x 16 normals from `SobolEngine`, beside `randn`"
    compare(name, lambda: eager.normal(n), lambda: torch.randn(n, 16, device="cuda"), 500, wait)


def in_jax(scale: int) -> None:
    s, n, steps = quasirand.Sobol(16, "owen", 1), 256 * scale, 1000

    def our_step(offset: Any, _: None) -> Any:
        return offset + n, quasirand.jax.normal(s, n, offset=offset).mean()

    def their_step(key: Any, _: None) -> Any:
        key, own = jax.random.split(key)
        return key, jax.random.normal(own, (n, 16)).mean()

    def race(name: str, ours: Any, start: Any, theirs: Any, key: Any) -> None:
        first, second = jax.jit(ours), jax.jit(theirs)
        compare(
            name,
            lambda: jax.block_until_ready(first(start)),
            lambda: jax.block_until_ready(second(key)),
            3,
        )

    race(
        f"a `scan` of {steps:,} steps of {n:,} x 16, beside `jax.random`",
        lambda offset: jax.lax.scan(our_step, offset, length=steps),
        jnp.uint32(0),
        lambda key: jax.lax.scan(their_step, key, length=steps),
        jax.random.key(0),
    )
    lanes = 4096 * scale
    race(
        f"a `vmap` over {lanes:,} offsets of 64 x 16, beside `jax.random`",
        jax.vmap(lambda offset: quasirand.jax.normal(s, 64, offset=offset)),
        64 * jnp.arange(lanes),
        jax.vmap(lambda key: jax.random.normal(key, (64, 16))),
        jax.random.split(jax.random.key(0), lanes),
    )


if __name__ == "__main__":
    print("| | ours, µs | peer, µs | ratio |\n| --- | --- | --- | --- |")
    for scale in 1, 10:
        in_pytorch(64 * scale)
        in_jax(scale)
