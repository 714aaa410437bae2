"""Where PyTorch could repeat a draw's points: graphs, transforms, checkpoints and workers."""

import io
import pickle
from types import SimpleNamespace

import numpy as np
import pytest

from quasirand import Brownian, Sobol

torch = pytest.importorskip("torch")
from torch.fx.experimental.proxy_tensor import make_fx  # noqa: E402
from torch.utils.checkpoint import checkpoint  # noqa: E402

from quasirand.torch import SobolEngine  # noqa: E402


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        request.getfixturevalue("cuda")
    torch.compiler.reset()
    return request.param


def new(device="cpu", seed=1):
    return SobolEngine(3, True, seed, device=device)


def normals(n, offset=0, seed=1, **options):
    return torch.from_numpy(Sobol(3, "owen", seed).normal(n, dtype="f4", offset=offset, **options))


def same(actual, expected):
    return actual.shape == expected.shape and torch.equal(actual.cpu(), expected.cpu())


def test_the_private_functions_that_we_call_still_tell():
    """PyTorch has no public ones for these. If one goes, _repeats.py and torch.py need another."""
    seen = []

    def look(x):
        private = torch._C
        flags = private._are_functorch_transforms_active(), private._len_torch_dispatch_stack() > 0
        seen.append((*flags, private._current_graph_task_id() != -1, private._is_tracing()))
        return 2 * x

    x = torch.ones(1, requires_grad=True)
    look(x), torch.vmap(look)(x), make_fx(look)(x), x.register_hook(look), x.sum().backward()
    assert seen == [tuple(k == row - 1 for k in range(4)) for row in range(4)]


def test_the_private_stream_is_the_current_one(cuda):
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        assert torch._C._cuda_getCurrentRawStream(0) == stream.cuda_stream


def test_vmap_obeys_randomness(device):
    engine, x = new(device), torch.zeros(4, device=device)

    def f(x):
        return x + engine.normal(2)

    with pytest.raises(RuntimeError, match="randomness"):
        torch.vmap(f)(x)
    assert same(torch.vmap(f, randomness="different")(x), normals(8).view(4, 2, 3))
    assert same(torch.vmap(f, randomness="same")(x), normals(2, 8).expand(4, 2, 3))
    for outer, inner, shape in (
        ("different", "different", (2, 2)),
        ("same", "different", (1, 2)),
        ("different", "same", (2, 1)),
    ):
        nested = torch.vmap(torch.vmap(f, randomness=inner), randomness=outer)
        engine.reset()
        assert same(
            nested(x.view(2, 2)),
            normals(2 * shape[0] * shape[1]).view(*shape, 2, 3).expand(2, 2, 2, 3),
        )
    engine.reset()
    rows = torch.vmap(lambda x: x + engine.normal(2, replicates=5), randomness="different")(x)
    assert same(rows, normals(8, replicates=5).view(5, 4, 2, 3).transpose(0, 1))


def test_vmap_over_offsets_and_parameters(device):
    engine, numbers = new(device), torch.tensor([7, 0], device=device)
    assert same(
        torch.vmap(lambda k: engine.normal(2, offset=k))(numbers),
        torch.stack([normals(2, 7), normals(2)]),
    )
    rows = torch.vmap(lambda mean: engine.normal(2, mean), randomness="different")(numbers)
    assert same(rows, torch.stack([normals(2, mean=7), normals(2, 2)]))
    logistic = SimpleNamespace(ppf=lambda u: np.log(u / (1 - u)))
    rows = torch.vmap(lambda _: engine.sample(2, logistic), randomness="different")(numbers)
    assert same(rows.view(4, 3), engine.sample(4, logistic, offset=4))


def test_derivatives(device):
    engine, x = new(device), torch.ones(2, 3, device=device)

    def f(x):
        return (x * engine.normal(2)).sum()

    assert same(torch.func.grad(f)(x), normals(2))
    assert same(torch.func.jacrev(f)(x), normals(2, 2))
    assert torch.allclose(torch.func.jvp(f, (x,), (x,))[1].cpu(), normals(2, 4).sum())
    per_sample = torch.vmap(torch.func.grad(f), randomness="different")(x.expand(2, 2, 3))
    assert same(per_sample, normals(4, 6).view(2, 2, 3))
    with pytest.raises(ValueError, match="no gradient"):
        torch.func.jvp(lambda mean: engine.normal(2, mean), (x[0],), (x[0],))


@pytest.mark.parametrize("mode", ["real", "fake", "symbolic"])
def test_a_trace_draws_anew(mode, device):
    engine, x = new(device), torch.zeros(2, 3, device=device)
    traced = make_fx(lambda x: x + engine.normal(2), tracing_mode=mode)(x)
    engine.reset()
    assert same(torch.cat([traced(x), traced(x)]), normals(4))
    with pytest.raises(RuntimeError, match=r"quasirand\.torch"):
        make_fx(lambda x: x.cpu() + torch.from_numpy(Sobol(3, "owen").normal(2)))(x)


def test_compiled_transforms(device):
    engine, x = new(device), torch.zeros(2, device=device)
    rows = torch.vmap(lambda x: x + engine.normal(1) - engine.normal(1), randomness="different")
    compiled = torch.compile(rows, fullgraph=True)
    for first in 0, 4:
        assert same(compiled(x).view(2, 3), normals(2, first) - normals(2, first + 2))


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("reentrant", [False, True])
def test_a_checkpoint_is_right_or_names_offset(reentrant, compiled, device):
    engine = new(device)

    def gradient(**options):
        def f(x):
            with torch.no_grad():
                z = engine.normal(2, **options)
            return (x * z).sin().sum()

        def loss(x):
            return checkpoint(f, x, use_reentrant=reentrant)

        x = torch.zeros(2, 3, device=device, requires_grad=True)
        (torch.compile(loss, backend="aot_eager") if compiled else loss)(x).backward()
        return x.grad

    assert same(gradient(offset=5), normals(2, 5))
    try:
        assert same(gradient(), normals(2))
    except RuntimeError as error:
        assert "offset=" in str(error)


def test_a_backward_hook_may_draw():
    engine, x = new(), torch.zeros(2, 3, requires_grad=True)
    x.register_hook(lambda gradient: gradient * engine.normal(2))
    x.sum().backward()
    assert same(x.grad, normals(2))


class Points(torch.utils.data.Dataset):
    def __init__(self, how):
        self.engine, self.how = new(), how

    def __len__(self):
        return 4

    def __getitem__(self, index):
        if self.how == "seek":
            self.engine.reset().fast_forward(index)
        return self.engine.normal(1, offset=index if self.how == "offset" else None)[0]


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("context", ["fork", "spawn"])
def test_workers_never_share_points(context):
    def load(how):
        loader = torch.utils.data.DataLoader(
            Points(how), num_workers=2, multiprocessing_context=context
        )
        return torch.cat(list(loader))

    with pytest.raises(RuntimeError, match="offset="):
        load("move")
    for how in ("offset", "seek") if context == "fork" else ():
        assert same(load(how), normals(4))


def test_states_and_files():
    engine, other = new().fast_forward(5), new(seed=None)
    file = io.BytesIO()
    torch.save({"state": engine.state_dict(), "engine": engine}, file)
    file.seek(0)
    with torch.serialization.safe_globals([SobolEngine]):
        loaded = torch.load(file)
    other.load_state_dict(loaded["state"])
    assert same(other.normal(2), normals(2, 5)) and same(loaded["engine"].normal(2), normals(2, 5))
    for state, words in (SobolEngine(2).state_dict(), "2 dimensions"), ({}, "lacks bits"):
        with pytest.raises(ValueError, match=words):
            other.load_state_dict(state)


def test_each_replay_takes_the_next_points(cuda):
    engine, twin, graph = new("cuda"), new(), torch.cuda.CUDAGraph()
    paths, s, out = Brownian([1, 2, 3]), Sobol(3, "owen", 2), torch.empty(5, 3, device="cuda")

    def draws(engine):
        return (
            engine.normal(7),
            engine.sample(300, paths),
            engine.draw(2),
            engine.raw(2, offset=1).int(),
        )

    with torch.cuda.graph(graph):
        captured = draws(engine)
        s.normal(5, out=out)
    for step in range(4):
        torch.cuda._sleep(20_000_000)
        graph.replay()
        eager, expected = engine.normal(1, device=["cpu", "cuda"][step % 2]), draws(twin)
        assert all(map(same, captured, expected)) and same(eager, twin.normal(1))
        assert same(out, normals(5, 5 * step, seed=2))
        assert pickle.loads(pickle.dumps(engine)).num_generated == twin.num_generated
        engine.fast_forward(step), twin.fast_forward(step)
    s.seek(2**32 - 4)
    graph.replay()
    assert out.isnan().all() and "position=4294967292" in repr(s)
    with pytest.raises(ValueError, match="replay"):
        s.normal(1)
    with pytest.raises(RuntimeError, match="out="), torch.cuda.graph(torch.cuda.CUDAGraph()):
        out.zero_()
        s.normal(1, device="cuda")


def test_reduce_overhead_holds_the_draw(cuda):
    torch.compiler.reset()

    @torch.compile(mode="reduce-overhead", fullgraph=True)
    def step(engine, x):
        return x + engine.normal(2), engine.normal(1, offset=9)

    x = torch.zeros(2, 3, device="cuda")
    for seed in 1, 2, 3:
        engine = new("cuda", seed)
        for k in range(5):
            moved, fixed = step(engine, x)
            assert same(moved, normals(2, 2 * k, seed)) and same(fixed, normals(1, 9, seed))
        assert engine._sequence._sequence.is_captured and engine.num_generated == 10
        del engine
