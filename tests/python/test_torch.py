"""quasirand.torch, on the CPU and on a real NVIDIA GPU."""

import copy
import pickle
import runpy
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from draws import D, assert_has_every_draw, assert_same, every_draw_and_replicates
from scipy import stats
from support import ROOT, sh

from quasirand import Sobol

torch = pytest.importorskip("torch")
from quasirand.torch import SobolEngine  # noqa: E402

Theirs = torch.quasirandom.SobolEngine


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        request.getfixturevalue("cuda")
    return request.param


@pytest.fixture(autouse=True)
def forget_compiled_code():
    torch.compiler.reset()


def compiled(function, backend="aot_eager"):
    """The default back end is slow to build, so only some tests use it."""
    return torch.compile(function, fullgraph=True, backend=backend)


def with_torch_type(keywords):
    return keywords | {"dtype": getattr(torch, keywords["dtype"])}


def normals(n, seed=1, offset=0):
    return Sobol(D, "owen", seed).normal(n, dtype="f4", offset=offset)


@pytest.mark.parametrize("dimension", [1, 5, Theirs.MAXDIM])
@pytest.mark.parametrize("dtype", [None, torch.float64])
def test_unscrambled_points_are_pytorchs(dimension, dtype, device):
    ours, theirs = SobolEngine(dimension, seed=3, device=device), Theirs(dimension, seed=3)
    for step in (
        lambda engine: engine.draw(dtype=dtype),
        lambda engine: engine.draw(7, dtype=dtype),
        lambda engine: engine.draw_base2(3, dtype=dtype),
        lambda engine: engine.fast_forward(1000).draw(5, dtype=dtype),
        lambda engine: engine.reset().draw(4, dtype=dtype),
    ):
        points = step(ours)
        assert points.device.type == device
        assert_same(points.cpu(), step(theirs).numpy())
        assert ours.num_generated == theirs.num_generated
    assert (ours.dimension, ours.scramble, ours.MAXDIM) == (dimension, False, 2**20)


def test_out_is_resized_and_may_have_gaps(device):
    empty = torch.empty(0, dtype=torch.float64, device=device)
    for out in empty, torch.zeros(4, 6, device=device)[:, ::2]:
        assert SobolEngine(3).draw(4, out) is out
        assert out.tolist() == Theirs(3).draw(4).tolist()


def test_seeds():
    def drawn(seed):
        torch.manual_seed(seed)
        return SobolEngine(D, scramble=True)

    engine = drawn(1)
    assert engine.scramble and engine.seed == drawn(1).seed != drawn(2).seed
    assert_same(engine.normal(8), normals(8, engine.seed))
    assert SobolEngine(1, True, -1).seed == 2**64 - 1
    source = np.random.SeedSequence(1)
    assert SobolEngine(1, True, source).seed == Sobol(1, "owen", source).seed


def test_sobols_options_and_far_offsets():
    options = {"bits": 64, "replicate": 2, "first_dim": 9}
    engine, s = SobolEngine(2, "lms", 1, **options), Sobol(2, "lms", 1, **options)
    for draw in engine.raw, compiled(engine.raw):
        assert_same(draw(4, offset=2**62), s.raw(4, offset=2**62))
    assert_same(engine.raw(4, offset=2**64 - 4), s.raw(4, offset=2**64 - 4))


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda e: pickle.loads(pickle.dumps(e))]
)
def test_a_copy_has_its_own_position(clone):
    engine = SobolEngine(D, True, 1).fast_forward(5)
    other = clone(engine)
    assert_same(compiled(other.normal)(3), normals(3, offset=5))
    assert (engine.num_generated, other.num_generated) == (5, 8)


def test_only_the_module_loads_torch():
    script = "import sys, quasirand; quasirand.Sobol(1).raw(1); assert 'torch' not in sys.modules"
    sh(sys.executable, "-c", script)


def test_it_has_every_draw():
    assert_has_every_draw(SobolEngine)


@every_draw_and_replicates
def test_draws_have_sobols_bits(method, arguments, keywords, device):
    engine, s = SobolEngine(D, True, 1), Sobol(D, "owen", 1)
    options = with_torch_type(keywords)

    def draw(n, offset=None):
        return getattr(engine, method)(n, *arguments, device=device, offset=offset, **options)

    for function in draw, compiled(draw):
        for n, offset in (33, None), (33, None), (33, 1000), (0, None):
            values = function(n, offset)
            assert values.device.type == device
            assert_same(values.cpu(), getattr(s, method)(n, *arguments, offset=offset, **keywords))
    assert engine.num_generated == s.position


def test_compiled_draws_are_not_merged_dropped_or_reordered(device):
    engine = SobolEngine(D, True, 1, device=device)

    def step(x):
        first = engine.normal(4)
        engine.normal(4)
        fixed = engine.normal(4, offset=0)
        return engine.normal(4) * x, first, fixed, engine.draw(4)

    step = compiled(step, "inductor")
    for start in 0, 16, 32:
        x = torch.ones((), device=device, requires_grad=True)
        third, first, fixed, last = step(x)
        third.sum().backward()
        assert_same(first.cpu(), normals(4, offset=start))
        assert_same(third.detach().cpu(), normals(4, offset=start + 8))
        assert_same(fixed.cpu(), normals(4))
        assert_same(last.cpu(), Sobol(D, "owen", 1).uniform(4, dtype="f4", offset=start + 12))
        assert x.grad.item() == pytest.approx(third.sum().item(), abs=1e-5)
    assert engine.num_generated == 48


def test_new_seeds_positions_counts_and_offsets_share_their_code():
    graphs = []

    def backend(graph, _inputs):
        graphs.append(graph)
        return graph.forward

    class Model(torch.nn.Module):
        def forward(self, n, offset):
            return self.engine.normal(n), self.engine.normal(n, offset=offset)

    model = Model()
    forward = compiled(model, backend)
    for k in range(2, 22):
        model.engine = SobolEngine(D, True, k).fast_forward(k)
        moving, fixed = forward(k, 100 * k)
        assert_same(moving, normals(k, k, offset=k))
        assert_same(fixed, normals(k, k, offset=100 * k))
    # PyTorch compiles once for the first numbers that it sees, and once for any.
    assert len(graphs) <= 2


def test_compiled_code_reads_changed_arguments(device):
    engine, s = SobolEngine(2, True, 1, device=device), Sobol(2, "owen", 1)

    @compiled
    def draw(times, mean, offset):
        return engine.brownian(4, times, offset=offset), engine.normal(4, mean, offset=offset)

    for k in 1, 2, 3:
        times = torch.tensor([k, 8.0], device=device)
        paths, values = draw(times, k / 10, torch.tensor(k, device=device))
        assert_same(paths.cpu(), s.brownian(4, [k, 8], dtype="f4", offset=k))
        assert_same(values.cpu(), s.normal(4, k / 10, dtype="f4", offset=k))


def test_parameters_may_be_tensors(device):
    engine, s = SobolEngine(2, True, 1, device=device), Sobol(2, "owen", 1)

    def draw(source, row, matrix, dtype):
        return (
            source.uniform(4, low=-1, high=row, dtype=dtype),
            source.normal(4, row, row, dtype=dtype),
            source.multivariate_normal(4, row, matrix, dtype=dtype),
            source.brownian(4, [2], covariance=matrix, increments=True, dtype=dtype),
        )

    for function in draw, compiled(draw):
        for k in 1, 2:
            arrays = [k, 3.5], [[k, 0.5], [0.5, 1]]
            tensors = (torch.tensor(array, device=device) for array in arrays)
            ours = function(engine, *tensors, torch.float32)
            for values, expected in zip(ours, draw(s, *arrays, "f4"), strict=True):
                assert_same(values.cpu(), expected)


def test_quantile_functions_are_drawn_between_graphs(device):
    engine, s = SobolEngine(3, True, 1, device=device), Sobol(3, "owen", 1)
    dist = [stats.gamma(2.5), SimpleNamespace(ppf=np.sqrt), "poisson(3)"]

    def draw():
        return engine.normal(4), 2 * engine.sample(4, dist)

    for function in [draw] + [torch.compile(draw, backend="aot_eager")] * 2:
        first, second = function()
        assert_same(first.cpu(), s.normal(4, dtype="f4"))
        assert_same(second.cpu(), 2 * s.sample(4, dist, dtype="f4"))
    torch.compiler.reset()
    with pytest.raises(RuntimeError, match="use a text form"):
        compiled(draw)()


def test_bfloat16_and_indices(device):
    engine, s = SobolEngine(D, True, 1, device=device), Sobol(D, "owen", 1)
    halves = engine.sample(64, "gamma(2, 1)", dtype=torch.bfloat16)
    assert torch.equal(
        halves.cpu(), torch.tensor(s.sample(64, "gamma(2, 1)", dtype="f4")).bfloat16()
    )
    indices = engine.sample(64, "integers(0, 4)", dtype=torch.int64)
    assert torch.arange(4, device=device)[indices[:, 0]].bincount().tolist() == [16] * 4


def test_the_position_is_true_between_compiled_draws():
    engine = SobolEngine(D, True, 1)

    @torch.compile(backend="aot_eager")
    def step():
        engine.reset().normal(4)
        return engine.num_generated, engine.fast_forward(2).normal(4)

    for _ in range(2):
        position, values = step()
        assert position == 4
        assert_same(values, normals(4, offset=6))


def test_an_engine_made_in_inference_mode_works_outside_it():
    with torch.inference_mode():
        engine = SobolEngine(D, True, 1)
    assert_same(compiled(engine.normal)(4), normals(4))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda e: e.draw_base2(3), ValueError, "4 points and 8 more make no power of two"),
        (lambda e: e.normal(4, stddev=-1), ValueError, "stddev"),
        (lambda e: e.normal(4, float("inf")), ValueError, "mean"),
        (lambda e: e.normal(4, offset=2**32 - 1), ValueError, "pass the end"),
        (lambda e: e.uniform(4, low=[0, 1]), ValueError, "low must be one number or 6"),
        (lambda e: e.sample(4, ["normal", "gama(1, 1)"]), ValueError, "dimension 1: no dist"),
        (lambda e: e.brownian(4, [1, 2, 3], covariance=[[1, 2], [2, 1]]), ValueError, "definite"),
        (lambda e: e.multivariate_normal(4, [0], [[1]]), ValueError, r"len\(mean\)"),
        (lambda e: e.brownian(4, [1, 2]), ValueError, "factors"),
        (lambda e: e.draw(4, dtype=torch.complex64), TypeError, "cannot be generated"),
    ],
)
def test_a_refused_draw_keeps_the_position(call, error, words):
    engine = SobolEngine(D).fast_forward(4)
    for function in call, compiled(call):
        with pytest.raises(error, match=words):
            function(engine)
    assert engine.num_generated == 4


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: SobolEngine(1, device="mps"), ValueError, r"device='cpu'.*\.to\('mps'\)"),
        (lambda: SobolEngine(1).normal(1, device="xpu:1"), ValueError, "not on xpu:1"),
        (lambda: SobolEngine(1).draw(1, torch.empty(1, device="meta")), ValueError, "not on meta"),
        (lambda: SobolEngine(0), ValueError, "at least 1 dimension"),
        (lambda: SobolEngine(SobolEngine.MAXDIM + 1), ValueError, "too many dimensions"),
        (lambda: SobolEngine(1).draw(-1), ValueError, "n must be 0 to"),
        (lambda: SobolEngine(1).draw(1.5), TypeError, "n must be an integer"),
        (lambda: SobolEngine(1).draw(1, dtype="f4"), TypeError, "one of PyTorch's"),
        (lambda: SobolEngine(1).brownian(1, [1], factors=2), ValueError, "factors is 2"),
        (lambda: SobolEngine(1).fast_forward(-1), ValueError, "n must be 0 to"),
        (lambda: SobolEngine(1).normal(1, torch.ones(()).requires_grad_()), ValueError, "gradient"),
    ],
)
def test_bad_input(call, error, words):
    with pytest.raises(error, match=words):
        call()


@pytest.mark.parametrize("backend", [None, "inductor"])
def test_the_current_stream_orders_a_draw(cuda, backend):
    engine, stream = SobolEngine(D, True, 1, device="cuda"), torch.cuda.Stream()
    draw = compiled(engine.normal, backend) if backend else engine.normal
    with torch.cuda.stream(stream):
        draw(4096).fill_(5).clone()
        stream.synchronize()
        # The draw is given the memory that `stale` leaves. On any other stream it would come
        # before this slow write, and be lost.
        stale = torch.empty(4096, D, device="cuda")
        torch.cuda._sleep(2_000_000_000)
        stale.fill_(5)
        del stale
        values = draw(4096)
        assert not stream.query()
    stream.synchronize()
    assert_same(values.cpu(), normals(4096, offset=4096))


def test_cuda_graphs_do_not_freeze_a_compiled_draw(cuda):
    engine = SobolEngine(D, True, 1, device="cuda")
    step = torch.compile(lambda x: x * engine.normal(8), fullgraph=True, mode="reduce-overhead")
    for k in range(5):
        assert_same(step(torch.ones(8, D, device="cuda")).cpu(), normals(8, offset=8 * k))


def test_botorch_finds_the_minimum():
    pytest.importorskip("botorch")
    minimise = runpy.run_path(ROOT / "examples/bayesian_optimisation.py")["minimise"]
    designed, optimised = minimise(seed=2)
    # The true minimum is 0.398.
    assert optimised < 1 < designed
