"""quasirand.jax, on the CPU and on a real NVIDIA GPU."""

import gc
import os
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from draws import D, assert_has_every_draw, assert_same, every_draw_and_replicates
from scipy import stats
from support import sh

from quasirand import OriginWarning, Sobol

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
jax = pytest.importorskip("jax")
import jax.numpy as jnp  # noqa: E402

import quasirand.jax as qj  # noqa: E402

S = Sobol(D, "owen", 1)


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        request.getfixturevalue("cuda")
    device = jax.devices(request.param)[0]
    with jax.default_device(device):
        yield device


def normals(n, offset):
    return S.normal(n, dtype="f4", offset=offset)


def draw(offset):
    return qj.normal(S, 8, offset=offset)


def test_only_the_module_loads_jax():
    script = "import sys, quasirand; quasirand.Sobol(1).raw(1); assert 'jax' not in sys.modules"
    sh(sys.executable, "-c", script)


def test_it_has_every_draw():
    assert_has_every_draw(qj)


@every_draw_and_replicates
def test_draws_have_sobols_bits(method, arguments, keywords, device):
    def ours(offset, n=33):
        return getattr(qj, method)(S, n, *arguments, offset=offset, **keywords)

    def expected(offset, n=33):
        return getattr(S, method)(n, *arguments, offset=offset, **keywords)

    with jax.enable_x64(keywords["dtype"] == "float64"):
        for function in ours, jax.jit(ours):
            for offset in 0, 1000:
                values = function(offset)
                assert values.devices() == {device}
                assert_same(values, expected(offset))
        assert_same(jax.vmap(ours)(jnp.array([70, 5])), np.stack([expected(70), expected(5)]))
        assert_same(ours(3, n=0), expected(3, n=0))
    assert S.position == 0


def test_scan_and_while_draw_anew_at_each_step(device):
    _, steps = jax.lax.scan(lambda offset, _: (offset + 8, draw(offset)), 0, length=50)
    assert_same(steps.reshape(-1, D), normals(400, 0))
    last = jax.lax.while_loop(lambda c: c[0] < 99, lambda c: (c[0] + 8, draw(c[0])), (0, draw(0)))
    assert_same(last[1], normals(8, 96))


def test_nested_and_empty_batches(device):
    offsets = 8 * jnp.arange(6).reshape(2, 3)
    assert_same(jax.jit(jax.vmap(jax.vmap(draw)))(offsets).reshape(-1, D), normals(48, 0))
    assert jax.vmap(draw)(jnp.zeros(0, int)).shape == (0, 8, D)


def test_gradients_pass_by_a_draw(device):
    def loss(scale, offset):
        return (scale * draw(offset)).sum()

    for function in loss, jax.checkpoint(loss):
        assert_same(jax.jit(jax.grad(function))(jnp.ones((8, D)), 5), normals(8, 5))


def test_a_draw_waits_for_its_offset_and_precedes_its_readers(device):
    @jax.jit
    def late(x):
        # The identity is its own square, but the compiler cannot know that it is given that.
        x = jax.lax.fori_loop(0, 20, lambda _, x: x @ x, x)
        return -qj.normal(S, 1 << 18, offset=x.sum().astype(int))

    for size in (4096, 2048) if device.platform == "gpu" else (64, 32):
        assert_same(late(jnp.eye(size)), -normals(1 << 18, size))


def test_threads_share_a_program(device):
    compiled, offsets = jax.jit(draw), [jax.device_put(8 * k, device) for k in range(64)]
    with ThreadPoolExecutor(4) as pool:
        assert_same(np.concatenate(list(pool.map(compiled, offsets))), normals(512, 0))


def test_subnormals_survive_xlas_flush_to_zero(device):
    expected = S.log_normal(64, -95, dtype="f4", offset=0)
    assert ((expected > 0) & (expected < np.finfo("f4").tiny)).all()
    assert_same(jax.jit(lambda offset: qj.log_normal(S, 64, -95, offset=offset))(0), expected)


def test_offsets_of_every_type_and_size(device):
    wide = Sobol(2, "lms", 1, bits=64)

    def ours(offset):
        return qj.raw(wide, 2, offset=offset, dtype="u4")

    assert_same(ours(2**64 - 2), wide.raw(2, dtype="u4", offset=2**64 - 2))
    for kind in "i1", "u1", "i4", "u4", "i8", "u8":
        offset = np.iinfo(kind).max - 1
        with jax.enable_x64(kind[1] == "8"):
            values = jax.jit(ours)(np.array(offset, kind))
        assert_same(values, wide.raw(2, dtype="u4", offset=offset))


def test_default_types_follow_jaxs():
    for is_wide, size in (False, 4), (True, 8):
        with jax.enable_x64(is_wide):
            assert qj.uniform(S, 1, offset=0).dtype == f"f{size}"
            assert qj.uniform(S, 1, offset=0, dtype=float).dtype == f"f{size}"
            assert qj.raw(Sobol(1, bits=64), 1, offset=0).dtype == f"u{size}"


def test_draws_that_differ_share_no_plan(tmp_path):
    table = tmp_path / "table"
    for m in 1, 3:
        table.write_text(f"2 1 0 1\n3 2 1 1 {m}\n")
        for s in Sobol(3, directions=table), Sobol(3, "owen", m), Sobol(3, "owen", 1, m):
            assert_same(qj.raw(s, 8, offset=0), s.raw(8))
    times = np.arange(1.0, D + 1)
    for _ in range(2):
        times[-1] += 1e-3
        assert_same(qj.brownian(S, 4, times, offset=0), S.brownian(4, times, dtype="f4", offset=0))


def test_a_program_keeps_the_table_of_a_quantile_function(device):
    powers = [2]
    dist = SimpleNamespace(ppf=lambda u: u ** powers[0])
    expected = S.sample(8, dist, dtype="f4", offset=5)
    program = jax.jit(lambda k: qj.sample(S, 8, dist, offset=k)).lower(0).compile()
    powers[0] = 3
    # These are more tables than the library keeps.
    for shape in range(1, 100):
        S.sample(0, f"weibull({shape}, 1)", dtype="f4")
    assert_same(program(5), expected)
    assert_same(qj.sample(S, 8, dist, offset=5), S.sample(8, dist, dtype="f4", offset=5))


def test_only_equal_frozen_distributions_share_a_program():
    def program(shape):
        dist = [stats.gamma(shape), stats.poisson(3)] * 3
        traced = jax.jit(lambda k: qj.sample(S, 8, dist, offset=k))
        assert_same(traced(5), S.sample(8, dist, dtype="f4", offset=5))
        return traced.lower(0).as_text()

    assert program(2) == program(2) != program(3)


def test_bfloat16_and_parameters_in_jaxs_arrays(device):
    values = qj.normal(S, 64, jnp.arange(D), offset=0, dtype=jnp.bfloat16)
    assert_same(values, S.normal(64, range(D), dtype="f4", offset=0).astype(jnp.bfloat16))


def test_a_program_outlives_its_sequence(device):
    program = jax.jit(lambda k: qj.raw(Sobol(2, "owen", 77), 4, offset=k)).lower(0).compile()
    jax.clear_caches()
    gc.collect()
    assert_same(program(9), Sobol(2, "owen", 77).raw(4, offset=9))


def test_each_shard_draws_its_own_points():
    script = """if True:
        import jax, numpy as np, quasirand, quasirand.jax
        jax.config.update("jax_num_cpu_devices", 2)
        s, mesh = quasirand.Sobol(3), jax.sharding.Mesh(jax.devices("cpu"), "shards")
        def draw():
            points = quasirand.jax.raw(s, 4, offset=4 * jax.lax.axis_index("shards"), dtype="u1")
            return points, jax.lax.psum(points.astype(int), "shards")
        specs = jax.P("shards"), jax.P()
        points, total = jax.jit(jax.shard_map(draw, mesh=mesh, in_specs=(), out_specs=specs))()
        expected = s.raw(8, dtype="u1")
        assert np.array_equal(points, expected)
        assert np.array_equal(total, expected.reshape(2, 4, 3).sum(0))
        try:
            jax.shard_map(lambda: draw()[0], mesh=mesh, in_specs=(), out_specs=jax.P())()
        except ValueError:
            pass
        else:
            raise AssertionError("the shards' points passed for copies of each other")
    """
    environment = os.environ | {"JAX_PLATFORMS": "cpu"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True, timeout=300)


@pytest.mark.parametrize(
    ("offset", "words"),
    [(np.int32(-3), "offset must be 0 or more, not -3"), (np.uint32(2**32 - 7), "pass the end")],
)
def test_a_bad_traced_offset_fails_when_it_runs(offset, words, device):
    if device.platform == "gpu":
        assert np.isnan(jax.jit(draw)(offset)).all()
    else:
        # JAX's fast path for repeated calls raises ValueError.
        with pytest.raises((jax.errors.JaxRuntimeError, ValueError), match=words):
            jax.jit(draw)(offset).block_until_ready()
    bad, good = jax.vmap(draw)(np.array([offset, 5], offset.dtype))
    assert np.isnan(bad).all()
    assert_same(good, normals(8, 5))
    assert_same(jax.jit(draw)(np.uint32(2**32 - 8)), normals(8, 2**32 - 8))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda k: qj.normal(S, k, offset=0), TypeError, "n is traced"),
        (lambda k: qj.normal(S, 1, k, offset=0), TypeError, "mean is traced"),
        (lambda k: qj.brownian(S, 1, [k], offset=0), TypeError, "times is traced"),
        (lambda k: qj.uniform(S, 1, high=[k] * D, offset=0), TypeError, "high is traced"),
        (lambda k: qj.sample(S, 1, ["normal"], offset=k), ValueError, "6 dimensions, but has 1"),
        (lambda k: qj.sample(S, 1, SimpleNamespace(ppf=np.cos), offset=k), ValueError, "falls"),
        (lambda k: qj.normal(S, 1, offset=k / 2), TypeError, "one integer, not float32"),
        (lambda k: qj.normal(S, 1, offset=k[None]), TypeError, "jax.vmap"),
        (lambda k: qj.normal(S, 1, offset=None), TypeError, "offset must be an integer"),
        (lambda k: qj.normal(S, 2, offset=2**32 - 1), ValueError, "pass the end"),
        (lambda k: qj.normal(S, 2**32 + 1, offset=k), ValueError, "pass the end"),
        (lambda k: qj.normal(S, 1, 0, -1, offset=k), ValueError, "stddev"),
        (lambda k: qj.normal(S, 1, offset=k, dtype="f8"), TypeError, "jax_enable_x64"),
        (lambda k: qj.normal(S, 1, offset=k, dtype="c8"), TypeError, "cannot be generated"),
        (lambda k: qj.normal(jax.random.key(0), 1, offset=k), TypeError, "quasirand.Sobol"),
    ],
)
def test_bad_input_is_refused_while_tracing(call, error, words):
    with pytest.raises(error, match=words):
        jax.jit(call).trace(1)


def test_the_origin_is_warned_of():
    with pytest.warns(OriginWarning) as caught:
        qj.normal(Sobol(1), 2, offset=0)
    assert caught[0].filename == __file__


def test_only_served_platforms_are_lowered_to():
    traced = jax.jit(draw).trace(0)
    for platform in "cuda", "rocm":
        assert "quasirand_draw" in traced.lower(lowering_platforms=(platform,)).as_text()
    with pytest.raises(NotImplementedError, match="not on tpu; draw outside jit"):
        traced.lower(lowering_platforms=("tpu",))


def test_a_program_keeps_its_table_and_nothing_else_does():
    """Each draw is evicted from the library's cache by the later ones."""

    def logistic(scale):
        return SimpleNamespace(ppf=lambda u: scale * np.log(u / (1 - u)))

    first = logistic(1)
    draw = jax.jit(lambda k: qj.sample(S, 4, first, offset=k)).lower(0).compile()
    others = [logistic(2 + k) for k in range(80)]
    for other in others:
        qj.sample(S, 4, other, offset=0).block_until_ready()
    references = [weakref.ref(other.ppf) for other in others]
    del others, other
    gc.collect()
    assert sum(reference() is None for reference in references) >= 10
    assert_same(draw(3), S.sample(4, first, offset=3, dtype="f4"))


def test_a_lane_that_is_masked_out_does_not_raise(device):
    def guarded(offset):
        return jax.lax.cond(offset >= 0, draw, lambda _: jnp.zeros((8, D)), offset)

    assert_same(
        jax.jit(jax.vmap(guarded))(jnp.array([-1, 3])),
        np.stack([np.zeros((8, D), "f4"), normals(8, 3)]),
    )

    def countdown(offset):
        return jax.lax.while_loop(
            lambda c: c[0] >= 0, lambda c: (c[0] - 8, draw(c[0])), (offset, draw(0))
        )[1]

    assert_same(jax.vmap(countdown)(jnp.array([1, 42])), np.stack([normals(8, 1), normals(8, 2)]))


@pytest.mark.parametrize("scramble", ["shift", "lms", "owen"])
def test_replicates_may_be_traced(scramble, device):
    s, traces = Sobol(D, scramble, 1, replicate=9), []

    @jax.jit
    def run(replicate, offset):
        traces.append(1)
        return qj.brownian(s, 8, range(1, D + 1), offset=offset, replicate=replicate, replicates=2)

    def expected(replicate, offset):
        return Sobol(D, scramble, 1, replicate).brownian(
            8, range(1, D + 1), offset=offset, dtype="f4", replicates=2
        )

    for replicate in 0, 5:
        assert_same(run(replicate, 3), expected(replicate, 3))
    assert len(traces) == 1
    grid = jax.vmap(jax.vmap(run, (None, 0)), (0, None))(jnp.array([4, 1]), jnp.array([0, 8, 99]))
    assert_same(grid, np.array([[expected(r, k) for k in (0, 8, 99)] for r in (4, 1)]))
    assert_same(
        qj.raw(s, 4, offset=1, replicate=2**40), Sobol(D, scramble, 1, 2**40).raw(4, offset=1)
    )
    with pytest.raises(ValueError, match="need a scramble"):
        qj.raw(Sobol(1), 1, offset=0, replicate=1)


def test_a_draw_that_moves_on_is_refused_in_a_program():
    s = Sobol(D, "owen", 1)

    def moving(x):
        return x * s.normal(1, dtype="f4").sum()

    for staged in (
        jax.jit(moving),
        jax.jit(jax.grad(moving)),
        lambda x: jax.lax.map(moving, x[None]),
    ):
        with pytest.raises(RuntimeError, match=r"quasirand\.jax.*offset="):
            staged(jnp.ones(()))
    assert s.position == 0
    assert_same(jax.jit(lambda: s.normal(2, dtype="f4", offset=3))(), normals(2, 3))
    assert jax.grad(moving)(1.0) != jax.grad(moving)(1.0)


def test_each_device_draws_its_share_of_a_batch():
    script = """if True:
        import contextlib, jax, numpy as np, quasirand, quasirand.jax
        jax.config.update("jax_num_cpu_devices", 4)
        s = quasirand.Sobol(3, "owen", 1)
        offset = lambda k: quasirand.jax.raw(s, 5, offset=k)
        replicate = lambda k: quasirand.jax.raw(s, 5, offset=0, replicate=k)
        cases = [(offset, 5, s.raw(40, offset=0)), (replicate, 1, s.raw(5, offset=0, replicates=8))]
        for mesh in jax.make_mesh((4,), ("x",)), jax.sharding.Mesh(jax.devices(), "x"):
            for is_set in False, True:
                for draw, step, expected in cases:
                    starts = jax.device_put(step * np.arange(8), jax.NamedSharding(mesh, jax.P("x")))
                    with jax.set_mesh(mesh) if is_set else contextlib.nullcontext():
                        program = jax.jit(jax.vmap(draw)).lower(starts).compile()
                        values = program(starts)
                    assert np.array_equal(values, expected.reshape(8, 5, 3))
                    calls = [line for line in program.as_text().splitlines() if 'target="quasirand' in line]
                    assert len(calls) == 1 and "u32[2,5,3]" in calls[0], calls
                    assert "all-gather" not in program.as_text()
    """
    environment = os.environ | {"JAX_PLATFORMS": "cpu"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True, timeout=300)


def test_an_exported_program_runs():
    check = jax.export.DisabledSafetyCheck.custom_call("quasirand_draw")
    exported = jax.export.export(
        jax.jit(lambda k: qj.raw(Sobol(2, "owen", 78), 4, offset=k)), disabled_checks=[check]
    )(0)
    assert_same(exported.call(9), Sobol(2, "owen", 78).raw(4, offset=9))
